package ingest

import (
	"context"
	"time"

	"github.com/tachograph/tacho/ingest/internal/input/sampler"
)

// SampleGPUs stores the samples of a child process until ctx ends. command starts a program
// that calls nvml.Main with this interval. Faults are logged and outlasted, so there is no error.
//
// Deprecated: it needs the sampler that tacho serve starts.
func (in *Ingester) SampleGPUs(ctx context.Context, command []string, interval time.Duration) {
	sampler.Input{Command: command, Interval: interval, Origin: in.labeller.Local(""), Into: in.newPipeline(in.config), Log: in.log}.Run(ctx)
}
