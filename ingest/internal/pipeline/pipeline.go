// Package pipeline is the one way in. It takes chunks of any piece from any input, tells their kind
// from their content, parses them into batches, and hands each batch to a sink.
package pipeline

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/redact"
	"github.com/tachograph/tacho/ingest/internal/source"
)

// Limits on input. A record beyond one is rejected.
const (
	MaxLine    = 8 << 20
	MaxNesting = 64

	// MaxWindow is the most data that Feed needs at once to make progress.
	MaxWindow = MaxLine + 1<<20
)

const windowSize = 1 << 20

// ErrQuiet is how a reader given to Read says that it has stalled, and may go on later.
var ErrQuiet = errors.New("the pipe has gone quiet")

// A Sink takes batches, one at a time for each Pipeline.
type Sink interface {
	// Write returns nil once the whole batch is durable. A chunk that is MidLine may wait
	// for the next, whose Write then answers for both. The batch is valid only during the call.
	Write(context.Context, *Batch) error
}

// SinkFunc makes a Sink of a function.
type SinkFunc func(context.Context, *Batch) error

// Write implements Sink.
func (f SinkFunc) Write(ctx context.Context, batch *Batch) error { return f(ctx, batch) }

// Config is what the pipelines of a process share.
type Config struct {
	Logs logs.Options
	// Numbered records the line of each usage record, which is slower.
	Numbered bool
	// Rejects, if set, limits how many are kept.
	Rejects *rate.Limiter
	// Forwarded makes the batches small, and each complete in itself, for a sink that sends them elsewhere.
	Forwarded bool
	// Gathering makes them large, for what many senders send at once: each write costs a dozen statements, whatever its size.
	Gathering bool
}

// A Pipeline fills one batch while its sink writes the other. It is not safe for concurrent use.
//
// The rule for writing: when a batch is full, and when its input asks with Flush, as it does before it moves a checkpoint.
type Pipeline struct {
	config       *Config
	sink         Sink
	masks        redact.Patterns
	batch, spare *Batch
	writing      chan error // while spare is being written
	err          error
	window       []byte
}

// New makes a Pipeline for one input.
func New(config *Config, sink Sink) *Pipeline {
	p := &Pipeline{config: config, sink: sink, batch: new(Batch), spare: new(Batch)}
	if config.Logs.Rules != nil {
		p.masks = config.Logs.Rules.Masks
	}
	p.batch.Usage.Parser.Masks, p.spare.Usage.Parser.Masks = p.masks, p.masks
	return p
}

// Err is the failure of a write since the last Flush. Nothing more is written until then, because it would follow a gap.
func (p *Pipeline) Err() error { return p.err }

// Flush returns nil once all that was fed is durable. After an error, each Reader
// that was fed since the last Flush must be opened again from an earlier state.
func (p *Pipeline) Flush(ctx context.Context) error {
	if p.await(); p.err == nil && !p.batch.empty() {
		p.err = p.sink.Write(ctx, p.batch)
	}
	err := p.err
	p.batch.reset(err == nil && !p.config.Forwarded)
	p.err = nil
	return err
}

func (p *Pipeline) full() bool {
	switch size := p.batch.size(); {
	case p.config.Forwarded:
		return size >= fullForwardedBatch
	case p.config.Gathering:
		return size >= fullGatheredBatch
	default:
		return size >= fullBatch
	}
}

// writeIfFull starts to write the batch, and goes on with the other.
func (p *Pipeline) writeIfFull(ctx context.Context) {
	if !p.full() {
		return
	}
	if !p.config.Forwarded {
		p.batch.Usage.Sorted() // here, since the sink is the slower of the two
	}
	if p.await(); p.err != nil {
		p.batch.reset(false)
		return
	}
	full, done := p.batch, make(chan error, 1)
	if !p.config.Forwarded {
		p.spare.Usage.Follow(&full.Usage)
	}
	p.batch, p.spare, p.writing = p.spare, full, done
	go func() { done <- p.sink.Write(ctx, full) }()
}

func (p *Pipeline) await() {
	if p.writing != nil {
		p.err, p.writing = <-p.writing, nil
		p.spare.reset(p.err == nil && !p.config.Forwarded)
	}
}

// Read feeds a whole piece, whose text is already unpacked, and stops early if a write fails. What came before an error is kept.
func (p *Pipeline) Read(ctx context.Context, piece source.Piece, text io.Reader) (*Reader, error) {
	r := p.newReader(piece)
	p.window = p.window[:0]
	for p.err == nil && ctx.Err() == nil {
		end, readErr := p.fill(text)
		before := r.Offset()
		if err := r.Feed(ctx, source.Chunk{Data: p.window, End: end}); err != nil || end == source.Final {
			r.unread = len(p.window) - int(r.Offset()-before)
			return r, errors.Join(readErr, err)
		}
		p.window = p.window[:copy(p.window, p.window[r.Offset()-before:])]
		if end == source.Idle {
			p.err = p.Flush(ctx)
		}
	}
	return r, nil
}

// fill reads until the window is full, the text ends or a pipe stalls.
func (p *Pipeline) fill(text io.Reader) (source.End, error) {
	for limit := min(max(windowSize, 2*len(p.window)), MaxWindow); len(p.window) < limit; {
		if len(p.window) == cap(p.window) {
			p.window = slices.Grow(p.window, max(len(p.window), 4<<10))
		}
		n, err := text.Read(p.window[len(p.window):min(cap(p.window), limit)])
		switch p.window = p.window[:len(p.window)+n]; {
		case errors.Is(err, ErrQuiet):
			return source.Idle, nil
		case errors.Is(err, io.EOF):
			return source.Final, nil
		case err != nil:
			return source.Final, Damaged(err)
		}
	}
	return source.More, nil
}

// NewRejectLimiter keeps junk from filling the disk.
func NewRejectLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Every(24*time.Hour/maxRejectsPerDay), maxRejectsPerDay)
}
