// Package sink writes batches to ClickHouse and rides out its faults.
package sink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/internal/store"
)

const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 3 * time.Second

	// attemptLimit ends an insert to a server that has stopped answering.
	attemptLimit = 2 * time.Minute

	warnEvery = 30 * time.Second
)

// Stats is what a Writer has done since it was made.
type Stats struct {
	Counts      rows.Counts
	Batches     int64
	InsertTime  time.Duration
	Retries     int64
	SetAside    int64 // rows that ClickHouse refused for good
	LastSuccess time.Time
	LastError   error // nil after a success
}

// Writer stores batches. It is safe for concurrent use.
type Writer struct {
	DB *store.DB
	// AsideDir receives the rows that ClickHouse will never accept.
	AsideDir string
	// Patience is how long a failure is retried. Zero is until the context ends.
	Patience time.Duration
	Log      *slog.Logger

	mu       sync.Mutex
	stats    Stats
	lastWarn time.Time
}

// Write returns nil once every row of the batch is on disk, in ClickHouse or in AsideDir.
func (w *Writer) Write(ctx context.Context, batch *rows.Batch) error {
	if batch.Empty() {
		return nil
	}
	began := time.Now()
	for _, step := range batch.Steps() {
		var group errgroup.Group
		for _, block := range step {
			group.Go(func() error { return w.writeBlock(ctx, block) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	batch.Written()
	w.update(func(s *Stats) {
		s.Counts.Add(batch.Counts)
		s.Batches++
		s.InsertTime += time.Since(began)
		s.LastSuccess = time.Now()
	})
	return nil
}

func (w *Writer) writeBlock(ctx context.Context, block store.Block) error {
	err := w.Retry(ctx, func(ctx context.Context) error { return w.DB.Insert(ctx, block) })
	if isRefusal(err) {
		return w.salvage(ctx, block, err)
	}
	return err
}

// Retry runs an operation on ClickHouse until it succeeds, is refused for good, or time runs out.
func (w *Writer) Retry(ctx context.Context, operation func(context.Context) error) error {
	began := time.Now()
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		attempt, cancel := context.WithTimeout(ctx, attemptLimit)
		err := operation(attempt)
		cancel()
		if err == nil {
			w.noteRecovery()
			return nil
		}
		outOfPatience := w.Patience > 0 && (time.Since(began) > w.Patience || errors.Is(err, store.ErrSetup))
		if isRefusal(err) || outOfPatience || ctx.Err() != nil {
			return err
		}
		w.noteFailure(err)
		select {
		case <-time.After(backoff/2 + rand.N(backoff/2)):
		case <-ctx.Done():
			return fmt.Errorf("%w (while waiting for ClickHouse: %w)", ctx.Err(), err)
		}
	}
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
	stats.Counts = rows.Counts{}
	stats.Counts.Add(w.stats.Counts)
	return stats
}
