package ingest

import (
	"context"
	"maps"
	"sync"

	"github.com/tachograph/tacho/ingest/internal/input/scrape"
	"github.com/tachograph/tacho/ingest/internal/source"
)

// DefaultScrapeInterval is the default of DaemonOptions.ScrapeInterval.
const DefaultScrapeInterval = scrape.DefaultInterval

func (d *Daemon) newScraper(options DaemonOptions) (*scrape.Scraper, error) {
	in := d.in
	targets, err := scrape.ParseTargets(options.Scrape, in.labeller.Local(""))
	config := scrape.Config{
		Targets: targets, Interval: options.ScrapeInterval, Into: in.newPipeline(in.config), Report: in.sink.ReportFiles, Daemon: in.labeller.Hostname, Log: in.log,
	}
	if d.watcher != nil && options.ScrapePods {
		config.Find = d.podTargets
	}
	return scrape.New(config), err
}

func (d *Daemon) podTargets() (targets []scrape.Target) {
	for _, engine := range d.watcher.Engines() {
		if engine.Known && len(engine.Addresses) > 0 {
			maps.Copy(engine.Origin.Labels, d.in.options.Labels)
			targets = append(targets, scrape.Pod(engine.Origin, engine.Addresses[0], engine.Ports))
		}
	}
	return targets
}

func (o DaemonOptions) checkScrape() error {
	_, err := scrape.ParseTargets(o.Scrape, source.Origin{})
	return err
}

// ErrNotListening is the Err of a Probed at which no server runs.
//
// Deprecated: it is for tacho check.
var ErrNotListening = scrape.ErrNotListening

// Probed is what one scrape of a target has shown.
//
// Deprecated: it is for tacho check.
type Probed struct {
	// URL has no secrets.
	URL             string
	Engine, Version string
	Models          []string
	Err             error
}

// ProbeTargets scrapes each value of DaemonOptions.Scrape once, and stores nothing.
//
// Deprecated: it is for tacho check.
func ProbeTargets(ctx context.Context, values []string) ([]Probed, error) {
	targets, err := scrape.ParseTargets(values, source.Origin{})
	all := make([]Probed, len(targets))
	var probes sync.WaitGroup
	for i, target := range targets {
		probes.Go(func() {
			readings, err := scrape.Probe(ctx, target)
			p := Probed{URL: target.String(), Err: err}
			for _, r := range readings {
				p.Engine, p.Version, p.Models = r.Engine, r.Version, append(p.Models, r.Model)
			}
			all[i] = p
		})
	}
	probes.Wait()
	return all, err
}
