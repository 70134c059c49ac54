package ingest

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tachograph/tacho/ingest/internal/input/tail"
	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/ingest/internal/stream"
)

func (in *Ingester) newTailer(options DaemonOptions, stateDir string) (*tail.Tailer, error) {
	dataDir, err := filepath.Abs(in.options.DataDir)
	if err != nil {
		return nil, err
	}
	return tail.New(tail.Config{
		Paths:      options.Paths,
		Excludes:   append(slices.Clone(options.Excludes), dataDir, ".git"),
		Checkpoint: filepath.Join(stateDir, "checkpoint"),
		MaxOpen:    options.MaxOpenFiles,
		MaxWindow:  stream.MaxWindow,
		Decompress: stream.Decompress,
		Log:        in.log,
	}, &follower{in: in})
}

func (d *Daemon) follow(ctx context.Context, stop <-chan struct{}) error {
	var reporter sync.WaitGroup
	stopped := make(chan struct{})
	defer reporter.Wait()
	defer close(stopped)
	reporter.Go(func() { d.reportFiles(ctx, stopped) })
	return d.tailer.Run(ctx, stop, d.in.databaseID)
}

// databaseID tells this database from any other, also from one that was dropped and had its name.
func (in *Ingester) databaseID(ctx context.Context) (id string, err error) {
	const query = "SELECT toString(uuid) FROM system.tables WHERE database = currentDatabase() AND name = 'usage_records'"
	err = in.writer.Retry(ctx, func(ctx context.Context) error { return in.db.Scan(ctx, query, &id) })
	return in.db.Name() + " " + id, err
}

// follower gathers the rows of every followed file in one batch.
type follower struct {
	in    *Ingester
	batch rows.Batch
}

func (f *follower) Open(name string, modified time.Time, state []byte) (tail.Reader, error) {
	s, err := f.in.streams.Open(stream.Source{Origin: f.in.origin(name), ModTime: modified}, state)
	if err != nil {
		return nil, err
	}
	return followedFile{s, &f.batch}, nil
}

func (f *follower) Flush(ctx context.Context) error {
	defer f.batch.Reset()
	f.in.warnOfRejects(&f.batch)
	return f.in.writer.Write(ctx, &f.batch)
}

type followedFile struct {
	*stream.Stream
	batch *rows.Batch
}

var streamEnds = [...]stream.End{tail.More: stream.More, tail.Idle: stream.Idle, tail.Final: stream.Final}

func (f followedFile) Feed(ctx context.Context, data []byte, end tail.End) error {
	return f.Stream.Feed(ctx, f.batch, data, streamEnds[end])
}

func (f followedFile) Whole() bool { return f.Kind() == stream.KindBenchmark }

// warnOfRejects says at most once a minute that records could not be read.
func (in *Ingester) warnOfRejects(batch *rows.Batch) {
	if len(batch.Rejects.List) > 0 {
		in.rejectWarnings.Do(func() {
			first := batch.Rejects.List[0]
			in.log.Warn("a record cannot be read; the rejects view has it and any others",
				"path", rows.PathOf(first.Origin), "line", first.LineNumber, "reason", first.Reason)
		})
	}
}
