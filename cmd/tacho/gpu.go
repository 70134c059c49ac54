package main

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/ingest/nvml"
)

const (
	defaultGPUInterval = 10 * time.Second
	minGPUInterval     = 100 * time.Millisecond
	// maxGPUInterval keeps a healthy GPU within what the views call current.
	maxGPUInterval = 2 * time.Minute

	// samplerArgument makes this program the sampler's child. It is no subcommand,
	// so that the child reads neither the environment's flags nor --config.
	samplerArgument = "__sample-gpus"
)

// gpuOptions are serve's flags for sampling GPUs.
type gpuOptions struct {
	interval time.Duration
	library  string
}

func (o *gpuOptions) register(flags *pflag.FlagSet) {
	flags.DurationVar(&o.interval, "gpu-interval", defaultGPUInterval, "time between GPU samples; 0 turns sampling off")
	flags.StringVar(&o.library, "nvml-library", "", "`path` of NVIDIA's management library (default: the driver's libnvidia-ml.so.1)")
}

func (o *gpuOptions) check() error {
	if o.interval != 0 && (o.interval < minGPUInterval || o.interval > maxGPUInterval) {
		return usageErrorf("--gpu-interval %s: expected 0, or from %s to %s", o.interval, minGPUInterval, maxGPUInterval)
	}
	return nil
}

// start samples in the background until ctx ends. stop waits for the last samples to be stored.
func (o *gpuOptions) start(ctx context.Context, in *ingest.Ingester) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var sampling sync.WaitGroup
	switch self, err := os.Executable(); {
	case o.interval == 0:
	case err != nil:
		slog.Warn("GPU sampling is off", "reason", err)
	default:
		child := []string{self, samplerArgument, o.interval.String(), o.library}
		sampling.Go(func() { in.SampleGPUs(ctx, child, o.interval) })
	}
	return func() {
		cancel()
		sampling.Wait()
	}
}

// runSamplerIfChild does not return in the child that start runs.
func runSamplerIfChild() {
	if len(os.Args) != 4 || os.Args[1] != samplerArgument {
		return
	}
	if interval, err := time.ParseDuration(os.Args[2]); err == nil && interval > 0 {
		os.Exit(nvml.Main(os.Args[3], interval, os.Stdin, os.Stdout, os.Stderr))
	}
}
