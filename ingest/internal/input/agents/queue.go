package agents

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/tachograph/tacho/ingest/internal/wire"
)

const (
	// gather is the least time from one write to the next, because each insert makes a part that has to be merged.
	gather = 500 * time.Millisecond
	// rejoin is the least pause after a write. Senders that are behind send again as soon as they are answered, and
	// without it the first of them would have a write to itself while the others wait.
	rejoin = 100 * time.Millisecond
	// plenty is a message that needs no company, so that a sender with a backlog is not held up.
	plenty = 1 << 20
	// maxWaiting bounds the bytes of the messages that wait, beside those being written.
	maxWaiting = 64 << 20
)

var errFull = errors.New("too much is waiting")

// A waiter is a message whose sender waits for the result.
type waiter struct {
	message *wire.Message
	size    int
	done    chan result
}

type result struct {
	refused int64
	err     error
}

// A queue gathers the messages of many senders for one write.
type queue struct {
	mu      sync.Mutex
	waiting []*waiter
	size    int
	large   bool // a message of plenty has come
	arrived chan struct{}
}

func newQueue() *queue { return &queue{arrived: make(chan struct{}, 1)} }

// await returns when the message has been written. If ctx ends first, it may yet be.
func (q *queue) await(ctx context.Context, message *wire.Message, size int) (refused int64, err error) {
	w := &waiter{message, size, make(chan result, 1)}
	q.mu.Lock()
	if q.size > 0 && q.size+size > maxWaiting {
		q.mu.Unlock()
		return 0, errFull
	}
	q.waiting, q.size, q.large = append(q.waiting, w), q.size+size, q.large || size >= plenty
	q.mu.Unlock()
	select {
	case q.arrived <- struct{}{}:
	default:
	}

	select {
	case result := <-w.done:
		return result.refused, result.err
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if at := slices.Index(q.waiting, w); at >= 0 {
		q.waiting, q.size = slices.Delete(q.waiting, at, at+1), q.size-size
	}
	return 0, ctx.Err()
}

// groups yields all that waits, again and again, until stop is closed or ctx ends.
func (q *queue) groups(ctx context.Context, stop <-chan struct{}) iter.Seq[[]*waiter] {
	return func(yield func([]*waiter) bool) {
		for next := time.After(0); ; {
			select {
			case <-q.arrived:
			case <-next:
				next = nil
			case <-stop:
				return
			case <-ctx.Done():
				return
			}
			if group := q.take(next == nil); len(group) > 0 {
				began := time.Now()
				if !yield(group) {
					return
				}
				next = time.After(max(gather-time.Since(began), rejoin))
			}
		}
	}
}

func (q *queue) take(due bool) (group []*waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if due || q.large {
		group, q.waiting, q.size, q.large = q.waiting, nil, 0, false
	}
	return group
}
