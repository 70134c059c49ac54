package files

import (
	"context"
	"io"
	"time"

	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/source"
)

// quietAfter is how long what a pipe has sent waits for more before it is stored.
const quietAfter = time.Second

// pipe reads ahead, so that it can say when its writer has stalled.
type pipe struct {
	ctx     context.Context
	reads   chan read
	pending read
	// quiet fires a while after the first bytes that a full window has not taken along.
	quiet <-chan time.Time
}

type read struct {
	data []byte
	err  error
}

// newPipe reads r until its end or that of ctx.
func newPipe(ctx context.Context, r io.Reader) *pipe {
	p := &pipe{ctx: ctx, reads: make(chan read, 8)}
	go func() {
		text, _, err := source.Unpack(r)
		if err == nil {
			defer text.Close()
		}
		for last := false; !last; {
			next := read{err: err}
			if err == nil {
				data := make([]byte, 64<<10)
				n, err := text.Read(data)
				next = read{data[:n], err}
			}
			select {
			case p.reads <- next:
				last = next.err != nil
			case <-ctx.Done():
				return
			}
		}
	}()
	return p
}

func (p *pipe) Read(buffer []byte) (int, error) {
	if len(p.pending.data) == 0 && p.pending.err == nil {
		select {
		case p.pending = <-p.reads:
		case <-p.quiet:
			p.quiet = nil
			return 0, pipeline.ErrQuiet
		case <-p.ctx.Done():
			return 0, p.ctx.Err()
		}
	}
	n := copy(buffer, p.pending.data)
	if p.pending.data = p.pending.data[n:]; n == 0 {
		return 0, p.pending.err
	}
	if p.quiet == nil || n == len(buffer) {
		p.quiet = time.After(quietAfter)
	}
	return n, nil
}
