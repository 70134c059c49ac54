// Package ingesttest imports files in the test's own process. It is apart from tachotest, which package ingest's own
// tests use.
package ingesttest

import (
	"cmp"
	"errors"
	"testing"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/internal/tachotest"
)

// Import reads paths into db, and ends the test if any of them fails.
func Import(t testing.TB, db *store.DB, options ingest.Options, paths ...string) {
	t.Helper()
	options.DataDir = cmp.Or(options.DataDir, t.TempDir())
	in, err := ingest.New(db, options)
	tachotest.Must(t, err)
	summary, err := in.Import(t.Context(), paths...)
	tachotest.Must(t, errors.Join(err, errors.Join(summary.Failed...)))
}
