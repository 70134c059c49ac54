package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tachograph/tacho/ingest/internal/input/agents"
	"github.com/tachograph/tacho/ingest/internal/input/follow"
	"github.com/tachograph/tacho/ingest/internal/input/kube"
	"github.com/tachograph/tacho/ingest/internal/input/otlp"
	"github.com/tachograph/tacho/ingest/internal/input/posts"
	"github.com/tachograph/tacho/ingest/internal/input/scrape"
	"github.com/tachograph/tacho/ingest/internal/input/spool"
	"github.com/tachograph/tacho/ingest/internal/input/tail"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse"
	"github.com/tachograph/tacho/internal/filesystem"
)

// Defaults for DaemonOptions.
const (
	DefaultMaxOpenFiles = tail.DefaultMaxOpen
	DefaultSpoolLimit   = 1 << 30
)

// DaemonOptions says what a Daemon follows, and what it may hold.
type DaemonOptions struct {
	// Paths are files, folders or globs, which need not exist yet.
	Paths []string
	// Excludes are globs; a relative one matches at any depth.
	Excludes     []string
	MaxOpenFiles int
	// SpoolLimit bounds the bytes of posted records that wait for ClickHouse.
	SpoolLimit int64
	// Kubernetes watches the cluster that KUBECONFIG names, or else the one that this runs in.
	Kubernetes bool
	// PodLabels are the labels of pods and namespaces to keep, each KEY or NAME=KEY.
	PodLabels []string
	// Scrape has the addresses of engines' metrics. Each may end in #host=NAME&KEY=VALUE.
	Scrape         []string
	ScrapeInterval time.Duration
	// ScrapePods adds the pods that are known to run an engine, under Kubernetes.
	ScrapePods bool
}

// Check reports a path or an exclude that is no valid glob, a pod label that cannot be kept, and a target that is no address.
func (o DaemonOptions) Check() error {
	_, err := tail.New(tail.Config{Paths: o.Paths, Excludes: o.Excludes}, nil)
	return errors.Join(err, o.checkPodLabels(), o.checkScrape())
}

// Daemon ingests continuously: it follows files and receives records over
// HTTP. It is also the prometheus.Collector of its Ingester.
type Daemon struct {
	in       *Ingester
	lock     *os.File
	follower *follow.Follower
	receiver *posts.Receiver
	shipped  *otlp.Receiver
	agents   *agents.Receiver
	scraper  *scrape.Scraper
	watcher  *kube.Watcher // nil without Kubernetes
}

// NewDaemon prepares a Daemon without connecting. The caller closes it.
func (in *Ingester) NewDaemon(options DaemonOptions) (*Daemon, error) {
	states := filepath.Join(in.options.DataDir, "serve")
	lock, err := filesystem.LockFreeFolder(states)
	if err != nil {
		return nil, fmt.Errorf("cannot keep checkpoints and the spool in the data folder (choose another with --data-dir): %w", err)
	}
	d, dir := &Daemon{in: in, lock: lock}, filepath.Dir(lock.Name())
	d.follower, err = in.newFollower(options, dir)
	if err == nil {
		d.receiver, err = posts.NewReceiver(dir, cmp.Or(options.SpoolLimit, DefaultSpoolLimit), in.labeller, in.log)
	}
	if err == nil && options.Kubernetes {
		err = d.watchKubernetes(options.PodLabels)
	}
	if err == nil {
		d.scraper, err = d.newScraper(options)
	}
	if err == nil {
		d.shipped, err = otlp.NewReceiver(dir, d.receiver, in.config.Logs.Rules, in.log)
	}
	if err == nil {
		err = errors.Join(adoptIdleSpools(states, posts.SpoolFolder, d.receiver.Spool), adoptIdleSpools(states, otlp.SpoolFolder, d.shipped.Spool))
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	d.agents = in.newAgentReceiver(d.receiver)
	return d, nil
}

// Run ingests and keeps the views fresh until stop is closed, then stores what has arrived and returns.
// Ending ctx cuts that short, which loses nothing: the rest waits in its files
// and in the spool for the next run.
func (d *Daemon) Run(ctx context.Context, stop <-chan struct{}) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.follower.Run(groupCtx, stop, d.in.sink) })
	group.Go(func() error { return d.receiver.Drain(groupCtx, stop, d.in.newPipeline(d.in.config)) })
	group.Go(func() error {
		return d.shipped.Drain(groupCtx, stop, clickhouse.Sequences{Sink: d.in.sink}, d.in.newPipeline(d.in.config))
	})
	group.Go(func() error { return d.agents.Run(groupCtx, stop) })
	if d.watcher != nil {
		group.Go(func() error {
			d.watcher.Run(groupCtx, stop)
			return nil
		})
	}
	group.Go(func() error {
		d.scraper.Run(groupCtx, stop)
		return nil
	})
	settle := func() error { return d.in.sink.Settle(groupCtx) }
	group.Go(func() error {
		d.in.repeat(groupCtx, stop, settleEvery, "cannot compare logs with their streams; trying again", settle)
		return nil
	})
	group.Go(func() error {
		d.in.applyRules(groupCtx, stop)
		return nil
	})
	group.Go(func() error {
		d.in.keepViewsFresh(groupCtx, stop)
		return nil
	})
	group.Go(func() error {
		d.in.finishEdits(groupCtx, stop)
		return nil
	})
	err := group.Wait()
	if err == nil {
		err = d.in.sink.Settle(ctx)
	}
	if err == nil {
		// If this fails, the next command catches up.
		_ = d.in.views.TryRefresh(ctx)
	}
	if ctx.Err() == nil {
		return err
	}
	return nil
}

// Close refuses further records and frees the Daemon's folder for another.
func (d *Daemon) Close() {
	d.receiver.Spool.Close()
	d.shipped.Spool.Close()
	d.lock.Close()
}

// adoptIdleSpools rescues records that a daemon left behind in another folder.
func adoptIdleSpools(states, folder string, into *spool.Spool) error {
	entries, err := os.ReadDir(states)
	for _, entry := range entries {
		dir := filepath.Join(states, entry.Name())
		if lock, _ := filesystem.TryFolder(dir); lock != nil {
			err = errors.Join(err, into.Adopt(filepath.Join(dir, folder)), lock.Close())
		}
	}
	return err
}
