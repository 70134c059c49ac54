package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"

	"github.com/tachograph/tacho/query"
)

// severities are in rising order.
var severities = []string{"info", "warning", "critical"}

type findingClass struct {
	Kind     string `json:"kind"`
	Severity string `json:"severity"`
}

// countActiveFindings goes through the findings report, so that it agrees with what an operator sees there.
func countActiveFindings(ctx context.Context, service *query.Service, where []string) (map[findingClass]int, error) {
	var lines bytes.Buffer
	request := query.ReportRequest{Name: "findings", Where: where, Params: map[string]string{"limit": "0"}, Format: "jsonl"}
	if _, err := service.Report(ctx, request, &lines); err != nil {
		return nil, fmt.Errorf("count the active findings: %w", err)
	}
	counts := map[findingClass]int{}
	for line := range bytes.Lines(lines.Bytes()) {
		var class findingClass
		if err := json.Unmarshal(line, &class); err != nil {
			return nil, err
		}
		counts[class]++
	}
	return counts, nil
}

// failOn is the flag that turns findings into an exit code.
type failOn struct{ least choice }

func (f *failOn) register(flags *pflag.FlagSet) {
	f.least = choice{allowed: severities}
	flags.Var(&f.least, "fail-on", "exit 1 if a finding of this `severity` or worse is active: info, warning or critical; --where applies")
}

func (f *failOn) check(ctx context.Context, service *query.Service, where []string) error {
	if f.least.value == "" {
		return nil
	}
	counts, err := countActiveFindings(ctx, service, where)
	failing := 0
	for class, n := range counts {
		if slices.Index(severities, class.Severity) >= slices.Index(severities, f.least.value) {
			failing += n
		}
	}
	if failing > 0 {
		return fmt.Errorf("active findings at or above --fail-on %s: %d", f.least.value, failing)
	}
	return err
}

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
