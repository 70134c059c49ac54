package derive_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/fleet"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/internal/tachotest/ingesttest"
)

func TestMain(m *testing.M) { tachotest.Main(m) }

func TestARebuildOfSeveralRoundsIsTakenUpAfterAnInterruption(t *testing.T) {
	db, dir := tachotest.DB(t), t.TempDir()
	_, err := fleet.Write(dir, fleet.Options{Seed: 1, Days: 1, Now: time.Now().AddDate(0, -2, 0)})
	tachotest.Must(t, err)
	ingesttest.Import(t, db, ingest.Options{PathLabels: fleet.PathLabels}, dir)
	var sums []string
	for _, view := range []string{"engines", "boots", "runs", "findings", "warnings", "stats_rollups", "gpu_rollups", "benchmarks", "sources"} {
		sums = append(sums, "SELECT '"+view+"' AS name, count(), sum(cityHash64(toString(tuple(*)))) FROM "+view)
	}
	summary := "SELECT * FROM (" + strings.Join(sums, " UNION ALL ") + ") ORDER BY name"
	want := tachotest.Lines(t, db, summary)
	for _, table := range tachotest.Lines(t, db, "SELECT name FROM system.tables WHERE database = currentDatabase() AND startsWith(name, 'stored_')") {
		tachotest.Must(t, db.Exec(t.Context(), "TRUNCATE TABLE "+table))
	}

	derive.SetRoundUnits(25)
	tachotest.Must(t, derive.AskForRebuild(t.Context(), db))
	refresher, ended := derive.Refresher{DB: db, Log: slog.New(slog.DiscardHandler)}, make(chan error)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() { ended <- refresher.Refresh(ctx) }()
	tachotest.Eventually(t, "a finished round", "1", func() string {
		return tachotest.Lines(t, db, "SELECT count() > 0 FROM changes WHERE kind = 'unfinished'")[0]
	})
	interrupt()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted refresh gave %v", err)
	}

	tachotest.Must(t, refresher.CatchUp(t.Context()))
	tachotest.Expect(t, db, summary, want...)
	tachotest.Expect(t, db, "SELECT count() FROM changes FINAL WHERE NOT done", "0")
}

func TestAStepThatFailsLeavesItsMarksAndHoldsUpNoOther(t *testing.T) {
	db := tachotest.DB(t)
	tachotest.Must(t, db.Exec(t.Context(), "RENAME TABLE stored_boots TO away"))
	in, err := ingest.New(db, ingest.Options{DataDir: t.TempDir()})
	tachotest.Must(t, err)
	summary, err := in.Import(t.Context(), tachotest.File(t, "usage.json", tachotest.Start("a", time.Now(), "")),
		tachotest.File(t, "vllm.log", "INFO 03-01 12:00:00 [api_server.py:1] vLLM API server version 0.11.0\n"))
	if err != nil || len(summary.Failed) != 1 || !strings.Contains(summary.Failed[0].Error(), "derive the logged boots") {
		t.Fatalf("the import gave %v and %v", err, summary.Failed)
	}
	tachotest.Expect(t, db, "SELECT count() FROM engines", "1")

	tachotest.Must(t, db.Exec(t.Context(), "RENAME TABLE away TO stored_boots"))
	tachotest.Must(t, derive.Refresher{DB: db}.Refresh(t.Context()))
	tachotest.Expect(t, db, "SELECT version FROM boots", "0.11.0")
}

func TestRangesOfUUIDsWeighWhatIsStoredInThemToo(t *testing.T) {
	db := tachotest.DB(t)
	tachotest.Must(t, db.Exec(t.Context(), "INSERT INTO stored_engines (uuid) SELECT hex(sipHash64(number)) FROM numbers(30000)"))
	for _, c := range []struct{ more, want uint64 }{{1000, 1000}, {4000, 35_000}} {
		tachotest.Must(t, db.Exec(t.Context(), fmt.Sprintf("INSERT INTO changes (kind, change_id, units) SELECT 'usage', %d, groupArray(hex(rand64())) FROM numbers(%[1]d)", c.more)))
		if weight, err := (derive.Refresher{DB: db}).Weight(t.Context(), "engines"); err != nil || weight != c.want {
			t.Errorf("with %d more UUIDs marked, the units weigh %d (%v), want %d", c.more, weight, err, c.want)
		}
	}
}

