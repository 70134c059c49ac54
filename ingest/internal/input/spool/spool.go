// Package spool is a bounded queue of records on disk. A record is durable
// when Append returns, and stays until its segment is removed.
package spool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	segmentBytes  = 4 << 20
	segmentSuffix = ".spool"
)

var (
	// ErrFull means that the record would take the spool over its limit.
	ErrFull = errors.New("the spool is full")
	// ErrClosed means that Close has been called.
	ErrClosed = errors.New("the spool is closed")
)

// Spool is safe for concurrent use. One process at a time may use its folder.
type Spool struct {
	dir   string
	limit int64

	// writing is held across a write and its fsync, and guards the active segment.
	// Appends that arrive meanwhile gather in next, and share the next fsync.
	writing sync.Mutex
	active  *os.File
	written int64
	serial  int64

	mu     sync.Mutex
	next   *group
	sealed []Segment
	size   int64 // on disk, or on its way there
	closed bool
}

type group struct {
	frames []byte
	done   chan struct{}
	err    error
}

// Segment is a file of records that takes no more.
type Segment struct {
	path string
	size int64
}

// Open uses dir, keeping whatever it holds. limit is in bytes.
func Open(dir string, limit int64) (*Spool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &Spool{dir: dir, limit: limit}
	return s, errors.Join(syncFolder(filepath.Dir(dir)), s.Adopt(dir))
}

// Adopt takes over the records of a folder that no process is using.
func (s *Spool) Adopt(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != segmentSuffix {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		path := filepath.Join(s.dir, entry.Name())
		if err := os.Rename(filepath.Join(dir, entry.Name()), path); err != nil {
			return err
		}
		s.sealed = append(s.sealed, Segment{path, info.Size()})
		s.size += info.Size()
	}
	return syncFolder(s.dir)
}

// Append stores one record, the concatenation of parts.
func (s *Spool) Append(parts ...[]byte) error {
	size := int64(frameSize(parts))
	s.mu.Lock()
	if s.closed || s.size+size > s.limit {
		defer s.mu.Unlock()
		if s.closed {
			return ErrClosed
		}
		return ErrFull
	}
	s.size += size
	leader := s.next == nil
	if leader {
		s.next = &group{done: make(chan struct{})}
	}
	g := s.next
	g.frames = appendFrame(g.frames, parts)
	s.mu.Unlock()

	if leader {
		s.commit(g)
	}
	<-g.done
	return g.err
}

func (s *Spool) commit(g *group) {
	defer close(g.done)
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	s.next = nil
	s.mu.Unlock()

	if g.err = s.write(g.frames); g.err != nil {
		s.mu.Lock()
		s.size -= int64(len(g.frames))
		s.mu.Unlock()
	}
	// After a failed fsync a file's state is unknown, so it gets no more records.
	if g.err != nil || s.written >= segmentBytes {
		s.seal()
	}
}

func (s *Spool) write(frames []byte) error {
	if s.active == nil {
		if err := s.startSegment(); err != nil {
			return err
		}
	}
	_, err := s.active.Write(frames)
	if err == nil {
		err = s.active.Sync()
	}
	if err != nil {
		_ = s.active.Truncate(s.written) // if this fails too, readers skip the torn frame
		return err
	}
	s.written += int64(len(frames))
	return nil
}

func (s *Spool) startSegment() (err error) {
	s.serial = max(s.serial+1, time.Now().UnixNano())
	name := fmt.Sprintf("%020d-%d%s", s.serial, os.Getpid(), segmentSuffix)
	if s.active, err = os.OpenFile(filepath.Join(s.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	return syncFolder(s.dir)
}

// seal needs the writing lock.
func (s *Spool) seal() {
	if s.active == nil {
		return
	}
	s.active.Close() // every acknowledged byte is synced already
	if s.written == 0 {
		os.Remove(s.active.Name())
	} else {
		s.mu.Lock()
		s.sealed = append(s.sealed, Segment{s.active.Name(), s.written})
		s.mu.Unlock()
	}
	s.active, s.written = nil, 0
}

// Oldest returns the first segment, sealing the one being written if no other
// waits. It reports false if the spool is empty.
func (s *Spool) Oldest() (Segment, bool) {
	if s.Waiting() == 0 {
		s.writing.Lock()
		s.seal()
		s.writing.Unlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sealed) == 0 {
		return Segment{}, false
	}
	return s.sealed[0], true
}

// RemoveOldest drops the segment that Oldest gave, once its records are stored elsewhere.
func (s *Spool) RemoveOldest() error {
	s.mu.Lock()
	oldest := s.sealed[0]
	s.sealed = s.sealed[1:]
	s.size -= oldest.size
	s.mu.Unlock()
	return os.Remove(oldest.path)
}

// Waiting counts the sealed segments.
func (s *Spool) Waiting() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sealed)
}

// Size is the bytes held.
func (s *Spool) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// Close refuses further records. Those held can still be read and removed.
func (s *Spool) Close() {
	s.mu.Lock()
	s.closed = true
	pending := s.next
	s.mu.Unlock()
	if pending != nil {
		<-pending.done
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.seal()
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
