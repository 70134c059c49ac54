// Package ingest turns files, pipes and posted records into rows in ClickHouse.
//
// Every row has a natural key, so reading anything twice stores it once.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/time/rate"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse"
	"github.com/tachograph/tacho/ingest/internal/source"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/store"
)

const (
	// refreshEvery is the pause between refreshes while rows are being written, and checkEvery that while none are.
	// Then only the clock and other processes give it work.
	refreshEvery = 1500 * time.Millisecond
	checkEvery   = 4 * time.Second
	// settleEvery is how long two captures that overlap may both show.
	settleEvery = time.Second
	tidyEvery   = time.Hour
)

// Options says how to read sources and what to attach to their rows.
type Options struct {
	// Host is stated for every file. If empty, local files get this machine's name.
	Host   string
	Labels map[string]string
	// PathLabels is a regular expression whose named groups become labels. One named host sets the host.
	PathLabels string

	// FormatsDir holds rule files to use beside the built-in ones.
	FormatsDir string
	// Zone is that of log times which name none. Nil is UTC.
	Zone *time.Location
	// MatchedLinesOnly keeps only log lines that gave a fact, and the context of failures.
	MatchedLinesOnly bool
	// Reparse replaces the stored lines and facts of each log that is read.
	Reparse bool

	// DeferRules makes Upgrade leave reading logs again to the Import or the Daemon that follows it.
	DeferRules bool

	// DataDir is where rows that ClickHouse refuses are set aside.
	DataDir string
	// Patience is how long to wait for a failing ClickHouse. Zero is for ever.
	Patience time.Duration

	// Stdin is what the path "-" reads. Nil is os.Stdin.
	Stdin io.Reader
	// Progress, if set, is told how many bytes of its files an import has read. Total is 0 if unknown.
	Progress func(done, total int64)
	Log      *slog.Logger
}

func (o Options) logs() (logs.Options, error) {
	rules, err := logs.LoadRules(o.FormatsDir)
	if err != nil {
		err = fmt.Errorf("--formats: %w", err)
	}
	return logs.Options{Rules: rules, Zone: cmp.Or(o.Zone, time.UTC), MatchedOnly: o.MatchedLinesOnly}, err
}

// Ingester writes to one database. It is safe for concurrent use.
type Ingester struct {
	db       *store.DB
	options  Options
	log      *slog.Logger
	labeller *source.Labeller
	config   *pipeline.Config
	sink     *clickhouse.Sink
	views    derive.Refresher

	rejectWarnings rate.Sometimes
}

// New checks the options and loads the log formats. It does not connect.
//
// Deprecated: no other module can make its db. Use Ingester of tacho.Open.
func New(db *store.DB, options Options) (*Ingester, error) {
	labeller, labelsErr := source.NewLabeller(options.Host, options.Labels, options.PathLabels)
	rules, rulesErr := options.logs()
	if err := cmp.Or(labelsErr, rulesErr); err != nil {
		return nil, err
	}
	in := &Ingester{db: db, options: options, log: cmp.Or(options.Log, slog.Default()), labeller: labeller}
	in.rejectWarnings.Interval, in.views = time.Minute, derive.Refresher{DB: db, Log: in.log}
	in.config = &pipeline.Config{Logs: rules, Rejects: pipeline.NewRejectLimiter()}
	in.sink = &clickhouse.Sink{Logs: &in.config.Logs, Reparse: options.Reparse, Writer: clickhouse.Writer{
		DB: db, AsideDir: filepath.Join(cmp.Or(options.DataDir, os.TempDir()), "refused"), Patience: options.Patience, Log: in.log,
	}}
	return in, nil
}

// Upgrade brings what an earlier release stored, or a backup has added, into its streams, and reads the stored logs again
// if no other process has the built-in rules of this one. It also finishes a relabel or a purge that was interrupted.
// If there is nothing to do, it costs three queries. It can be interrupted and run again. tacho.Open calls it.
func (in *Ingester) Upgrade(ctx context.Context) error {
	if err := in.sink.Upgrade(ctx); err != nil {
		return err
	}
	// One that cannot be finished must not lock the user out.
	if err := in.sink.Editor().Finish(ctx, false); err != nil && ctx.Err() == nil {
		in.log.Warn(unfinishedEdit, "error", err)
	}
	// A writer has the user's rules, and a daemon applies them without keeping its readers waiting.
	if first, err := in.sink.StoreRules(ctx); err != nil || !first || in.options.DeferRules {
		return err
	}
	return in.sink.ApplyRules(ctx)
}

// Rederive finds the boots and runs again, from the stored lines, in each log that other rules have read.
// It returns how many logs those are. A file whose lines have expired keeps its facts.
func (in *Ingester) Rederive(ctx context.Context) (int, error) {
	logs, err := in.sink.Rederive(ctx)
	if err != nil {
		return logs, err
	}
	return logs, in.views.Refresh(ctx)
}

// RefreshEngines brings the views up to date, once.
//
// Deprecated: no other module can make its db. Import and Daemon.Run do this.
func RefreshEngines(ctx context.Context, db *store.DB) error {
	return derive.Refresher{DB: db}.Refresh(ctx)
}

// Maintain deletes the rows that have been replaced, each hour until ctx ends. The views are right without it.
func (in *Ingester) Maintain(ctx context.Context) {
	in.repeat(ctx, nil, tidyEvery, "cannot delete the rows that have been replaced; they only take up room", func() error {
		// This refreshes first, which needs the replaced facts to find what they gave.
		if err := in.views.Tidy(ctx); err != nil {
			return err
		}
		// A backup that is under way may be about to copy what was replaced since the last time.
		return errors.Join(in.sink.Tidy(ctx, time.Now().Add(-tidyEvery)), in.views.Compact(ctx))
	})
}

// keepViewsFresh refreshes them until ctx ends or stop is closed. With several daemons, one does it for all.
func (in *Ingester) keepViewsFresh(ctx context.Context, stop <-chan struct{}) {
	var (
		batches int64
		checked time.Time
	)
	in.repeat(ctx, stop, refreshEvery, "cannot bring the views up to date; what is read is still stored, and will show once this is mended", func() error {
		written := in.sink.Stats().Batches
		if written == batches && time.Since(checked) < checkEvery-refreshEvery {
			return nil
		}
		batches, checked = written, time.Now()
		return in.views.TryRefresh(ctx)
	})
}

// applyRules reads the stored logs again if the rules have changed. Closing stop cuts it short, and the next start goes on.
func (in *Ingester) applyRules(ctx context.Context, stop <-chan struct{}) {
	ctx, cancel := until(ctx, stop)
	defer cancel()
	in.repeat(ctx, stop, settleEvery, "cannot read the stored logs again with the new rules; trying again", func() error {
		err := in.sink.ApplyRules(ctx)
		if err == nil {
			cancel()
		}
		return err
	})
}

// until gives a context that also ends when stop is closed.
func until(ctx context.Context, stop <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// repeat does work after each pause, until ctx ends or stop is closed. It warns of the first in a row of failures.
func (in *Ingester) repeat(ctx context.Context, stop <-chan struct{}, pause time.Duration, warning string, work func() error) {
	for failing := false; ; {
		select {
		case <-time.After(pause):
		case <-stop:
			return
		case <-ctx.Done():
			return
		}
		err := work()
		if err != nil && !failing && ctx.Err() == nil {
			in.log.Warn(warning, "error", err)
		}
		failing = err != nil
	}
}
