package spool

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string, limit int64) *Spool {
	s, err := Open(dir, limit)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func drain(t *testing.T, s *Spool) (all []string) {
	for segment, ok := s.Oldest(); ok; segment, ok = s.Oldest() {
		records, damaged, err := segment.Read()
		must(t, err)
		if damaged > 0 {
			t.Errorf("%d damaged bytes", damaged)
		}
		for _, record := range records {
			all = append(all, string(record))
		}
		must(t, s.RemoveOldest())
	}
	return all
}

func TestConcurrentAppendsAreEachReadOnce(t *testing.T) {
	s := open(t, t.TempDir(), 1<<30)
	var want, got []string
	var writers sync.WaitGroup
	for i := range 2000 {
		want = append(want, fmt.Sprint("record ", i))
		writers.Go(func() {
			if err := s.Append([]byte("record "), fmt.Append(nil, i)); err != nil {
				t.Error(err)
			}
		})
		if i%500 == 0 {
			got = append(got, drain(t, s)...)
		}
	}
	writers.Wait()
	got = append(got, drain(t, s)...)
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) || s.Size() != 0 {
		t.Errorf("read %d of %d records, %d bytes left", len(got), len(want), s.Size())
	}
}

func TestRecordsOutliveTheProcess(t *testing.T) {
	own, other := t.TempDir(), t.TempDir()
	must(t, open(t, own, 1000).Append([]byte("a")))
	must(t, open(t, other, 1000).Append([]byte("b")))
	s := open(t, own, 1000)
	must(t, s.Adopt(other))
	must(t, s.Append([]byte("c")))
	if got := drain(t, s); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %q", got)
	}
}

func TestLimit(t *testing.T) {
	dir, record := t.TempDir(), make([]byte, 600)
	must(t, open(t, dir, 1000).Append(record))
	s := open(t, dir, 1000)
	if err := s.Append(record); !errors.Is(err, ErrFull) {
		t.Fatalf("got %v, want ErrFull", err)
	}
	drain(t, s)
	must(t, s.Append(record))
}

func TestFullDiskRefusesAndRecovers(t *testing.T) {
	s := open(t, t.TempDir(), 1000)
	must(t, s.Append([]byte("before")))
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	must(t, err)
	defer full.Close()
	must(t, unix.Dup2(int(full.Fd()), int(s.active.Fd())))
	if err := s.Append([]byte("refused")); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v, want ENOSPC", err)
	}
	must(t, s.Append([]byte("after")))
	if got := drain(t, s); !slices.Equal(got, []string{"before", "after"}) || s.Size() != 0 {
		t.Errorf("got %q, %d bytes left", got, s.Size())
	}
}

func TestCutAndDamagedSegments(t *testing.T) {
	var data []byte
	for _, record := range []string{"one", "two", "six"} {
		data = appendFrame(data, [][]byte{[]byte(record)})
	}
	frame := len(data) / 3
	for i := range data {
		if records, damaged := splitFrames(data[:i]); len(records) != i/frame || damaged != 0 {
			t.Errorf("cut at %d: %q, %d damaged", i, records, damaged)
		}
		flipped := bytes.Clone(data)
		flipped[i] ^= 0x40
		if records, damaged := splitFrames(flipped); len(records) != 2 || damaged != frame {
			t.Errorf("byte %d flipped: %q, %d damaged", i, records, damaged)
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte("record"), []byte(marker+"\xff\xff\xff\xff"))
	f.Add([]byte(marker), appendFrame(nil, nil))
	f.Fuzz(func(t *testing.T, record, junk []byte) {
		records, damaged := splitFrames(append(appendFrame(nil, [][]byte{record}), junk...))
		if len(records) == 0 || !bytes.Equal(records[0], record) || damaged > len(junk) {
			t.Errorf("got %q and %d damaged bytes", records, damaged)
		}
	})
}

func BenchmarkAppendFrom200Writers(b *testing.B) {
	s, record := open(b, b.TempDir(), 1<<40), make([]byte, 100)
	var writers sync.WaitGroup
	for range 200 {
		writers.Go(func() {
			for range b.N/200 + 1 {
				if err := s.Append(record); err != nil {
					b.Error(err)
				}
			}
		})
	}
	writers.Wait()
}
