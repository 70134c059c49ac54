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
	"regexp"
	"time"

	"golang.org/x/time/rate"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/sink"
	"github.com/tachograph/tacho/ingest/internal/stream"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/store"
)

// refreshEvery is how long changed engines are derived on each query before they are cached.
const refreshEvery = 5 * time.Second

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
	// Reparse replaces the stored facts of each log that is read.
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

// Ingester writes to one database. It is safe for concurrent use.
type Ingester struct {
	db         *store.DB
	options    Options
	log        *slog.Logger
	hostname   string
	pathLabels *regexp.Regexp
	writer     *sink.Writer
	streams    *stream.Config

	rejectWarnings rate.Sometimes
}

// New checks the options and loads the log formats. It does not connect.
func New(db *store.DB, options Options) (*Ingester, error) {
	in := &Ingester{db: db, options: options, log: cmp.Or(options.Log, slog.Default())}
	in.rejectWarnings.Interval = time.Minute
	in.hostname, _ = os.Hostname() // without one, the host is unknown
	var err error
	if in.pathLabels, err = compilePathLabels(options.PathLabels); err != nil {
		return nil, err
	}
	rules, err := logs.LoadRules(options.FormatsDir)
	if err != nil {
		return nil, fmt.Errorf("--formats: %w", err)
	}
	in.writer = &sink.Writer{
		DB: db, AsideDir: filepath.Join(cmp.Or(options.DataDir, os.TempDir()), "refused"), Patience: options.Patience, Log: in.log,
	}
	in.streams = &stream.Config{
		Writer:  in.writer,
		Logs:    logs.Options{Rules: rules, Zone: cmp.Or(options.Zone, time.UTC), MatchedOnly: options.MatchedLinesOnly},
		Reparse: options.Reparse,
	}
	return in, nil
}

// RefreshEngines brings the cache behind the engines view up to date, once.
func RefreshEngines(ctx context.Context, db *store.DB) error { return derive.Refresh(ctx, db) }

// Maintain keeps the cache behind the engines view fresh until ctx ends. The
// view is right without it, but slows down as changes pile up.
func (in *Ingester) Maintain(ctx context.Context) {
	const checkAnywayEvery = time.Minute // for changes that another process has left behind
	var (
		batches   int64
		refreshed time.Time
		failing   bool
	)
	for {
		select {
		case <-time.After(refreshEvery):
		case <-ctx.Done():
			return
		}
		stats := in.writer.Stats()
		if stats.Batches == batches && time.Since(refreshed) < checkAnywayEvery {
			continue
		}
		err := derive.Refresh(ctx, in.db)
		if err == nil {
			batches, refreshed = stats.Batches, time.Now()
		} else if !failing && ctx.Err() == nil {
			in.log.Warn("cannot refresh the engine cache; answers stay right but may be slower", "error", err)
		}
		failing = err != nil
	}
}
