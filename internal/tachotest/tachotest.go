// Package tachotest gives tests a real embedded ClickHouse, the real binary and the corpus.
package tachotest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/backend"
	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/store"
)

var (
	scratch   string // removed by Main
	databases atomic.Int64
	shared    *embedded.Server

	// keepServer holds the server open between tests, so that it starts once.
	keepServer = sync.OnceValue(func() (err error) {
		if shared, err = embedded.Open(context.Background(), embedded.Options{DataDir: DataDir(), Progress: os.Stderr}); err == nil {
			_, err = shared.Join(context.Background())
		}
		return err
	})

	buildBinary = sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, "tacho")
		build := exec.Command("go", "build", fmt.Sprint("-race=", Race), "-ldflags=-s -w", "-o", path, "./cmd/tacho")
		build.Dir = Root()
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		library, err := embedded.Library(context.Background(), "", os.Stderr)
		if err != nil {
			return "", err
		}
		// Beside the binary it is found whatever HOME a test sets.
		return path, os.Symlink(library, filepath.Join(scratch, filepath.Base(library)))
	})
)

// Main is the TestMain of every package that uses this one.
func Main(m *testing.M) {
	embedded.RunIfChild()
	var err error
	if scratch, err = os.MkdirTemp("", "tachotest-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if shared != nil {
		shared.Close()
	}
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

// DataDir is the data folder of the server behind Backend and DB. The binary
// can share it: pass it as --data-dir, and a DB's Name as --database.
func DataDir() string { return filepath.Join(scratch, "data") }

// Backend opens a new, migrated database on the server that the package's tests share.
func Backend(t testing.TB) *backend.Backend {
	t.Helper()
	if scratch == "" {
		t.Fatal("this package's TestMain must call tachotest.Main")
	}
	if err := keepServer(); err != nil {
		t.Fatal(err)
	}
	b, err := backend.Open(t.Context(), backend.Config{
		Embedded: embedded.Options{DataDir: DataDir()},
		Database: fmt.Sprintf("test_%d", databases.Add(1)),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	if err := b.DB.Ping(t.Context()); err != nil {
		t.Fatal(err)
	}
	// Hundreds of idle tables would slow the later tests.
	t.Cleanup(func() { _ = b.DB.Exec(context.Background(), "DROP DATABASE "+b.DB.Name()+" SYNC") })
	return b
}

// DB is Backend's writer.
func DB(t testing.TB) *store.DB {
	t.Helper()
	return Backend(t).DB
}

// Rows runs a query and returns every cell as text: NULL as "NULL", times as RFC 3339.
func Rows(t testing.TB, db *store.DB, query string) [][]string {
	t.Helper()
	rows, err := db.Query(t.Context(), query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer func() { _ = rows.Close() }()
	var table [][]string
	for rows.Next() {
		var targets []any
		for _, column := range rows.ColumnTypes() {
			targets = append(targets, reflect.New(column.ScanType()).Interface())
		}
		if err := rows.Scan(targets...); err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		var row []string
		for _, target := range targets {
			row = append(row, text(reflect.ValueOf(target)))
		}
		table = append(table, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return table
}

func text(value reflect.Value) string {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		if value.IsNil() {
			return "NULL"
		}
		value = value.Elem()
	}
	if moment, ok := value.Interface().(time.Time); ok {
		return moment.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value.Interface())
}

// Root is the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Corpus returns the path of a file or folder among the real files in
// $TACHO_CORPUS. Outside CI the test is skipped when they are absent.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("TACHO_CORPUS")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared", "corpus")
	}
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("the corpus is missing: %v", err)
		}
		t.Skip("no corpus: set TACHO_CORPUS")
	}
	return filepath.Join(dir, name)
}

// Binary builds tacho once and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
