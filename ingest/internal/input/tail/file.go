package tail

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// quietAfter is how long a file must rest before its unfinished last line is offered.
	quietAfter = 500 * time.Millisecond
	// A file that left its path is held this long after its last write.
	holdDeleted = 5 * time.Second
	holdMoved   = 5 * time.Minute
	// retryAfter spaces the attempts on a file that failed.
	retryAfter = 5 * time.Second
)

// fileID finds a file again between two scans. Only its content proves that it is the same.
type fileID struct {
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

// stamp changes whenever a file does.
type stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
	Changed  int64 `json:"changed"`
}

// unread is no file's stamp.
var unread stamp

type stat struct {
	id      fileID
	stamp   stamp
	regular bool
	folder  bool
	deleted bool
}

func statPath(path string) (stat, error) {
	var raw unix.Stat_t
	err := unix.Stat(path, &raw)
	for errors.Is(err, unix.EINTR) {
		err = unix.Stat(path, &raw)
	}
	return newStat(&raw), err
}

func statOpen(handle *os.File) (stat, error) {
	var raw unix.Stat_t
	err := unix.Fstat(int(handle.Fd()), &raw)
	return newStat(&raw), err
}

func newStat(raw *unix.Stat_t) stat {
	return stat{
		id:      fileID{uint64(raw.Dev), raw.Ino}, //nolint:unconvert // Dev is narrower on macOS
		stamp:   stamp{raw.Size, raw.Mtim.Nano(), raw.Ctim.Nano()},
		regular: raw.Mode&unix.S_IFMT == unix.S_IFREG,
		folder:  raw.Mode&unix.S_IFMT == unix.S_IFDIR,
		deleted: raw.Nlink == 0,
	}
}

// file is one followed file.
type file struct {
	cursor

	// What the last scan saw.
	name      string // the followed path it stands for: Path, or the file it is a rotation of
	stamp     stamp
	scan      uint64
	foundAt   time.Time
	changedAt time.Time
	unlisted  bool // no pattern leads to it any more; only the handle does
	deleted   bool

	handle   *os.File
	unpacked *unpacked
	reader   Reader
	want     int   // window size, when the Reader asked for more than the usual
	readTo   stamp // the stamp at which it was last read to its end
	progress int64 // bytes of the file on disk that were fed
	durable  int64 // progress at the last flush

	err      error
	unstored error // why it could not be flushed by itself
	apart    apart
	retryAt  time.Time
}

func (f *file) quiet(now time.Time) bool { return now.Sub(f.changedAt) >= quietAfter }

func (f *file) expired(now time.Time) bool {
	if f.deleted {
		return now.Sub(f.changedAt) >= holdDeleted
	}
	return f.unlisted && now.Sub(f.changedAt) >= holdMoved
}

func (f *file) drained() bool { return f.readTo == f.stamp }

// due reports whether the file needs a turn: after each change, once more when
// it has come to rest, and a last time when it is given up.
func (f *file) due(now time.Time) bool {
	switch {
	case now.Before(f.retryAt):
		return false
	case !f.drained() || f.expired(now):
		return true
	default:
		return f.Settled != f.stamp && f.quiet(now)
	}
}

// backlog orders the files. An archive is never fresh, and its size says little of its cost.
func (f *file) backlog() int64 {
	if f.Compressed {
		return math.MaxInt64
	}
	return max(f.stamp.Size-f.progress, 0)
}

func (f *file) observe(st stat, now time.Time) {
	renamed := st.stamp.Size == f.stamp.Size && st.stamp.Modified == f.stamp.Modified
	if renamed && f.Compressed && f.drained() {
		// Checking its content would mean decompressing all of it, at every rotation.
		f.stamp, f.readTo, f.Settled = st.stamp, st.stamp, st.stamp
	} else if st.stamp != f.stamp {
		f.stamp, f.changedAt = st.stamp, now
	}
	f.deleted = st.deleted
}

// errMoved means that the path led to another file by the time it was opened.
var errMoved = errors.New("replaced while it was being opened")

// openFile gives f a handle, closing the stalest one if all are taken.
func (t *Tailer) openFile(f *file) error {
	if f.handle != nil {
		return nil
	}
	if len(t.open) >= t.cfg.MaxOpen && !t.closeStalest() {
		return fmt.Errorf("all %d file handles are held by deleted files that are still being read", t.cfg.MaxOpen)
	}
	handle, err := openForReading(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return errMoved
	} else if err != nil {
		return err
	}
	if st, err := statOpen(handle); err != nil || st.id != f.ID || !st.regular {
		handle.Close()
		return errMoved
	}
	f.handle = handle
	t.open[f] = struct{}{}
	return nil
}

// openForReading does not block, even if a FIFO has taken the file's place.
func openForReading(path string) (*os.File, error) {
	handle, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil || !privileged() {
		return handle, err
	}
	if err := checkLinks(path, handle); err != nil {
		handle.Close()
		return nil, err
	}
	return handle, nil
}

func (t *Tailer) closeStalest() bool {
	var stalest *file
	for f := range t.open {
		irreplaceable := f.unlisted && !f.drained()
		if !irreplaceable && f != t.unpacking && (stalest == nil || f.changedAt.Before(stalest.changedAt)) {
			stalest = f
		}
	}
	if stalest != nil {
		t.closeFile(stalest)
	}
	return stalest != nil
}

func (t *Tailer) closeFile(f *file) {
	t.stopUnpacking(f)
	if f.handle != nil {
		f.handle.Close()
		delete(t.open, f)
	}
	f.handle, f.reader = nil, nil
}

func (t *Tailer) closeAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for f := range t.open {
		t.closeFile(f)
	}
}

// fail reports a file's error once and sets the file aside for a while.
func (t *Tailer) fail(f *file, err error) {
	if errors.Is(err, errMoved) {
		return // the next scan finds where it went
	}
	if f.err == nil || f.err.Error() != err.Error() {
		t.cfg.Log.Warn("cannot read a file; the others go on", "path", f.Path, "error", err)
	}
	f.err, f.retryAt = err, t.now().Add(retryAfter)
	t.closeFile(f)
}
