package ingest

import (
	"context"
	"time"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/input/tail"
	"github.com/tachograph/tacho/internal/store"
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

// fileReport is a row of followed_files.
type fileReport struct {
	path, name, kind, state, lastError string
	size, read, readAt                 int64
}

func reportOn(s tail.Status) fileReport {
	r := fileReport{path: s.Path, name: s.Name, kind: s.Kind, state: stateOf(s), size: s.Size, read: s.Read}
	if !s.Exists {
		r.size = -1
	}
	if !s.ReadAt.IsZero() {
		r.readAt = s.ReadAt.UnixNano()
	}
	if s.Err != nil {
		r.lastError = s.Err.Error()
	}
	return r
}

// reportFiles keeps followed_files current, and marks its rows when stop is
// closed. It only informs, so a failure just waits for the next round.
func (d *Daemon) reportFiles(ctx context.Context, stop <-chan struct{}) {
	var (
		reported   map[string]fileReport
		repeatedAt time.Time
	)
	for stopping := false; !stopping; {
		select {
		case <-time.After(reportEvery):
		case <-stop:
			stopping = true
		}
		repeat := time.Since(repeatedAt) > repeatEvery
		current := make(map[string]fileReport, len(reported))
		var changed []fileReport
		for _, s := range d.tailer.Status() {
			if s.Removed {
				continue
			}
			r := reportOn(s)
			if stopping {
				r.state = stateStopped
			}
			if current[r.path] = r; repeat || r != reported[r.path] {
				changed = append(changed, r)
			}
		}
		for path, r := range reported {
			if _, followed := current[path]; !followed {
				r.state = stateGone
				changed = append(changed, r)
			}
		}
		if len(changed) > 0 && d.in.db.Insert(ctx, d.in.fileReportBlock(changed)) != nil {
			continue
		}
		if reported = current; repeat {
			repeatedAt = time.Now()
		}
	}
}

func (in *Ingester) fileReportBlock(reports []fileReport) store.Block {
	var (
		path, name, lastError     proto.ColStr
		size, read                proto.ColInt64
		lowCardinality            = func() *proto.ColLowCardinality[string] { return new(proto.ColStr).LowCardinality() }
		daemon, host, kind, state = lowCardinality(), lowCardinality(), lowCardinality(), lowCardinality()
		labels                    = proto.NewMap[string, string](new(proto.ColStr), new(proto.ColStr))
		readAt                    = new(proto.ColDateTime64).WithPrecision(proto.PrecisionNano)
		reportedAt                = new(proto.ColDateTime64).WithPrecision(proto.PrecisionNano)
	)
	for _, r := range reports {
		origin := in.origin(r.name)
		daemon.Append(in.hostname)
		path.Append(r.path)
		name.Append(r.name)
		host.Append(origin.Host)
		labels.Append(origin.Labels)
		kind.Append(r.kind)
		state.Append(r.state)
		size.Append(r.size)
		read.Append(r.read)
		readAt.AppendRaw(proto.DateTime64(r.readAt))
		lastError.Append(r.lastError)
		reportedAt.Append(time.Now())
	}
	return store.Block{Table: "followed_files", Input: proto.Input{
		{Name: "daemon", Data: daemon}, {Name: "path", Data: &path}, {Name: "name", Data: &name},
		{Name: "host", Data: host}, {Name: "labels", Data: labels}, {Name: "kind", Data: kind}, {Name: "state", Data: state},
		{Name: "size_bytes", Data: &size}, {Name: "read_bytes", Data: &read}, {Name: "last_read_at", Data: readAt},
		{Name: "last_error", Data: &lastError}, {Name: "reported_at", Data: reportedAt},
	}}
}

// Found is what a path given to a Daemon leads to.
type Found struct {
	Files int
	Bytes int64
	// Problems has an error for each file or folder that cannot be read.
	Problems []error
}

// Survey looks at what a Daemon would follow for one path, and reads nothing.
func Survey(path string, excludes []string) (Found, error) {
	all, err := tail.Survey([]string{path}, excludes)
	var found Found
	for _, s := range all {
		if s.Err != nil {
			found.Problems = append(found.Problems, describe(s.Path, s.Err))
		} else if s.Exists {
			found.Files++
			found.Bytes += s.Size
		}
	}
	return found, err
}
