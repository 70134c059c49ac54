// Package agent follows files, samples GPUs and scrapes engines as a daemon does, and forwards them to one. It does not import ClickHouse.
//
// An agent keeps no copy of what it reads: its files are its buffer, and its checkpoint follows the server's answer.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/input/follow"
	"github.com/tachograph/tacho/ingest/internal/input/sampler"
	"github.com/tachograph/tacho/ingest/internal/input/scrape"
	"github.com/tachograph/tacho/ingest/internal/input/tail"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/sink/forward"
	"github.com/tachograph/tacho/ingest/internal/source"
	"github.com/tachograph/tacho/internal/client"
	"github.com/tachograph/tacho/internal/filesystem"
)

// Defaults for Options.
const (
	DefaultMaxOpenFiles   = tail.DefaultMaxOpen
	DefaultScrapeInterval = scrape.DefaultInterval
)

// A server hears from hundreds of agents, so each speaks less often than a daemon writes.
const (
	pause       = time.Second
	reportEvery = 10 * time.Second
)

// Options says what an Agent reads, and what it attaches to it. They mean what those of package ingest do.
type Options struct {
	Paths, Excludes []string
	MaxOpenFiles    int

	Host       string
	Labels     map[string]string
	PathLabels string
	FormatsDir string
	Zone       *time.Location

	// Sampler, if set, starts a program that calls nvml.Main with GPUInterval.
	Sampler     []string
	GPUInterval time.Duration

	Scrape         []string
	ScrapeInterval time.Duration

	// DataDir holds the checkpoint.
	DataDir string
	// Version shows in the sources view.
	Version string
	Log     *slog.Logger
}

// An Agent can be run once. It is also its own prometheus.Collector.
type Agent struct {
	options  Options
	labeller *source.Labeller
	config   *pipeline.Config
	sink     *forward.Sink
	scraper  *scrape.Scraper
	lock     *os.File
	follower atomic.Pointer[follow.Follower]
}

// ErrOptions marks an error of New that is a mistake in the options.
var ErrOptions = errors.New("")

// New checks the options and takes a folder for the checkpoint. It does not connect. The caller closes the Agent.
//
// Deprecated: no other module can make its server. Run tacho agent.
func New(server *client.Client, options Options) (*Agent, error) {
	options.Log = cmp.Or(options.Log, slog.Default())
	labeller, labelsErr := source.NewLabeller(options.Host, options.Labels, options.PathLabels)
	_, pathsErr := tail.New(tail.Config{Paths: options.Paths, Excludes: options.Excludes}, nil)
	rules, rulesErr := logs.LoadRules(options.FormatsDir)
	if rulesErr != nil {
		rulesErr = fmt.Errorf("--formats: %w", rulesErr)
	}
	if err := cmp.Or(labelsErr, pathsErr, rulesErr); err != nil {
		return nil, fmt.Errorf("%w%w", ErrOptions, err)
	}
	targets, err := scrape.ParseTargets(options.Scrape, labeller.Local(""))
	if err != nil {
		return nil, fmt.Errorf("%w%w", ErrOptions, err)
	}
	lock, err := filesystem.LockFreeFolder(filepath.Join(options.DataDir, "agent"))
	if err != nil {
		return nil, fmt.Errorf("cannot keep a checkpoint in the data folder (choose another with --data-dir): %w", err)
	}
	config := &pipeline.Config{Logs: logs.Options{Rules: rules, Zone: cmp.Or(options.Zone, time.UTC)}, Rejects: pipeline.NewRejectLimiter(), Forwarded: true}
	a := &Agent{options: options, labeller: labeller, config: config, sink: &forward.Sink{Client: server, Log: options.Log}, lock: lock}
	a.scraper = scrape.New(scrape.Config{
		Targets: targets, Interval: options.ScrapeInterval, Into: pipeline.New(config, a.sink), Report: a.newSession(nil).ReportFiles, Log: options.Log,
	})
	return a, nil
}

func (a *Agent) newSession(replaced func()) *forward.Session {
	return &forward.Session{Sink: a.sink, Name: cmp.Or(a.options.Host, a.labeller.Hostname), Version: a.options.Version, Replaced: replaced}
}

// Run forwards until stop is closed, then sends what has arrived and returns.
// Ending ctx cuts that short, which loses no line: the rest waits in its files for the next run.
func (a *Agent) Run(ctx context.Context, stop <-chan struct{}) error {
	var others sync.WaitGroup
	defer others.Wait()
	running, finish := context.WithCancel(ctx)
	defer finish()
	if o := a.options; o.Sampler != nil {
		input := sampler.Input{Command: o.Sampler, Interval: o.GPUInterval, Origin: a.labeller.Local(""), Into: pipeline.New(a.config, a.sink), Log: o.Log}
		others.Go(func() { input.Run(running) })
	}
	others.Go(func() { a.scraper.Run(ctx, running.Done()) })

	for {
		err := a.follow(ctx, stop)
		if ctx.Err() != nil {
			return nil
		} else if !errors.Is(err, errReplaced) {
			return err
		}
		a.options.Log.Warn("the server has another database now, so the files are sent again from their start")
		select {
		case <-time.After(pause): // servers with different databases may share the address
		case <-stop:
			return nil
		}
	}
}

var errReplaced = errors.New("the server has another database")

// follow forwards the files to one database.
func (a *Agent) follow(ctx context.Context, stop <-chan struct{}) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	o := a.options
	session := a.newSession(func() { cancel(errReplaced) })
	follower, err := follow.New(follow.Config{
		Paths: o.Paths, Excludes: follow.Excludes(o.DataDir, o.Excludes), MaxOpen: o.MaxOpenFiles, StateDir: filepath.Dir(a.lock.Name()),
		Labeller: a.labeller, Pause: pause, ReportEvery: reportEvery, Log: o.Log,
	}, pipeline.New(a.config, session))
	if err == nil {
		a.follower.Store(follower)
		err = follower.Run(ctx, stop, session)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// Close frees the Agent's folder for another.
func (a *Agent) Close() { a.lock.Close() }
