package ingest

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/tachograph/tacho/ingest/internal/stream"
)

// quietAfter is how long a pipe may stall before what it has sent is stored.
const quietAfter = time.Second

var errQuiet = errors.New("the pipe has gone quiet")

// replay is the decompressed content of a source, which a log may need to
// read twice. A file is opened again. A pipe is copied to an unnamed temporary file.
type replay struct {
	ctx      context.Context
	progress func(position int64)
	content  io.ReadCloser

	file     *os.File // nil for a pipe
	start    int64
	position int64

	chunks   chan chunk // from the pipe, read ahead so that a stall can be noticed
	stop     chan struct{}
	pending  chunk
	dirty    bool // bytes have come since the last errQuiet
	copied   *os.File
	backlog  io.Reader // the part of copied that a rewind has yet to give out again
	noRewind bool
	piped    atomic.Int64
}

type chunk struct {
	data []byte
	err  error
}

func newReplay(ctx context.Context, r io.Reader, progress func(int64)) *replay {
	p := &replay{ctx: ctx, progress: progress, stop: make(chan struct{})}
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			p.file = file
			p.start, _ = file.Seek(0, io.SeekCurrent)
			return p
		}
	}
	p.chunks = make(chan chunk, 8)
	go p.readPipe(r)
	return p
}

func (p *replay) readPipe(r io.Reader) {
	content, _, err := stream.Decompress(r)
	if err == nil {
		defer func() { _ = content.Close() }()
	}
	for {
		next := chunk{err: err}
		if err == nil {
			data := make([]byte, 64<<10)
			n, err := content.Read(data)
			next = chunk{data[:n], err}
			p.piped.Add(int64(n))
		}
		select {
		case p.chunks <- next:
		case <-p.stop:
			return
		}
		if next.err != nil {
			return
		}
	}
}

// Read gives the decompressor the file's own bytes, and counts them.
func (p *replay) Read(buffer []byte) (int, error) {
	n, err := p.file.ReadAt(buffer, p.start+p.position)
	p.position += int64(n)
	return n, err
}

// fill reads until buffer is full, the content ends (io.EOF), or a pipe stalls (errQuiet).
func (p *replay) fill(buffer []byte) (filled int, err error) {
	if p.file != nil && p.content == nil {
		if p.content, _, err = stream.Decompress(p); err != nil {
			return 0, err
		}
	}
	var quiet <-chan time.Time
	for filled < len(buffer) && err == nil {
		var n int
		if p.file != nil {
			n, err = p.content.Read(buffer[filled:])
		} else {
			if p.dirty && quiet == nil {
				quiet = time.After(quietAfter)
			}
			n, err = p.fromPipe(buffer[filled:], quiet)
		}
		filled += n
	}
	p.progress(p.position + p.piped.Load())
	return filled, err
}

func (p *replay) fromPipe(buffer []byte, quiet <-chan time.Time) (int, error) {
	if p.backlog != nil {
		n, err := p.backlog.Read(buffer)
		if errors.Is(err, io.EOF) {
			p.backlog, err = nil, nil
		}
		p.dirty = true
		return n, err
	}
	if len(p.pending.data) == 0 && p.pending.err == nil {
		select {
		case p.pending = <-p.chunks:
		case <-quiet:
			p.dirty = false
			return 0, errQuiet
		case <-p.ctx.Done():
			return 0, p.ctx.Err()
		}
	}
	n := copy(buffer, p.pending.data)
	if p.pending.data = p.pending.data[n:]; n == 0 {
		return 0, p.pending.err
	}
	p.dirty = true
	return n, p.keep(buffer[:n])
}

func (p *replay) keep(data []byte) (err error) {
	if p.noRewind {
		return nil
	}
	if p.copied == nil {
		if p.copied, err = os.CreateTemp("", "tacho-pipe-"); err != nil {
			return err
		}
		_ = os.Remove(p.copied.Name())
	}
	_, err = p.copied.Write(data)
	return err
}

// forget says that there will be no rewind.
func (p *replay) forget() { p.noRewind = true }

func (p *replay) rewind() error {
	if p.file != nil {
		err := p.content.Close()
		p.content, p.position = nil, 0
		return err
	}
	length, err := p.copied.Seek(0, io.SeekCurrent)
	p.backlog = io.NewSectionReader(p.copied, 0, length)
	return err
}

func (p *replay) close() {
	close(p.stop)
	if p.content != nil {
		_ = p.content.Close()
	}
	if p.copied != nil {
		_ = p.copied.Close()
	}
}
