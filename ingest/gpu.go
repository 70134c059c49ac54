package ingest

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/gpu"
	"github.com/tachograph/tacho/ingest/internal/input/sampler"
	"github.com/tachograph/tacho/ingest/internal/rows"
)

const (
	// gpuBacklog is how many samples wait in memory for ClickHouse: a day of 8 GPUs at 10 s.
	gpuBacklog = 70_000
	// gpuGather lets the samples of one round share an insert.
	gpuGather = 250 * time.Millisecond
	// gpuPatience allows for a driver that takes seconds a GPU to wake.
	gpuPatience  = 30 * time.Second
	gpuLastFlush = 2 * time.Second
)

// SampleGPUs stores the samples of a child process until ctx ends, or the child
// finds no driver. command starts a program that calls nvml.Main with this
// interval. Faults are logged and outlasted, so there is no error.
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
	origin := rows.Origin{Host: in.options.Host, Rank: rows.Stated, Labels: maps.Clone(in.options.Labels)}
	if origin.Host == "" {
		origin.Host, origin.Rank = in.hostname, rows.Local
	}
	var batch rows.Batch
	for first := range backlog {
		time.Sleep(gpuGather)
		batch.Reset()
		batch.GPU.Append(origin, *first)
		for range len(backlog) {
			batch.GPU.Append(origin, *<-backlog)
		}
		batch.Counts.AddRecords("gpu_sample", int64(batch.GPU.Len()))
		if err := in.writer.Write(ctx, &batch); err != nil {
			in.log.Warn("GPU samples were not stored", "samples", batch.GPU.Len(), "error", err)
		}
		if ctx.Err() != nil {
			return
		}
	}
}
