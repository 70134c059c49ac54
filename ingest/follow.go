package ingest

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tachograph/tacho/ingest/internal/input/tail"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse"
)

// excludes adds the folders that never hold input.
func (in *Ingester) excludes(stated []string) []string {
	all := append(slices.Clone(stated), ".git")
	if dataDir, err := filepath.Abs(in.options.DataDir); err == nil && in.options.DataDir != "" {
		all = append(all, dataDir)
	}
	return all
}

func (in *Ingester) newTailer(options DaemonOptions, stateDir string) (*tail.Tailer, error) {
	return tail.New(tail.Config{
		Paths:      options.Paths,
		Excludes:   in.excludes(options.Excludes),
		Checkpoint: filepath.Join(stateDir, "checkpoint"),
		MaxOpen:    options.MaxOpenFiles,
		MaxWindow:  pipeline.MaxWindow,
		Log:        in.log,
	}, follower{in, in.newPipeline()})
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
	for {
		err = in.sink.Retry(ctx, func(ctx context.Context) error { return in.db.Scan(ctx, query, &id) })
		if !clickhouse.IsLasting(err) || ctx.Err() != nil {
			return in.db.Name() + " " + id, err
		}
		time.Sleep(time.Second)
	}
}

// follower feeds every followed file to one pipeline.
type follower struct {
	in *Ingester
	*pipeline.Pipeline
}

func (f follower) Open(file tail.File, modified time.Time, state []byte) (tail.Reader, error) {
	piece := f.in.labeller.Piece(file.Name, file.Path)
	piece.Modified, piece.Followed = modified, true
	return f.Pipeline.Open(piece, state)
}

// newPipeline is for an input that nobody waits for, so it says at most once a minute that records could not be read.
func (in *Ingester) newPipeline() *pipeline.Pipeline {
	return pipeline.New(in.config, pipeline.SinkFunc(func(ctx context.Context, batch *pipeline.Batch) error {
		if len(batch.Rejects) > 0 {
			in.rejectWarnings.Do(func() {
				first := batch.Rejects[0]
				in.log.Warn("a record cannot be read; the rejects view has it and any others",
					"path", batch.Origins[first.Origin].Path, "line", first.LineNumber, "reason", first.Reason)
			})
		}
		return in.sink.Write(ctx, batch)
	}))
}
