package agents

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tachograph/tacho/ingest/internal/wire"
)

func TestMessagesShareWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, stop := newQueue(), make(chan struct{})
		defer close(stop)
		written, writes := make(chan int, 1000), []int(nil)
		go func() {
			for group := range q.groups(t.Context(), stop) {
				written <- len(group)
				for _, w := range group {
					w.done <- result{}
				}
			}
		}()
		send := func(ctx context.Context, size int) {
			go func() { _, _ = q.await(ctx, new(wire.Message), size) }()
			synctest.Wait()
		}
		expect := func(when string, count, last int) {
			t.Helper()
			for synctest.Wait(); len(written) > 0; {
				writes = append(writes, <-written)
			}
			if len(writes) != count || writes[count-1] != last {
				t.Fatalf("%s: the writes had %v messages, want %d writes, the last of %d", when, writes, count, last)
			}
		}
		send(t.Context(), 1)
		expect("the first needs no company", 1, 1)
		gone, leave := context.WithCancel(t.Context())
		send(gone, 1)
		leave()
		for range 500 {
			send(t.Context(), plenty/20)
		}
		expect("the next wait", 1, 1)
		time.Sleep(gather)
		expect("and go together, without the one whose sender left", 2, 500)
		send(t.Context(), plenty)
		expect("a backlog does not wait", 3, 1)
	})
}

func TestWaitingIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		first, leave := context.WithCancel(t.Context())
		go func() { _, _ = q.await(first, new(wire.Message), maxWaiting) }()
		synctest.Wait()
		if _, err := q.await(t.Context(), new(wire.Message), 1); !errors.Is(err, errFull) {
			t.Errorf("a full queue gave %v", err)
		}
		leave()
		if synctest.Wait(); q.size != 0 {
			t.Errorf("%d bytes still count", q.size)
		}
	})
}
