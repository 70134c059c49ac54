package tail

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/tachograph/tacho/ingest/internal/source"
)

const (
	// minPadding tells a run of NULs from the zero bytes of UTF-16 and UTF-32 text.
	minPadding = 4
	// maxPadding bounds the search for the end of NULs that are no hole.
	maxPadding = 256 << 20
	// skipBytes bounds the decompressing that one read does to reach its offset.
	skipBytes = 32 << 20
)

// padding measures the NULs at the start of a file. A writer without O_APPEND
// leaves them when its file is truncated under it.
func padding(handle *os.File) int64 {
	var first [minPadding]byte
	if n, _ := handle.ReadAt(first[:], 0); n < minPadding || first != [minPadding]byte{} {
		return 0
	}
	hole, err := handle.Seek(0, unix.SEEK_DATA)
	if err != nil {
		hole = 0
	}
	return hole + skipNULs(bufio.NewReaderSize(io.NewSectionReader(handle, hole, maxPadding), 64<<10))
}

// skipNULs leaves a read error for the next read to find.
func skipNULs(r *bufio.Reader) (skipped int64) {
	for {
		data, _ := r.Peek(r.Size())
		n, _ := r.Discard(len(data) - len(bytes.TrimLeft(data, "\x00")))
		skipped += int64(n)
		if n < r.Size() {
			return skipped
		}
	}
}

func wholeFile(handle *os.File, from int64) *io.SectionReader {
	return io.NewSectionReader(handle, from, math.MaxInt64-from)
}

// errSkipping asks for the same read again: it has come nearer to its offset.
var errSkipping = errors.New("still decompressing up to the offset")

// unpacked reads a compressed or UTF-16 file by offset. It keeps the head and the last
// window, so the tailer's reads only ever move the decompressor forward;
// any other read starts it again.
type unpacked struct {
	handle *os.File
	stamp  stamp

	packed *io.SectionReader
	closer io.Closer
	stream *bufio.Reader
	err    error // what ended stream
	head   []byte
	window []byte
	start  int64 // the offset of window
}

// rewind starts the decompressor, and reports false if the file needs none.
func (u *unpacked) rewind() (compressed bool, err error) {
	u.close()
	u.packed = wholeFile(u.handle, 0)
	content, compressed, err := source.Unpack(u.packed)
	if err != nil {
		return false, err
	}
	u.closer = content
	if !compressed {
		u.close()
		return false, nil
	}
	u.stream = bufio.NewReaderSize(content, 64<<10)
	if first, _ := u.stream.Peek(minPadding); bytes.Equal(first, make([]byte, minPadding)) {
		skipNULs(u.stream)
	}
	u.window, u.start, u.err = u.window[:0], 0, nil
	u.fill(proofBytes)
	u.head = bytes.Clone(u.window)
	return true, nil
}

func (u *unpacked) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) <= int64(len(u.head)) {
		return copy(p, u.head[offset:]), nil
	}
	if offset < u.start {
		if _, err := u.rewind(); err != nil {
			return 0, err
		}
	}
	if gap := offset - u.end(); gap > 0 {
		var skipped int
		if u.err == nil {
			skipped, u.err = u.stream.Discard(int(min(gap, skipBytes)))
		}
		u.start, u.window = u.end()+int64(skipped), u.window[:0]
		if u.err != nil {
			return 0, u.err
		} else if u.start < offset {
			return 0, errSkipping
		}
	}
	if offset+int64(len(p)) > u.end() && u.err == nil {
		u.window = u.window[:copy(u.window, u.window[offset-u.start:])]
		u.start = offset
		u.fill(len(p))
	}
	if n := copy(p, u.window[offset-u.start:]); n < len(p) {
		return n, u.err
	}
	return len(p), nil
}

func (u *unpacked) end() int64 { return u.start + int64(len(u.window)) }

// fill does not use io.ReadFull, which would hide a clean end behind the error of a cut archive.
func (u *unpacked) fill(size int) {
	u.window = slices.Grow(u.window, size-len(u.window))
	for len(u.window) < size && u.err == nil {
		var n int
		n, u.err = u.stream.Read(u.window[len(u.window):size])
		u.window = u.window[:len(u.window)+n]
	}
}

// position is how much of the compressed file has been read.
func (u *unpacked) position() int64 {
	position, _ := u.packed.Seek(0, io.SeekCurrent)
	return position
}

func (u *unpacked) close() {
	if u.closer != nil {
		u.closer.Close()
		u.closer = nil
	}
}

// contentOf gives f's content and the bytes on disk before it. It gives nil
// for a compressed file that must wait: it is still being written, or another
// holds the decompressor.
func (t *Tailer) contentOf(f *file) (content io.ReaderAt, skipped int64, err error) {
	if f.unpacked != nil && f.unpacked.stamp == f.stamp {
		return f.unpacked, 0, nil
	}
	t.stopUnpacking(f)
	if f.Compressed && (t.unpacking != nil || !f.quiet(t.now())) {
		return nil, 0, nil
	}
	if f.Compressed || f.Head.End < proofBytes {
		u := &unpacked{handle: f.handle, stamp: f.stamp}
		if f.Compressed, err = u.rewind(); err != nil {
			f.readTo, f.Settled = f.stamp, f.stamp
			return nil, 0, err
		}
		if f.Compressed && (t.unpacking != nil || !f.quiet(t.now())) {
			u.close()
			return nil, 0, nil
		} else if f.Compressed {
			f.unpacked, t.unpacking = u, f
			return u, 0, nil
		}
	}
	skipped = padding(f.handle)
	return wholeFile(f.handle, skipped), skipped, nil
}

func (t *Tailer) stopUnpacking(f *file) {
	if f.unpacked != nil {
		f.unpacked.close()
		f.unpacked, t.unpacking = nil, nil
	}
}
