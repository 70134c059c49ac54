package tachotest

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tachograph/tacho/internal/store"
)

// File writes content to a new temporary folder, under a name that may have folders of its own.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Gzipped is text as a .gz file holds it.
func Gzipped(text string) string {
	var packed strings.Builder
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a Builder cannot fail
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

// UUID makes a well-formed UUID from a number. They spread over change marks and shards.
func UUID(n int) string { return fmt.Sprintf("%02x%06x-0000-4000-8000-000000000000", n%256, n) }

// Start is a start record laid out as vLLM writes it. Fields is more JSON members, or "".
func Start(uuid string, at time.Time, fields string) string {
	if fields != "" {
		fields = ", " + fields
	}
	architecture := `"model_architecture": "LlamaForCausalLM", `
	if strings.Contains(fields, "model_architecture") {
		architecture = ""
	}
	return fmt.Sprintf(`{"uuid": %q, %s"log_time": %d%s}`+"\n", uuid, architecture, at.UnixNano(), fields)
}

// Heartbeat is a heartbeat laid out as vLLM writes it.
func Heartbeat(uuid string, at time.Time) string {
	return fmt.Sprintf(`{"uuid": %q, "log_time": %d}`+"\n", uuid, at.UnixNano())
}

// Expect checks a query's rows, each written as its cells joined by "|".
func Expect(t testing.TB, db *store.DB, query string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, Lines(t, db, query)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

// Lines is Rows with the cells of each joined by "|".
func Lines(t testing.TB, db *store.DB, query string) []string {
	t.Helper()
	var lines []string
	for _, row := range Rows(t, db, query) {
		lines = append(lines, strings.Join(row, "|"))
	}
	return lines
}

// Golden compares text with a file, or rewrites the file when TACHO_UPDATE is set.
func Golden(t testing.TB, path, text string) {
	t.Helper()
	if os.Getenv("TACHO_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), text); diff != "" {
		t.Errorf("%s is out of date; if the change is meant, run the test with TACHO_UPDATE=1 (-file +now):\n%s", path, diff)
	}
}