func TestAClearedMarkNeverReturns(t *testing.T) {
	db := tachotest.DB(t)
	const pending = "SELECT count() FROM changes FINAL WHERE NOT done"
	// Each row is in a part of its own, and a day old.
	for done := range 2 {
		tachotest.Must(t, db.Exec(t.Context(), `INSERT INTO changes (kind, change_id, done, marked_at)
			SELECT 'rebuild', 7, ?, toUnixTimestamp64Nano(now64(9) - INTERVAL 1 DAY)`, done))
	}
	tachotest.Expect(t, db, "SELECT engine_full LIKE '%TTL%' FROM system.tables WHERE database = currentDatabase() AND name = 'changes'", "0")
	tachotest.Expect(t, db, pending, "0")
	tachotest.Must(t, derive.Refresher{DB: db}.Tidy(t.Context()))
	tachotest.Expect(t, db, "SELECT count() FROM changes", "0")
}

func TestNoStepReadsATableThatAnotherMayBeWriting(t *testing.T) {
	db, views := tachotest.DB(t), map[string]string{}
	var name, query string
	tachotest.Must(t, db.Each(t.Context(), "SELECT name, as_select FROM system.tables WHERE database = currentDatabase()", []any{&name, &query}, func() { views[name] = query }))
	races, err := derive.Refresher{DB: db}.Races(t.Context(), views)
	tachotest.Must(t, err)
	for _, race := range races {
		t.Error(race)
	}
}

func TestStepsNameARoundsMarksAtTheSameTime(t *testing.T) {
	marks, err := derive.Refresher{DB: tachotest.DB(t)}.Marks(t.Context(), 7, 8, 9)
	tachotest.Must(t, err)
	var steps sync.WaitGroup
	for range 2 {
		steps.Go(func() {
			for kind, want := range map[string]string{"'usage'": "IN (7,8,9)", "'rebuild'": "IN (0)"} {
				if sql, err := marks([]string{kind}); err != nil || !strings.Contains(sql, want) {
					t.Errorf("the marks of %s are %s (%v), want those %s", kind, sql, err, want)
				}
			}
		})
	}
	steps.Wait()
}

func TestRowsThatAppearInAnEmptyTableDuringARefreshAreReplaced(t *testing.T) {
	db := tachotest.DB(t)
	// As a killed process's statement would, this writes the boot under another key once the refresh is under way.
	tachotest.Must(t, db.Exec(t.Context(), `CREATE MATERIALIZED VIEW stray TO stored_boots AS
		SELECT DISTINCT subject_id, 1 AS day, 1 AS row_version FROM stored_shared_ids AS s CROSS JOIN log_extents AS e`))
	const banner = "INFO 03-01 12:00:00 [api_server.py:1] vLLM API server version 0.11.0\n"
	ingesttest.Import(t, db, ingest.Options{}, tachotest.File(t, "a.log", banner+"a\n"), tachotest.File(t, "b.log", banner+"b\n"))
	tachotest.Expect(t, db, "SELECT count() FROM stored_boots FINAL WHERE day = 1 AND gone", "1")
	tachotest.Expect(t, db, "SELECT version FROM boots", "0.11.0", "0.11.0")
}

func TestCompactingDropsReplacedRowsOnceTheyAreMany(t *testing.T) {
	db := tachotest.DB(t)
	write := func(rows, version int) {
		tachotest.Must(t, db.Exec(t.Context(), "INSERT INTO stored_hosts (host_key, row_version) SELECT number, ? FROM numbers(?)", version, rows))
		tachotest.Must(t, derive.Refresher{DB: db}.Compact(t.Context()))
	}
	write(400_000, 1)
	write(15_000, 2)
	tachotest.Expect(t, db, "SELECT count() FROM stored_hosts", "415000")
	write(25_000, 3)
	tachotest.Expect(t, db, "SELECT count(), countIf(row_version = 3) FROM stored_hosts", "400000|25000")
}
