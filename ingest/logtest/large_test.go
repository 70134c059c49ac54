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
