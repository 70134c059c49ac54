package findings_test

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/tachograph/tacho/internal/fleet"
	"github.com/tachograph/tacho/internal/tachotest"
)

var benchEngines = flag.Int("engines", 1_000_000, "engines behind BenchmarkFindings")

// BenchmarkFindings reads every finding of the simulated fleet, before and after many more engines join it.
func BenchmarkFindings(b *testing.B) {
	db, dir := tachotest.DB(b), b.TempDir()
	read := func(b *testing.B) {
		var found int
		for b.Loop() {
			found = len(tachotest.Rows(b, db, "SELECT * FROM findings"))
		}
		b.ReportMetric(float64(found), "findings")
	}
	b.Run("empty", read)

	if _, err := fleet.Write(filepath.Join(dir, "fleet"), fleet.Options{Seed: 1}); err != nil {
		b.Fatal(err)
	}
	importInto(b, db, fleet.PathLabels, filepath.Join(dir, "fleet"))
	b.Run("fleet", read)

	bulk := fleet.UsageOptions{Seed: 1, Engines: *benchEngines, Heartbeats: 2 * *benchEngines, Hosts: 200}
	if _, err := fleet.WriteUsageFiles(filepath.Join(dir, "bulk"), bulk); err != nil {
		b.Fatal(err)
	}
	importInto(b, db, fleet.PathLabels, filepath.Join(dir, "bulk"))
	b.Run("many-engines", read)
}
