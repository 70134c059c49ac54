package tail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tachograph/tacho/ingest/internal/source"
	"github.com/tachograph/tacho/internal/tachotest"
)

const testMaxWindow = 4 << 20

type place struct{ source, offset int64 }

// lineStore keeps lines by source and offset, and takes every file opened from
// its start for a new source. So, unlike the real store, it shows each reread.
type lineStore struct {
	pending, stored map[place]string
	names           map[int64]string
	refuses         string // the start of a line that fails every flush that holds it
	flushErr        error
	largestFeed     int
	duringFeed      func()
}

func (s *lineStore) Open(file File, _ time.Time, state []byte) (Reader, error) {
	r := &lineReader{store: s}
	if state == nil {
		r.source = int64(len(s.names))
		s.names[r.source] = file.Name
		return r, nil
	}
	_, err := fmt.Sscan(string(state), &r.source, &r.offset, &r.skipping, &r.whole)
	return r, err
}

func (s *lineStore) Flush(context.Context) error {
	defer clear(s.pending)
	for _, line := range s.pending {
		if s.refuses != "" && strings.HasPrefix(line, s.refuses) {
			return errors.New("no such table")
		}
	}
	if s.flushErr == nil {
		maps.Copy(s.stored, s.pending)
	}
	return s.flushErr
}

type lineReader struct {
	store *lineStore
	place
	skipping, whole bool
}

func (r *lineReader) Offset() int64 { return r.offset }
func (r *lineReader) Kind() string  { return "lines" }
func (r *lineReader) Whole() bool   { return r.whole }
func (r *lineReader) State() []byte {
	return fmt.Append(nil, r.source, r.offset, r.skipping, r.whole)
}

func (r *lineReader) Feed(_ context.Context, chunk source.Chunk) error {
	data, end := chunk.Data, chunk.End
	r.store.largestFeed = max(r.store.largestFeed, len(data))
	if r.store.duringFeed != nil {
		r.store.duringFeed()
	}
	if r.offset == 0 && bytes.HasPrefix(data, []byte("\x7fELF")) {
		return errors.New("binary")
	}
	r.whole = r.whole || r.offset == 0 && bytes.HasPrefix(data, []byte("{"))
	for len(data) > 0 {
		line, rest, finished := bytes.Cut(data, []byte("\n"))
		switch {
		case r.skipping:
			r.skipping = !finished
		case len(line) >= testMaxWindow:
			r.store.pending[r.place], r.skipping = "(too long)", true
		case finished || end == source.Final:
			r.store.pending[r.place] = string(line)
		case end == source.Idle:
			r.store.pending[r.place] = string(line)
			return nil
		default:
			return nil
		}
		r.offset += int64(len(data) - len(rest))
		data = rest
	}
	return nil
}

// rig steps a Tailer over real files with a clock of its own, so no test sleeps.
type rig struct {
	testing.TB
	*Tailer
	dir     string
	cfg     Config
	store   *lineStore
	clock   time.Time
	logged  bytes.Buffer
	written []string
}

func newRig(t testing.TB, paths ...string) *rig {
	r := &rig{TB: t, dir: t.TempDir(), clock: time.Now()}
	r.store = &lineStore{pending: map[place]string{}, stored: map[place]string{}, names: map[int64]string{}}
	r.cfg = Config{
		Checkpoint: filepath.Join(t.TempDir(), "checkpoint"),
		MaxWindow:  testMaxWindow,
		Log:        slog.New(slog.NewTextHandler(&r.logged, nil)),
	}
	for _, path := range paths {
		r.cfg.Paths = append(r.cfg.Paths, r.path(path))
	}
	r.restart()
	t.Cleanup(func() { r.closeAll() })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// restart drops the Tailer as a crash would, and starts another.
func (r *rig) restart() {
	if r.Tailer != nil {
		r.closeAll()
	}
	tailer, err := New(r.cfg, r.store)
	r.must(err)
	r.Tailer, tailer.now = tailer, func() time.Time { return r.clock }
	r.load()
	r.deliverTo("test")
}

// step lets time pass, then polls once and reports whether a backlog remains.
func (r *rig) step(d time.Duration) bool {
	r.Helper()
	r.clock = r.clock.Add(d)
	pause, err := r.poll(r.Context(), true)
	r.must(err)
	return pause == 0
}

// settle polls until every file has been read at rest.
func (r *rig) settle() {
	r.Helper()
	for range 3 {
		for behind := r.step(time.Second); behind; behind = r.step(0) {
			continue
		}
	}
}

func (r *rig) open(name string, flag int) *os.File {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	file, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o644)
	r.must(err)
	return file
}

// writer keeps a file open, as a server does.
func (r *rig) writer(name string) *os.File {
	file := r.open(name, os.O_APPEND)
	r.Cleanup(func() { file.Close() })
	return file
}

func (r *rig) append(name, text string) {
	file := r.open(name, os.O_APPEND)
	defer file.Close()
	_, err := file.WriteString(text)
	r.must(err)
}

// lines makes n lines that no other is like, and expects them.
func (r *rig) lines(n int) string {
	var text strings.Builder
	for range n {
		line := fmt.Sprintf("line %07d of the test, padded to a usual length", len(r.written))
		r.written = append(r.written, line)
		text.WriteString(line + "\n")
	}
	return text.String()
}

func (r *rig) write(file *os.File, n int) {
	_, err := file.WriteString(r.lines(n))
	r.must(err)
}

func (r *rig) rename(from, to string) { r.must(os.Rename(r.path(from), r.path(to))) }

func (r *rig) read(name string) []byte {
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	return data
}

func (r *rig) copyTruncate(from, to string) {
	r.must(os.WriteFile(r.path(to), r.read(from), 0o644))
	r.must(os.Truncate(r.path(from), 0))
}

func (r *rig) compress(name string) {
	r.must(os.WriteFile(r.path(name+".gz"), []byte(tachotest.Gzipped(string(r.read(name)))), 0o644))
	r.must(os.Remove(r.path(name)))
}

func (r *rig) got() []string { return slices.Sorted(maps.Values(r.store.stored)) }

func (r *rig) compare(got, want []string) {
	r.Helper()
	if slices.Sort(want); !slices.Equal(got, want) {
		r.Fatalf("%d lines stored, want %d (-want +got, cut short):\n%.1500s\nlog:\n%s",
			len(got), len(want), cmp.Diff(want[:min(len(want), 2000)], got[:min(len(got), 2000)]), &r.logged)
	}
}

// wantOnce checks that the lines made by lines, and these, were each read exactly once.
func (r *rig) wantOnce(others ...string) {
	r.Helper()
	r.settle()
	r.compare(r.got(), append(others, r.written...))
}

// wantAll allows rereading, but no loss and no broken line.
func (r *rig) wantAll() {
	r.Helper()
	r.settle()
	r.compare(slices.Compact(r.got()), r.written)
}

func (r *rig) status(name string) Status {
	r.Helper()
	for _, s := range r.Status() {
		if s.Path == r.path(name) {
			return s
		}
	}
	r.Fatalf("no status for %s in %+v", name, r.Status())
	return Status{}
}
