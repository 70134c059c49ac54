// Command bench measures Tacho beside its peers and prints Markdown tables.
// Every run checks its row counts. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/tachograph/tacho/internal/embedded"
)

// bench is the settings of one run.
type bench struct {
	tacho, collector, corpus string
	work                     string
	runs, slowRuns           int
	engines, heartbeats      int
}

func main() {
	embedded.RunIfChild()
	if len(os.Args) > 1 && os.Args[1] == localArgument {
		if err := runLocal(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var b bench
	flag.StringVar(&b.tacho, "tacho", "bin/tacho", "the binary to measure")
	flag.StringVar(&b.collector, "collector", "", "the Collector built from bench/collector; empty leaves it out")
	flag.StringVar(&b.corpus, "usage", "", "a real usage file, to be repeated 1,000 times with fresh UUIDs; empty leaves it out")
	flag.StringVar(&b.work, "work", "", "folder for inputs and databases, kept for the next run (default: a temporary one; needs 15 GB)")
	flag.IntVar(&b.runs, "runs", 5, "runs of each measurement")
	flag.IntVar(&b.slowRuns, "slow-runs", 3, "runs of the Collector; 0 also leaves out the answers from raw heartbeats")
	flag.IntVar(&b.engines, "engines", 1_000_000, "engines behind the queries")
	flag.IntVar(&b.heartbeats, "heartbeats", 50_000_000, "heartbeats behind the queries")
	parts := flag.String("parts", "import,memory,queries", "what to measure")
	flag.Parse()
	if err := b.run(strings.Split(*parts, ",")); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(parts []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.work == "" {
		if b.work, err = os.MkdirTemp("", "tacho-bench-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(b.work)) }()
	}
	if _, err := embedded.Library(ctx, "", os.Stderr); err != nil {
		return err
	}
	known := map[string]func(context.Context) error{"import": b.imports, "memory": b.memory, "queries": b.queries}
	for _, part := range parts {
		measure, ok := known[part]
		if !ok {
			return fmt.Errorf("no part is called %q", part)
		}
		if err := measure(ctx); err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
	}
	return nil
}

// timings are the runs of one measurement.
type timings []time.Duration

func (t timings) median() float64 { return slices.Sorted(slices.Values(t))[len(t)/2].Seconds() }

// String is the median, and the least and the most.
func (t timings) String() string {
	if len(t) == 1 {
		return fmt.Sprintf("%.2f s", t.median())
	}
	return fmt.Sprintf("%.2f s (%.2f–%.2f)", t.median(), slices.Min(t).Seconds(), slices.Max(t).Seconds())
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func heading(cells ...any) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func megabytes(bytes uint64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
