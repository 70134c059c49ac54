package ingest

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/tachograph/tacho/ingest/internal/input/files"
	"github.com/tachograph/tacho/ingest/internal/input/tail"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse"
)

const (
	reportEvery = 2 * time.Second
	// repeatEvery must stay below the silence after which the sources view says "stopped".
	repeatEvery = 5 * time.Minute
	behindBytes = 1 << 20
)

// The states of a followed path.
const (
	stateFollowing = "following"
	stateBehind    = "behind"
	stateWaiting   = "waiting"
	stateFailed    = "failed"
	stateGone      = "gone"
	stateStopped   = "stopped"
)

func stateOf(s tail.Status) string {
	switch {
	case s.Err != nil:
		return stateFailed
	case !s.Exists:
		return stateWaiting
	case s.Behind() >= behindBytes:
		return stateBehind
	}
	return stateFollowing
}

func reportOn(s tail.Status) clickhouse.FileReport {
	r := clickhouse.FileReport{Path: s.Path, Name: s.Name, Kind: s.Kind, State: stateOf(s), Size: s.Size, Read: s.Read, ReadAt: s.ReadAt}
	if !s.Exists {
		r.Size = -1
	}
	if s.Err != nil {
		r.LastError = s.Err.Error()
	}
	return r
}

// reportFiles keeps followed_files current, and marks its rows when stop is
// closed. It only informs, so a failure just waits for the next round.
func (d *Daemon) reportFiles(ctx context.Context, stop <-chan struct{}) {
	var (
		reported   map[string]clickhouse.FileReport
		repeatedAt time.Time
		warnings   = rate.Sometimes{Interval: time.Hour}
	)
	for stopping := false; !stopping; {
		select {
		case <-time.After(reportEvery):
		case <-stop:
			stopping = true
		}
		repeat := time.Since(repeatedAt) > repeatEvery
		current := make(map[string]clickhouse.FileReport, len(reported))
		var changed []clickhouse.FileReport
		for _, s := range d.tailer.Status() {
			if s.Removed {
				continue
			}
			r := reportOn(s)
			if stopping {
				r.State = stateStopped
			}
			if current[r.Path] = r; repeat || r != reported[r.Path] {
				changed = append(changed, r)
			}
		}
		for path, r := range reported {
			if _, followed := current[path]; !followed {
				r.State = stateGone
				changed = append(changed, r)
			}
		}
		if err := d.in.sink.ReportFiles(ctx, d.in.labeller, changed); err != nil {
			warnings.Do(func() {
				d.in.log.Warn("cannot report on the followed files, so the sources view is out of date", "error", err)
			})
			continue
		}
		if reported = current; repeat {
			repeatedAt = time.Now()
		}
	}
}

// Found is what a path given to a Daemon leads to.
//
// Deprecated: it is for tacho check.
type Found struct {
	Files int
	Bytes int64
	// Problems has an error for each file or folder that cannot be read.
	Problems []error
}

// Survey looks at what a Daemon would follow for one path, and reads nothing.
//
// Deprecated: it is for tacho check.
func Survey(path string, excludes []string) (Found, error) {
	all, err := tail.Survey([]string{path}, excludes)
	var found Found
	for _, s := range all {
		if s.Err != nil {
			found.Problems = append(found.Problems, files.Describe(s.Path, s.Err))
		} else if s.Exists {
			found.Files++
			found.Bytes += s.Size
		}
	}
	return found, err
}
