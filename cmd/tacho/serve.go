package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"github.com/tachograph/tacho/dashboards/console"
	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/backend"
	"github.com/tachograph/tacho/internal/cli"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/notify"
	"github.com/tachograph/tacho/internal/remote"
	"github.com/tachograph/tacho/internal/server"
	"github.com/tachograph/tacho/internal/shrink"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/query"
)

// With the two seconds that requests in flight get, these keep a shutdown under ten.
const (
	flushLimit = 4 * time.Second
	closeLimit = 3 * time.Second
)

func newServeCommand() *cobra.Command {
	var o serveOptions
	command := &cobra.Command{
		Use:   "serve [PATH...]",
		Short: "Follow files as they grow, receive usage records, and serve the console and the API",
		Long: `Follow files, folders and globs, with their rotations, and store each record once. Without a path,
follow vLLM's own usage file, even before it exists. Quote a glob, so that files made later match it too.`,
		Example: `  tacho serve
  tacho serve '/home/*/.config/vllm/usage_stats.json' '/var/log/vllm/**/*.log'
  tacho serve /var/log/vllm --scrape localhost:8000
  tacho serve --listen :7480 --read-token-file read.token --ingest-token-file ingest.token
  tacho serve /var/log/vllm --alertmanager http://alertmanager:9093 --external-url https://tacho.example.com`,
		RunE: func(command *cobra.Command, paths []string) error { return o.run(command.Context(), paths) },
	}
	o.register(command.Flags())
	return command
}

// run serves until ctx ends.
func (o *serveOptions) run(ctx context.Context, paths []string) error {
	daemonOptions, daemonErr := o.daemonOptions(paths)
	ingestOptions, ingestErr := o.ingestion.options(&o.storage)
	config, configErr := o.serverConfig()
	sinks, notifyErr := o.notify.sinks()
	if err := errors.Join(daemonErr, ingestErr, configErr, notifyErr, o.gpus.Check()); err != nil {
		return err
	}
	storage, err := o.storage.open(ctx)
	if err != nil {
		return err
	}
	defer within(closeLimit, storage.Close)
	ingester, err := ingest.New(storage.DB, ingestOptions)
	if err != nil {
		return cli.Usage(err)
	}
	front, err := server.Listen(config)
	if err != nil {
		return err
	}
	defer front.Close()
	health := newHealth(ctx, storage.DB)
	if err := awaitStorage(ctx, storage, health); err != nil {
		return err
	}
	if o.prices != nil {
		health.once(ctx, func() error { return o.prices.Store(ctx, storage.DB) })
	}
	daemon, err := ingester.NewDaemon(daemonOptions)
	if err != nil {
		return err
	}
	defer daemon.Close()

	queries := query.New(storage.DB, storage.Reader)
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(daemon, health.gauge(), cli.BuildInfo(prometheus.Labels{"engine": embedded.Version}),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	notifier := notify.New(storage.DB, notify.Options{Sinks: sinks, Severity: o.notify.severity.value, ConsoleURL: o.notify.consoleURL(front.URL())})
	metrics.MustRegister(newFindingsCollector(ctx, queries), notifier)
	handlers := server.Handlers{
		Usage:   http.HandlerFunc(daemon.ServeUsage),
		Import:  health.require(http.HandlerFunc(daemon.ServeImport)),
		Logs:    http.HandlerFunc(daemon.ServeLogs),
		Agent:   http.HandlerFunc(daemon.ServeAgent),
		Query:   queries.Handler(),
		Metrics: promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}),
		Console: console.New(queries, console.Options{Simulated: o.simulated}),
		Ready:   health.check,
		Command: remote.Handler(queries, derive.Refresher{DB: storage.DB, Log: slog.Default()}.Refresh),

		Registry: metrics,
	}

	go health.watch(ctx)
	go shrink.WhenIdle(ctx)
	go ingester.Maintain(ctx)
	stopSampling := o.startSampling(ctx, ingester)
	defer stopSampling()
	stopNotifying := notifier.Start(ctx)
	defer stopNotifying()

	o.announce(front.URL(), daemonOptions.Paths)
	patience := flushLimit
	if o.simulated { // Its data is about to be deleted.
		patience = 0
	}
	return serveAndIngest(ctx, front, handlers, daemon, patience)
}

// startSampling samples GPUs until ctx ends. stop waits for the last samples to be stored.
func (o *serveOptions) startSampling(ctx context.Context, in *ingest.Ingester) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var sampling sync.WaitGroup
	if command := o.gpus.Command(); command != nil {
		sampling.Go(func() { in.SampleGPUs(ctx, command, o.gpus.Interval) })
	}
	return func() {
		cancel()
		sampling.Wait()
	}
}

// awaitStorage fails only for what waiting cannot mend. A server that is down is waited for while serving.
func awaitStorage(ctx context.Context, storage *backend.Backend, health *health) error {
	if storage.Embedded != nil {
		return storage.Reach(ctx)
	}
	if err := health.check(ctx); errors.Is(err, store.ErrSetup) {
		return err
	}
	return nil
}

// serveAndIngest stops the server first, so that the daemon stores all that was acknowledged.
func serveAndIngest(ctx context.Context, front *server.Server, handlers server.Handlers, daemon *ingest.Daemon, patience time.Duration) error {
	serving, stopServing := context.WithCancel(ctx)
	defer stopServing()
	ingesting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()

	stop, ingested := make(chan struct{}), make(chan error, 1)
	go func() {
		ingested <- daemon.Run(ingesting, stop)
		stopServing()
	}()
	serveErr := front.Serve(serving, handlers)
	close(stop)
	select {
	case err := <-ingested:
		return errors.Join(serveErr, err)
	case <-time.After(patience):
		slog.Warn("stopping before ClickHouse has everything; the rest stays in its files and the spool for the next start")
		return serveErr
	}
}

// within gives up on a call that a stalled ClickHouse holds.
func within(limit time.Duration, call func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		call()
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func (o *serveOptions) announce(url string, paths []string) {
	slog.Info("listening", "url", url, "version", cli.Version(), "data", o.storage.dataDir)
	cli.AnnouncePaths(paths)
	if o.listening != nil {
		o.listening(url)
	}
}
