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
	"github.com/tachograph/tacho/internal/tachotest/ingesttest"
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
	tachotest.Must(t, os.WriteFile(filepath.Join(dir, "usage.json"), []byte(records.String()), 0o600))
	tachotest.Must(t, os.WriteFile(filepath.Join(dir, "app.log"), []byte("one\ntwo\n"), 0o600))
	ingesttest.Import(t, single, ingest.Options{}, dir)

	move := func(from, to *store.DB) {
		var file bytes.Buffer
		_, err := backup.Write(t.Context(), from, &file)
		tachotest.Must(t, err)
		_, err = backup.Restore(t.Context(), to, bytes.NewReader(file.Bytes()))
		tachotest.Must(t, err)
		tachotest.Must(t, ingest.RefreshEngines(t.Context(), to))
	}
	move(single, clustered)

	// A daemon that reads the same files again adds nothing.
	in, err := ingest.New(clustered, ingest.Options{DataDir: t.TempDir()})
	tachotest.Must(t, err)
	daemon, err := in.NewDaemon(ingest.DaemonOptions{Paths: []string{dir}})
	tachotest.Must(t, err)
	defer daemon.Close()
	stop := make(chan struct{})
	close(stop)
	tachotest.Must(t, daemon.Run(t.Context(), stop))
	tachotest.Expect(t, clustered, "SELECT count() FROM sources WHERE daemon IS NOT NULL", "2")

	move(clustered, back)
	for _, db := range []*store.DB{clustered, back} {
		tachotest.Expect(t, db, "SELECT count() FROM engines WHERE source = 'moved'", "100")
		tachotest.Expect(t, db, "SELECT message FROM logs ORDER BY offset", "one", "two")
	}
}
