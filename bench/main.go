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
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/tachograph/tacho/internal/embedded"
)

// bench is the settings of one run.
type bench struct {
	tacho, release, collector string
	corpus, work              string
	runs, slowRuns            int
	scale                     float64
	gpus                      int
	budget, limit, settle     time.Duration
	only                      *regexp.Regexp

	// failures do not stop the run, so that the other figures are not lost, but they fail it.
	failures []error
	used     []string // the data folders of imports
}

func main() {
	embedded.RunIfChild()
	if len(os.Args) > 1 && os.Args[1] == localArgument {
		if err := runLocal(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	b := bench{only: regexp.MustCompile("")}
	flag.StringVar(&b.tacho, "tacho", "bin/tacho", "the binary to measure, built from this source")
	flag.StringVar(&b.release, "release", "bin/release", "the folder that 'make bench-release' fills; empty leaves the last release out")
	flag.StringVar(&b.collector, "collector", "", "the Collector built from bench/collector; empty leaves it out")
	flag.StringVar(&b.corpus, "corpus", "", "the folder of real files; pages and command need it, and import uses it if it is given")
	flag.StringVar(&b.work, "work", "", "folder for inputs and databases, kept for the next run (default: a temporary one)")
	flag.IntVar(&b.runs, "runs", 5, "runs of each measurement")
	flag.IntVar(&b.slowRuns, "slow-runs", 3, "runs of the Collector")
	flag.Float64Var(&b.scale, "scale", 1, "size of the large fleet: 1 is 1,000 hosts, a million boots and engines, 100 million log lines and 1,000 sampled GPUs")
	flag.IntVar(&b.gpus, "gpus", 0, "sampled GPUs, if not as -scale says; at most four a host")
	flag.DurationVar(&b.budget, "budget", 0, "the data part adds no more hosts after this long; 0 is no limit")
	flag.DurationVar(&b.limit, "limit", 10*time.Second, "a question that takes longer is given up, and not asked again")
	flag.DurationVar(&b.settle, "settle", 2*time.Minute, "longest wait for ClickHouse's merges before a large database is measured")
	flag.Func("only", "ask only the questions of pages and fleet that match this `regexp`, such as 'report boots, 30 days', and count no rows", func(text string) (err error) {
		b.only, err = regexp.Compile(text)
		return err
	})
	parts := flag.String("parts", "import,memory,pages,command,fleet,growth,refresh", "what to measure; data only makes the large database")
	flag.Parse()
	if b.runs < 1 {
		log.Fatal("-runs must be at least 1")
	}
	if err := b.run(strings.Split(*parts, ",")); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(parts []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.work == "" {
		if b.work, err = os.MkdirTemp("", "tacho-bench-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(b.work)) }()
	}
	if b.work, err = filepath.Abs(b.work); err != nil {
		return err
	}
	if err := os.MkdirAll(b.work, 0o700); err != nil {
		return err
	}
	defer b.removeUsed()
	if _, err := embedded.Library(ctx, "", os.Stderr); err != nil {
		return err
	}
	known := map[string]func(context.Context) error{
		"import": b.imports, "memory": b.memory, "pages": b.pages, "command": b.command,
		"data": b.data, "fleet": b.fleet, "growth": b.growth, "refresh": b.refresh,
	}
	for _, part := range parts {
		measure, ok := known[part]
		if !ok {
			return fmt.Errorf("no part is called %q", part)
		}
		if err := measure(ctx); err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
	}
	return errors.Join(b.failures...)
}
