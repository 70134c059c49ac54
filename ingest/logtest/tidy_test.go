package logtest

import (
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/internal/tachotest/ingesttest"
)

func TestFactsThatWereDerivedAgainAreDeletedLater(t *testing.T) {
	t.Parallel()
	db, pieces := tachotest.DB(t), cutAt(script(up+stats+oom), 3)
	dir := writeFiles(t, map[string]string{"vllm.log": pieces[1]})
	ingesttest.Import(t, db, ingest.Options{}, dir)
	writeFile(t, filepath.Join(dir, "vllm.log.1"), pieces[0])
	ingesttest.Import(t, db, ingest.Options{}, dir)

	const derivations = "SELECT (SELECT uniqExact(source_id, derivation) FROM log_facts), (SELECT uniqExact(source_id, derivation) FROM log_extents)"
	boots := tachotest.Lines(t, db, "SELECT formatRow('TSV', *) FROM boots")
	sink := &clickhouse.Sink{Writer: clickhouse.Writer{DB: db, Log: slog.Default()}}
	tachotest.Must(t, sink.Tidy(t.Context(), time.Now().Add(-time.Hour)))
	tachotest.Expect(t, db, derivations, "3|3")
	tachotest.Must(t, sink.Tidy(t.Context(), time.Now()))
	tachotest.Expect(t, db, derivations, "2|2")
	tachotest.Expect(t, db, "SELECT formatRow('TSV', *) FROM boots", boots...)
	tachotest.Expect(t, db, "SELECT outcome, start_seen FROM boots", "crashed|true")
}
