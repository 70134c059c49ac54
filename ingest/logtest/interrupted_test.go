package logtest

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/internal/tachotest/ingesttest"
)

type cancelling struct{ cancel func() }

func (c cancelling) Read([]byte) (int, error) {
	c.cancel()
	return 0, io.EOF
}

func TestALogOfManyBatchesIsWholeAfterAnInterruptedImport(t *testing.T) {
	t.Parallel()
	life := script(starting+ready) + strings.Repeat("an answer "+strings.Repeat("x", 1000)+"\n", 1999) + script(oom)
	log := strings.Repeat(life, 40)
	const query = "SELECT count(), countIf(outcome = 'crashed'), (SELECT (uniqExact(boot_id), countIf(message LIKE 'an answer%')) FROM logs)::String FROM boots"
	for _, interrupted := range []bool{false, true} {
		db := tachotest.DB(t)
		if interrupted {
			ctx, cancel := context.WithCancel(t.Context())
			in, err := ingest.New(db, ingest.Options{DataDir: t.TempDir(), Stdin: io.MultiReader(strings.NewReader(log[:len(log)*4/5]), cancelling{cancel})})
			tachotest.Must(t, err)
			if _, err := in.Import(ctx, "-"); err == nil {
				t.Fatal("the import was not interrupted")
			}
		}
		ingesttest.Import(t, db, ingest.Options{Stdin: strings.NewReader(log)}, "-")
		tachotest.Expect(t, db, query, "40|40|(40,79960)")
	}
}

func TestAWriteThatWasCutBetweenItsLastInsertsIsMended(t *testing.T) {
	for _, table := range []string{"source_copies", "stream_pieces"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			db, log := tachotest.DB(t), cutAt(script(up+stats+stats+stats+oom), 3, 5)
			importUpTo := func(n int) {
				ingesttest.Import(t, db, ingest.Options{Stdin: strings.NewReader(strings.Join(log[:n], ""))}, "-")
			}
			importUpTo(1)
			tachotest.Must(t, db.Exec(t.Context(), "CREATE TABLE before CLONE AS "+table))
			importUpTo(2)
			tachotest.Must(t, db.Exec(t.Context(), "EXCHANGE TABLES before AND "+table))
			importUpTo(3)
			tachotest.Expect(t, db, "SELECT outcome, (SELECT count() FROM engine_stats), count() FROM boots JOIN logs USING boot_id GROUP BY outcome", "crashed|3|7")
		})
	}
}
