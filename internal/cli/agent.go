package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"github.com/tachograph/tacho/ingest/agent"
	"github.com/tachograph/tacho/internal/client"
	"github.com/tachograph/tacho/internal/reply"
	"github.com/tachograph/tacho/internal/shrink"
)

const (
	defaultAgentListen = "127.0.0.1:7481"
	// agentFlushLimit keeps a shutdown under ten seconds.
	agentFlushLimit = 5 * time.Second
)

type agentFlags struct {
	server          client.Options
	sources         SourceFlags
	follow          FollowFlags
	gpus            GPUFlags
	scrapes         ScrapeFlags
	dataDir, listen string
}

// NewAgentCommand is "tacho agent", and all of tacho-agent. invocation is how a user starts it.
func NewAgentCommand(use, invocation string) *cobra.Command {
	var o agentFlags
	command := &cobra.Command{
		Use:   use + " --server URL [PATH...]",
		Short: "Follow files, sample GPUs and scrape engines, and forward them to a tacho serve",
		Long: `Follow files, folders and globs as tacho serve does, mask their secrets, and send them to a server, which stores each
record once. An agent needs an ingest token and no ClickHouse. While the server is away, the lines wait in their files.`,
		Example: "  " + invocation + " --server https://tacho.example.com:7480 --ingest-token-file ingest.token '/var/log/vllm/**/*.log'",
		Args:    cobra.ArbitraryArgs,
		RunE:    func(command *cobra.Command, paths []string) error { return o.run(command.Context(), paths) },
	}
	flags := command.Flags()
	o.server.Register(flags, client.Ingest)
	o.sources.Register(flags)
	o.follow.Register(flags, agent.DefaultMaxOpenFiles)
	o.gpus.Register(flags)
	o.scrapes.Register(flags, agent.DefaultScrapeInterval)
	flags.StringVar(&o.dataDir, "data-dir", DefaultDataDir(), "`folder` for the checkpoint")
	flags.StringVar(&o.listen, "listen", defaultAgentListen, "`address` for /metrics and /healthz, which need no token; off for none")
	return command
}

func (o *agentFlags) options(arguments []string) (agent.Options, error) {
	paths, pathsErr := o.follow.Paths("an agent", arguments)
	labels, zone, labelsErr := o.sources.Parse()
	err := errors.Join(pathsErr, labelsErr, o.gpus.Check(), o.scrapes.Check())
	if o.server.URL == "" {
		err = Usagef("an agent needs --server, the URL of a tacho serve")
	} else if o.dataDir == "" {
		err = Usagef("there is no home folder, so name a folder for the checkpoint with --data-dir")
	}
	return agent.Options{
		Paths: paths, Excludes: o.follow.Excludes, MaxOpenFiles: o.follow.MaxOpenFiles,
		Host: o.sources.Host, Labels: labels, PathLabels: o.sources.PathLabels, FormatsDir: o.sources.Formats, Zone: zone,
		Scrape: o.scrapes.Targets, ScrapeInterval: o.scrapes.Interval,
		Sampler: o.gpus.Command(), GPUInterval: o.gpus.Interval, DataDir: o.dataDir, Version: Version(),
	}, err
}

func (o *agentFlags) run(ctx context.Context, arguments []string) error {
	options, err := o.options(arguments)
	if err != nil {
		return err
	}
	server, err := client.New(o.server)
	if err != nil {
		return Usage(err)
	}
	a, err := agent.New(server, options)
	if errors.Is(err, agent.ErrOptions) {
		return Usage(err)
	} else if err != nil {
		return err
	}
	defer a.Close()
	if o.listen != "off" && o.listen != "" {
		listener, err := net.Listen("tcp", o.listen)
		if err != nil {
			return fmt.Errorf("%w; choose another --listen, or --listen off", err)
		}
		defer listener.Close()
		slog.Info("listening", "url", "http://"+listener.Addr().String())
		go serveAgentMetrics(listener, a)
	}
	slog.Info("forwarding", "server", server.String(), "version", Version(), "data", o.dataDir)
	AnnouncePaths(options.Paths)
	go shrink.WhenIdle(ctx)

	forwarding, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(agentFlushLimit, func() {
			slog.Warn("stopping before the server has everything; the rest stays in its files for the next start")
			abandon()
		})
	})()
	return a.Run(forwarding, ctx.Done())
}

// serveAgentMetrics returns when the listener is closed.
func serveAgentMetrics(listener net.Listener, a *agent.Agent) {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(a, BuildInfo(nil), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{DisableCompression: true}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		reply.JSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	_ = server.Serve(listener)
}

// BuildInfo is the metric that names the build, with any further labels.
func BuildInfo(further prometheus.Labels) prometheus.Collector {
	labels := prometheus.Labels{"version": Version(), "goversion": runtime.Version()}
	maps.Copy(labels, further)
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "tacho_build_info", Help: "Always 1; the labels name the build.", ConstLabels: labels},
		func() float64 { return 1 })
}
