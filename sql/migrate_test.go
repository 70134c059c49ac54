package sql_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/internal/tachotest/ingesttest"
	schema "github.com/tachograph/tacho/sql"
)

func TestMain(m *testing.M) { tachotest.Main(m) }

// bare opens a database on the test server with no migration.
func bare(t *testing.T, login store.Options, database string) (*store.DB, store.Options) {
	login.Database, login.Prepare = database, nil
	db, err := store.Open(login)
	tachotest.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db, login
}

func TestMigratingAtOnceAndTwice(t *testing.T) {
	db, login := bare(t, tachotest.DB(t).Options(), "racing")
	var racers sync.WaitGroup
	for range 3 {
		racers.Go(func() {
			if _, err := schema.Migrate(t.Context(), login, schema.Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	tachotest.Expect(t, db, "SELECT count() FROM engines", "0")

	const history = "SELECT count() FROM schema_versions"
	before := tachotest.Lines(t, db, history)
	_, err := schema.Migrate(t.Context(), login, schema.Options{})
	tachotest.Must(t, err)
	tachotest.Expect(t, db, history, before...)
	tachotest.Expect(t, db, "SELECT name FROM system.tables WHERE database = 'racing' AND engine LIKE '%MergeTree' AND engine_full NOT LIKE '%fsync_after_insert = 1%'")
}

func TestRetentionCountsFromWhenARowWasStored(t *testing.T) {
	db := tachotest.DB(t)
	_, login := bare(t, db.Options(), db.Name())
	retain := func(r schema.Retention) {
		_, err := schema.Migrate(t.Context(), login, schema.Options{Retention: r})
		tachotest.Must(t, err)
	}
	// The copy of shipped lines has a fixed life.
	const expiring = "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine_full LIKE '%TTL stored_at%' AND name != 'shipped_lines' ORDER BY name"
	retain(schema.Retention{Logs: time.Hour, Stats: time.Hour, GPUSamples: time.Hour})
	tachotest.Expect(t, db, expiring, "gpu_readings", "log_lines", "log_stats", "scrape_readings", "stored_samples", "stored_serving", "stored_stats", "stored_traffic", "stored_warnings")
	retain(schema.Retention{Stats: schema.Forever})
	tachotest.Expect(t, db, expiring, "gpu_readings", "log_lines", "stored_samples", "stored_warnings")

	ingesttest.Import(t, db, ingest.Options{}, tachotest.File(t, "old.log", "2020-01-01T00:00:00Z INFO 01-01 00:00:00 api_server.py:1] vLLM API server version 0.6.4\n"))
	const stored = "SELECT (SELECT count() FROM logs), (SELECT count() FROM boots)"
	tachotest.Must(t, db.Exec(t.Context(), "OPTIMIZE TABLE log_lines FINAL"))
	tachotest.Expect(t, db, stored, "1|1")

	tachotest.Must(t, db.Exec(t.Context(), "CREATE TABLE aged ENGINE = Memory AS SELECT * REPLACE (now() - 7200 AS stored_at) FROM log_lines"))
	tachotest.Must(t, db.Exec(t.Context(), "TRUNCATE TABLE log_lines"))
	tachotest.Must(t, db.Exec(t.Context(), "INSERT INTO log_lines SELECT * FROM aged"))
	tachotest.Must(t, db.Exec(t.Context(), "OPTIMIZE TABLE log_lines FINAL"))
	tachotest.Expect(t, db, stored, "0|1")
	tachotest.Expect(t, db, "SELECT name FROM system.tables WHERE database = currentDatabase() AND partition_key LIKE 'toMonday%' ORDER BY name",
		"gpu_readings", "log_lines", "log_stats", "scrape_readings")
}

// Replicated tables cannot run in the embedded server, so this goes only as far as ClickHouse's parser.
func TestReplicasGetReplicatedEngines(t *testing.T) {
	db := tachotest.DB(t)
	statements, err := schema.ReplicatedStatements()
	tachotest.Must(t, err)
	for _, statement := range statements {
		if strings.Contains(statement, "CREATE TABLE") && !strings.Contains(statement, "ENGINE = Replicated") {
			t.Errorf("not replicated: %s", statement)
		}
		tachotest.Must(t, db.Exec(t.Context(), "EXPLAIN AST "+statement))
	}
	const want = "ReplicatedReplacingMergeTree('/clickhouse/tacho/main/tacho/1/stored_engines', 'b:9000', row_version)"
	if !strings.Contains(fmt.Sprint(statements), want) {
		t.Errorf("no table uses %s", want)
	}
}

func TestADatabaseMayBeCalledLikeANameInTheViews(t *testing.T) {
	login := tachotest.DB(t).Options()
	for _, name := range []string{"s", "usage", "engines", "my-fleet"} {
		db, named := bare(t, login, name)
		_, err := schema.Migrate(t.Context(), named, schema.Options{})
		tachotest.Must(t, err)
		for _, view := range []string{"boots", "findings", "heartbeats", "runs"} {
			tachotest.Expect(t, db, "SELECT count() FROM "+view, "0")
		}
	}
}

type never struct{}

func (never) Postpone(func(_, _ context.Context) error) {}

func TestAnImportThatEndsBeforeTheViewsAreMadeLosesNothing(t *testing.T) {
	db, login := bare(t, tachotest.DB(t).Options(), "half_made")
	_, err := schema.Migrate(t.Context(), login, schema.Options{Later: never{}})
	tachotest.Must(t, err)
	in, err := ingest.New(db, ingest.Options{DataDir: t.TempDir()})
	tachotest.Must(t, err)
	summary, err := in.Import(t.Context(), tachotest.File(t, "vllm.log", failedBoot("early")))
	if err != nil || len(summary.Failed) != 1 {
		t.Fatalf("with no views, the import gave %v and %v", err, summary.Failed)
	}

	_, err = schema.Migrate(t.Context(), login, schema.Options{})
	tachotest.Must(t, err)
	tachotest.Must(t, derive.Refresher{DB: db}.CatchUp(t.Context()))
	tachotest.Expect(t, db, "SELECT model, cause FROM boots", "early|cuda_oom")
}
