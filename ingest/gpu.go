package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/gpu"
	"github.com/tachograph/tacho/ingest/internal/input/sampler"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/source"
)

const (
	// gpuBacklog is how many samples wait in memory for ClickHouse: a day of 8 GPUs at 10 s.
	gpuBacklog = 70_000
	// gpuGather lets the samples of one round share an insert.
	gpuGather = 250 * time.Millisecond
	// gpuPatience allows for a driver that takes seconds a GPU to wake.
	gpuPatience  = 30 * time.Second
	gpuRetry     = 5 * time.Second
	gpuLastFlush = 2 * time.Second
)

// SampleGPUs stores the samples of a child process until ctx ends, or the child
// finds no driver. command starts a program that calls nvml.Main with this
// interval. Faults are logged and outlasted, so there is no error.
//
// Deprecated: it needs the sampler that tacho serve starts.
func (in *Ingester) SampleGPUs(ctx context.Context, command []string, interval time.Duration) {
	backlog := make(chan *gpu.Sample, gpuBacklog)
	// Storing outlives ctx for a moment, to flush.
	storing, stopStoring := context.WithCancel(context.WithoutCancel(ctx))
	defer stopStoring()
	var writer sync.WaitGroup
	writer.Go(func() { in.storeSamples(storing, backlog) })

	supervisor := sampler.Supervisor{Command: command, Patience: gpuPatience + 2*interval, Pause: interval, Log: in.log}
	dropping := false
	supervisor.Run(ctx, func(sample gpu.Sample) {
		select {
		case backlog <- &sample:
			dropping = false
		default:
			if !dropping {
				in.log.Warn("GPU samples are being dropped until ClickHouse takes those that wait", "waiting", gpuBacklog)
			}
			dropping = true
		}
	})
	close(backlog)
	defer time.AfterFunc(gpuLastFlush, stopStoring).Stop()
	writer.Wait()
}

func (in *Ingester) storeSamples(ctx context.Context, backlog <-chan *gpu.Sample) {
	into, piece := in.newPipeline(), source.Piece{Origin: in.labeller.Local(""), Kind: pipeline.KindGPU}
	for first := range backlog {
		time.Sleep(gpuGather)
		var text bytes.Buffer
		lines := json.NewEncoder(&text)
		_ = lines.Encode(first) // it was read from JSON
		for range len(backlog) {
			_ = lines.Encode(<-backlog)
		}
		for warned := false; ; warned = true {
			_, _ = into.Read(ctx, piece, bytes.NewReader(text.Bytes()))
			err := into.Flush(ctx)
			if err == nil {
				break
			} else if !warned {
				in.log.Warn("GPU samples cannot be stored, and wait in memory", "error", err)
			}
			select {
			case <-time.After(gpuRetry):
			case <-ctx.Done():
				return
			}
		}
	}
}
