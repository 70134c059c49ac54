// Package ingest turns files, pipes and posted records into rows in ClickHouse.
//
// Every row has a natural key, so reading anything twice stores it once.
package ingest

import (
	"cmp"
	"context"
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
	// refreshEvery is how long changed engines are derived on each query before they are cached.
	refreshEvery = 5 * time.Second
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
	in.rejectWarnings.Interval = time.Minute
	in.config = &pipeline.Config{Logs: rules, Rejects: pipeline.NewRejectLimiter()}
	in.sink = &clickhouse.Sink{Logs: &in.config.Logs, Reparse: options.Reparse, Writer: clickhouse.Writer{
		DB: db, AsideDir: filepath.Join(cmp.Or(options.DataDir, os.TempDir()), "refused"), Patience: options.Patience, Log: in.log,
	}}
	return in, nil
}

// Upgrade brings what an earlier release stored, or a backup has added, into its streams. If there is none, it costs
// one query. It can be interrupted and run again. tacho.Open calls it.
func (in *Ingester) Upgrade(ctx context.Context) error { return in.sink.Upgrade(ctx) }

// Rederive finds the boots and runs again, from the stored lines, in each log that other rules have read.
// It returns how many logs those are. A file whose lines have expired keeps its facts.
func (in *Ingester) Rederive(ctx context.Context) (int, error) { return in.sink.Rederive(ctx) }

// RefreshEngines brings the cache behind the engines view up to date, once.
//
// Deprecated: no other module can make its db. Import and Maintain do this.
func RefreshEngines(ctx context.Context, db *store.DB) error { return derive.Refresh(ctx, db) }

// Maintain keeps the cache behind the engines view fresh, and deletes facts that have been replaced,
// until ctx ends. The views are right without it, but slow down as changes pile up.
func (in *Ingester) Maintain(ctx context.Context) {
	const checkAnywayEvery = time.Minute // for changes that another process has left behind
	var (
		batches   int64
		refreshed time.Time
		tidied    = time.Now()
	)
	in.repeat(ctx, nil, refreshEvery, "cannot refresh the engine cache; answers stay right but may be slower", func() error {
		stats := in.sink.Stats()
		if stats.Batches == batches && time.Since(refreshed) < checkAnywayEvery {
			return nil
		}
		if err := derive.Refresh(ctx, in.db); err != nil {
			return err
		}
		if batches, refreshed = stats.Batches, time.Now(); time.Since(tidied) < tidyEvery {
			return nil
		}
		tidied = refreshed
		// A backup that is under way may be about to copy what was replaced since the last time.
		return in.sink.Tidy(ctx, refreshed.Add(-tidyEvery))
	})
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
