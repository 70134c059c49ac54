package clickhouse

import (
	"context"
	"time"

	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse/rows"
	"github.com/tachograph/tacho/ingest/internal/source"
)

// A FileReport is what a daemon says of a path that it follows.
type FileReport struct {
	Path      string    `ch:"path"`
	Name      string    `ch:"name"`
	Kind      string    `ch:"kind"`
	State     string    `ch:"state"`
	Size      int64     `ch:"size_bytes"`
	Read      int64     `ch:"read_bytes"`
	ReadAt    time.Time `ch:"last_read_at"`
	LastError string    `ch:"last_error"`
}

// ReportFiles tries once to store the reports.
func (s *Sink) ReportFiles(ctx context.Context, labeller *source.Labeller, reports []FileReport) error {
	type row struct {
		FileReport
		Daemon     string            `ch:"daemon"`
		Host       string            `ch:"host"`
		Labels     map[string]string `ch:"labels"`
		ReportedAt time.Time         `ch:"reported_at"`
	}
	if len(reports) == 0 {
		return nil
	}
	var all []row
	for _, report := range reports {
		origin := labeller.Piece(report.Name, report.Path).Origin
		report.Name = origin.Path
		all = append(all, row{report, labeller.Hostname, origin.Host, origin.Labels, time.Now()})
	}
	return s.DB.Insert(ctx, rows.Of("followed_files", all))
}
