package main

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tachograph/tacho/query"
)

const (
	findingsFreshFor = 30 * time.Second
	// findingsWait keeps a slow ClickHouse from costing a scrape the other metrics.
	findingsWait    = 3 * time.Second
	findingsTimeout = time.Minute
)

var activeFindings = prometheus.NewDesc("tacho_findings_active",
	"Active findings in the whole database. Absent while they cannot be counted.", []string{"kind", "severity"}, nil)

// findingKinds get a series even at zero, so that an alert can tell none from unknown.
var findingKinds = []string{
	"restart_burst", "crash_loop", "gpu_idle", "gpu_memory_leaked", "kv_cache_oversized", "kv_cache_saturated", "kv_capacity_drop",
	"cold_start_regression", "mixed_versions", "gate_failed", "stage_unfinished", "plan_coverage", "host_silent", "rejects_rising",
}

// findingsCollector counts findings when it is scraped, at most once in findingsFreshFor.
type findingsCollector struct {
	ctx     context.Context
	service *query.Service

	mu      sync.Mutex
	counts  map[findingClass]int // nil if the last attempt failed
	expires time.Time
	counted chan struct{} // closed when the latest attempt has ended
}

func newFindingsCollector(ctx context.Context, service *query.Service) prometheus.Collector {
	return &findingsCollector{ctx: ctx, service: service}
}

func (*findingsCollector) Describe(to chan<- *prometheus.Desc) { to <- activeFindings }

func (c *findingsCollector) Collect(to chan<- prometheus.Metric) {
	select {
	case <-c.refreshed():
	case <-time.After(findingsWait):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for class, n := range c.counts {
		to <- prometheus.MustNewConstMetric(activeFindings, prometheus.GaugeValue, float64(n), class.Kind, class.Severity)
	}
}

func (c *findingsCollector) refreshed() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().After(c.expires) {
		c.expires, c.counted = time.Now().Add(findingsTimeout+findingsFreshFor), make(chan struct{})
		go c.count(c.counted)
	}
	return c.counted
}

func (c *findingsCollector) count(done chan<- struct{}) {
	defer close(done)
	ctx, cancel := context.WithTimeout(c.ctx, findingsTimeout)
	defer cancel()
	counts, err := countActiveFindings(ctx, c.service, nil)
	if err == nil {
		for _, kind := range findingKinds {
			for _, severity := range severities {
				counts[findingClass{kind, severity}] += 0
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && c.counts != nil && c.ctx.Err() == nil {
		slog.Warn("tacho_findings_active is absent from /metrics", "error", err)
	}
	c.counts, c.expires = counts, time.Now().Add(findingsFreshFor)
}
