package ingest

import (
	"context"
	"time"

	"github.com/tachograph/tacho/ingest/internal/input/follow"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
)

// reportEvery is how often the sources view learns of the followed files.
const reportEvery = 2 * time.Second

func (in *Ingester) newFollower(options DaemonOptions, stateDir string) (*follow.Follower, error) {
	return follow.New(follow.Config{
		Paths: options.Paths, Excludes: follow.Excludes(in.options.DataDir, options.Excludes), MaxOpen: options.MaxOpenFiles,
		StateDir: stateDir, Labeller: in.labeller, ReportEvery: reportEvery, Log: in.log,
	}, in.newPipeline(in.config))
}

// newPipeline is for an input that nobody waits for, so it says at most once a minute that records could not be read.
func (in *Ingester) newPipeline(config *pipeline.Config) *pipeline.Pipeline {
	return pipeline.New(config, pipeline.SinkFunc(func(ctx context.Context, batch *pipeline.Batch) error {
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
