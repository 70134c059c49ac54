package sql_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/backend"
	"github.com/tachograph/tacho/internal/backup"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/internal/tachotest"
	schema "github.com/tachograph/tacho/sql"
)

func TestMovingToAClusterAndBack(t *testing.T) {
	_, dsn := startCluster(t)
	single, clustered, back := tachotest.DB(t), openBackend(t, backend.Config{DSN: dsn, Schema: schema.Options{Cluster: "pair"}}), tachotest.DB(t)
	var records strings.Builder
	for n := range 100 {
		records.WriteString(tachotest.Start(tachotest.UUID(n), time.Now(), `"source": "moved"`))
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "usage.json"), []byte(records.String()), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "app.log"), []byte("one\ntwo\n"), 0o600))
	importInto(t, single, ingest.Options{}, dir)

	move := func(from, to *store.DB) {
		var file bytes.Buffer
		_, err := backup.Write(t.Context(), from, &file)
		must(t, err)
		_, err = backup.Restore(t.Context(), to, bytes.NewReader(file.Bytes()))
		must(t, err)
		must(t, ingest.RefreshEngines(t.Context(), to))
	}
	move(single, clustered)

	// A daemon that reads the same files again adds nothing.
	in, err := ingest.New(clustered, ingest.Options{DataDir: t.TempDir()})
	must(t, err)
	daemon, err := in.NewDaemon(ingest.DaemonOptions{Paths: []string{dir}})
	must(t, err)
	defer daemon.Close()
	stop := make(chan struct{})
	close(stop)
	must(t, daemon.Run(t.Context(), stop))
	tachotest.Expect(t, clustered, "SELECT count() FROM sources WHERE daemon IS NOT NULL", "2")

	move(clustered, back)
	for _, db := range []*store.DB{clustered, back} {
		tachotest.Expect(t, db, "SELECT count() FROM engines WHERE source = 'moved'", "100")
		tachotest.Expect(t, db, "SELECT message FROM logs ORDER BY offset", "one", "two")
	}
}
