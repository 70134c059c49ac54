package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tachograph/tacho/dashboards"
	"github.com/tachograph/tacho/dashboards/console"
	"github.com/tachograph/tacho/internal/backend"
	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/fleet"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/query"
)

//go:embed change.sql
var changeSQL string

// question is a report, a panel or a page.
type question struct {
	name  string
	ask   func() error
	times timings
}

func (q *question) time() (time.Duration, error) {
	began := time.Now()
	if err := q.ask(); err != nil {
		return 0, fmt.Errorf("%s: %w", q.name, err)
	}
	return time.Since(began), nil
}

func (b *bench) queries(ctx context.Context) error {
	dir, err := b.largeDatabase(ctx)
	if err != nil {
		return err
	}
	stored, err := backend.Open(ctx, backend.Config{Embedded: embedded.Options{DataDir: dir}})
	if err != nil {
		return err
	}
	defer stored.Close()
	for statement := range strings.SplitSeq(changeSQL, ";\n") {
		if err := stored.DB.Exec(ctx, statement); err != nil {
			return err
		}
	}
	if err := expectCount(ctx, stored.DB, "SELECT uniqExact(uuid) FROM _changed_uuids", 1000); err != nil {
		return err
	}
	questions, err := listQuestions(ctx, query.New(stored.DB, stored.Reader))
	if err != nil {
		return err
	}
	for range b.runs {
		for _, q := range questions {
			took, err := q.time()
			if err != nil {
				return err
			}
			q.times = append(q.times, took)
		}
	}
	return b.compareWithRaw(ctx, stored.DB, questions)
}

// largeDatabase holds the usage of 1,000 hosts, and a month of the demo's logs and samples.
func (b *bench) largeDatabase(ctx context.Context) (string, error) {
	in, err := b.generate("", fmt.Sprintf("database-%d-%d", b.engines, b.heartbeats), func(dir string) (fleet.Counts, error) {
		files := filepath.Join(b.work, "hosts")
		defer func() { _ = os.RemoveAll(files) }()
		counts, err := fleet.WriteUsageFiles(files, fleet.UsageOptions{Seed: 2, Engines: b.engines, Heartbeats: b.heartbeats, Hosts: 1000})
		if err != nil {
			return counts, err
		}
		demo, err := fleet.Write(filepath.Join(files, "demo"), fleet.Options{Seed: 1})
		if err != nil {
			return counts, err
		}
		cost, err := timeCommand(exec.CommandContext(ctx, b.tacho, "import", "--data-dir", dir, "--path-labels", fleet.PathLabels, files), b.work)
		if err != nil {
			return counts, err
		}
		stored, err := backend.Open(ctx, backend.Config{Embedded: embedded.Options{DataDir: dir}})
		if err != nil {
			return counts, err
		}
		defer stored.Close()
		size, err := mergedSize(ctx, stored.DB)
		if err != nil {
			return counts, err
		}
		fmt.Printf("\nImported %d engines and %d heartbeats (%s) in %s; %s on disk.\n", counts.Engines, counts.Heartbeats, megabytes(uint64(counts.Bytes)), timings{cost.took}, megabytes(size))
		return counts, expectCount(ctx, stored.DB, "SELECT count() + sum(heartbeats) FROM engines",
			counts.Engines+counts.Heartbeats+demo.Counts().Engines+demo.Counts().Heartbeats)
	})
	return in.path, err
}

func listQuestions(ctx context.Context, service *query.Service) ([]*question, error) {
	var questions []*question
	for _, report := range query.Reports() {
		questions = append(questions, &question{name: "report " + report.Name, ask: func() error {
			_, err := service.Report(ctx, query.ReportRequest{Name: report.Name, Format: "table"}, io.Discard)
			return err
		}})
	}
	panels, err := dashboards.Queries(dashboards.Selection{From: time.Now().AddDate(0, 0, -40), To: time.Now()})
	if err != nil {
		return nil, err
	}
	for _, panel := range panels {
		questions = append(questions, &question{name: "panel " + panel.Name, ask: func() error {
			return service.SQL(ctx, query.Request{SQL: panel.SQL}, io.Discard)
		}})
	}
	longest, err := service.Select(ctx, "SELECT argMax(engine_id, heartbeats) FROM engines")
	if err != nil {
		return nil, err
	}
	return append(questions, &question{name: "one engine's page", ask: func() error {
		page := httptest.NewRecorder()
		console.New(service, console.Options{}).ServeHTTP(page, httptest.NewRequestWithContext(ctx, http.MethodGet, "/engine?id="+url.QueryEscape(fmt.Sprint(longest.Rows[0][0])), nil))
		if page.Code != http.StatusOK {
			return fmt.Errorf("status %d", page.Code)
		}
		return nil
	}}), nil
}

// compareWithRaw asks everything once more with the cache taken out of the views.
func (b *bench) compareWithRaw(ctx context.Context, db *store.DB, questions []*question) (err error) {
	var cached string
	if err := db.Scan(ctx, "SHOW CREATE VIEW _engines", &cached); err != nil {
		return err
	}
	if err := db.Exec(ctx, "CREATE OR REPLACE VIEW _engines AS SELECT * FROM _derived_engines SETTINGS optimize_aggregation_in_order = 1"); err != nil {
		return err
	}
	defer func() {
		_ = db.Exec(context.WithoutCancel(ctx), strings.Replace(cached, "CREATE VIEW", "CREATE OR REPLACE VIEW", 1))
	}()

	heading("question", "answer", "from raw heartbeats", "Tacho is")
	for _, q := range questions {
		if b.slowRuns == 0 {
			row(q.name, q.times, "", "")
		} else if raw, err := q.time(); err != nil {
			row(q.name, q.times, fmt.Sprintf("fails: %.80s", strings.TrimPrefix(err.Error(), q.name+": ")), "")
		} else {
			row(q.name, q.times, timings{raw}, fmt.Sprintf("%.1f×", raw.Seconds()/q.times.median()))
		}
	}
	return nil
}
