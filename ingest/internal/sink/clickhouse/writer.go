package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/internal/store"
)

const (
	// attemptLimit ends an insert to a server that has stopped answering.
	attemptLimit = 2 * time.Minute
	// lastingAfter is how long an error that is not known to pass is tried again.
	lastingAfter = time.Second

	warnEvery = 30 * time.Second
)

// Stats is what a Writer has done since it was made.
type Stats struct {
	Counts      pipeline.Counts
	Batches     int64
	InsertTime  time.Duration
	Retries     int64
	SetAside    int64 // rows that ClickHouse refused for good
	LastSuccess time.Time
	LastError   error // nil after a success
}

// Writer talks to ClickHouse and rides out its faults. It is safe for concurrent use.
type Writer struct {
	DB *store.DB
	// AsideDir receives the rows that ClickHouse will never accept.
	AsideDir string
	// Patience is how long a failure that may pass is retried. Zero is until the context ends.
	Patience time.Duration
	Log      *slog.Logger

	mu        sync.Mutex
	stats     Stats
	lastWarn  time.Time
	firstSeen map[proto.Error]time.Time
}

// insert writes blocks at once, and returns when their rows are on disk, in ClickHouse or in AsideDir.
func (w *Writer) insert(ctx context.Context, blocks ...store.Block) error {
	var group errgroup.Group
	for _, block := range blocks {
		if block.Rows() > 0 {
			group.Go(func() error {
				err := w.Retry(ctx, func(ctx context.Context) error { return w.DB.Insert(ctx, block) })
				if isRefusal(err) {
					return w.salvage(ctx, block, err)
				}
				return err
			})
		}
	}
	return group.Wait()
}

func together(a, b func() error) error {
	var group errgroup.Group
	group.Go(a)
	group.Go(b)
	return group.Wait()
}

// Retry runs an operation on ClickHouse until it succeeds, fails for good, or time runs out.
func (w *Writer) Retry(ctx context.Context, operation func(context.Context) error) error {
	var last error
	pauses := &backoff.ExponentialBackOff{InitialInterval: 40 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 2, RandomizationFactor: 0.4}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		attempt, cancel := context.WithTimeout(ctx, attemptLimit)
		defer cancel()
		last = operation(attempt)
		if isRefusal(last) || w.hasLasted(last) || w.Patience > 0 && errors.Is(last, store.ErrSetup) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(w.Patience), backoff.WithNotify(func(err error, _ time.Duration) { w.noteFailure(err) }))
	if err == nil {
		w.noteRecovery()
	} else if !errors.Is(last, err) {
		err = fmt.Errorf("%w (while waiting for ClickHouse: %w)", err, last)
	}
	return err
}

// hasLasted is true of an error that is not known to pass, once it has been seen for a while.
func (w *Writer) hasLasted(err error) bool {
	if !IsLasting(err) {
		return false
	}
	code, _, _ := store.Exception(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.firstSeen == nil {
		w.firstSeen = map[proto.Error]time.Time{}
	}
	if time.Since(w.firstSeen[code]) > time.Minute {
		w.firstSeen[code] = time.Now()
	}
	return time.Since(w.firstSeen[code]) > lastingAfter
}

func (w *Writer) noteFailure(err error) {
	w.update(func(s *Stats) {
		s.Retries++
		s.LastError = err
		if time.Since(w.lastWarn) > warnEvery {
			w.lastWarn = time.Now()
			w.Log.Warn("cannot write to ClickHouse; reading waits and will catch up", "error", err)
		}
	})
}

func (w *Writer) noteRecovery() {
	w.update(func(s *Stats) {
		if s.LastError != nil {
			w.Log.Info("writing to ClickHouse again")
		}
		s.LastError = nil
	})
}

func (w *Writer) update(change func(*Stats)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.stats)
}

// Stats returns a copy of the counters.
func (w *Writer) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	stats := w.stats
	stats.Counts = pipeline.Counts{}
	stats.Counts.Add(w.stats.Counts)
	return stats
}
