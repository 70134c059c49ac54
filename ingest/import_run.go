package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/ingest/internal/stream"
)

const (
	windowSize = 1 << 20

	// A batch is written when it reaches any of these. They are as large as the
	// memory target allows, because each insert makes a part that has to be merged.
	batchUsageRecords = 150_000
	batchConfigs      = 10_000
	batchOtherBytes   = 12 << 20
)

// importRun parses into one batch while the other is being written.
type importRun struct {
	ingester *Ingester
	ctx      context.Context // ends when storing fails
	cancel   context.CancelCauseFunc
	summary  Summary

	batch      *rows.Batch
	otherBytes int
	written    chan *rows.Batch // gives back each of the two batches when it is empty again
	window     []byte

	done, total int64
}

func (in *Ingester) newImportRun(ctx context.Context) *importRun {
	run := &importRun{ingester: in, batch: newImportBatch(), written: make(chan *rows.Batch, 2), summary: Summary{Records: map[string]int64{}}}
	run.ctx, run.cancel = context.WithCancelCause(ctx)
	run.written <- newImportBatch()
	return run
}

func newImportBatch() *rows.Batch { return &rows.Batch{Usage: rows.Usage{KeepShapes: true}} }

func (run *importRun) flush() {
	full := run.batch
	run.summary.add(full)
	go func() {
		if err := run.ingester.writer.Write(run.ctx, full); err != nil {
			run.cancel(err)
		}
		full.Reset()
		run.written <- full
	}()
	run.batch, run.otherBytes = <-run.written, 0
}

func (run *importRun) finish() (Summary, error) {
	run.flush()
	<-run.written
	err := context.Cause(run.ctx)
	run.cancel(nil)
	return run.summary, err
}

// read feeds one source to its end, and again from the start if its stream asks.
func (run *importRun) read(r io.Reader, source stream.Source) error {
	s, err := run.ingester.streams.Open(source, nil)
	if err != nil {
		return err
	}
	doneBefore := run.done
	content := newReplay(run.ctx, r, func(position int64) {
		if run.done = doneBefore + position; run.ingester.options.Progress != nil {
			run.ingester.options.Progress(run.done, run.total)
		}
	})
	defer content.close()
	for {
		again, err := run.pass(s, content)
		if !again {
			if s.Kind() != "" {
				run.summary.Files++
			} else if err == nil {
				err = fmt.Errorf("%w: it is empty", stream.ErrUnsupported)
			}
			return err
		}
		if err := content.rewind(); err != nil {
			return fmt.Errorf("read it a second time: %w", err)
		}
	}
}

func (run *importRun) pass(s *stream.Stream, content *replay) (again bool, err error) {
	window := slices.Grow(run.window[:0], windowSize)
	defer func() { run.window = window }()
	for run.ctx.Err() == nil {
		if len(window) == cap(window) {
			window = slices.Grow(window, min(len(window), stream.MaxWindow-len(window)+1))
		}
		n, readErr := content.fill(window[len(window):cap(window)])
		window = window[:len(window)+n]
		end := stream.More
		if errors.Is(readErr, errQuiet) {
			end, readErr = stream.Idle, nil
		} else if readErr != nil {
			end = stream.Final
		}

		before := s.Offset()
		err := s.Feed(run.ctx, run.batch, window, end)
		if err != nil && !errors.Is(err, stream.ErrUnsupported) {
			run.cancel(err)
		}
		if err != nil {
			return false, cmp.Or(damage(readErr), err)
		}
		if s.Offset() < before {
			return true, nil
		}
		used := int(s.Offset() - before)
		window = window[:copy(window, window[used:])]
		if s.Kind() != stream.KindUsage {
			run.otherBytes += used
		}
		if s.Kind() == stream.KindUsage || s.Kind() == stream.KindGPU {
			content.forget()
		}
		if end == stream.Idle || run.batchIsFull() {
			run.flush()
		}
		if end == stream.Final {
			run.summary.Bytes += s.Offset() + int64(len(window))
			return false, damage(readErr)
		}
	}
	return false, run.ctx.Err()
}

func (run *importRun) batchIsFull() bool {
	usage := &run.batch.Usage
	return usage.Len() >= batchUsageRecords || usage.Configs() >= batchConfigs || run.otherBytes >= batchOtherBytes
}

func damage(readErr error) error {
	if readErr == nil || errors.Is(readErr, io.EOF) {
		return nil
	}
	return fmt.Errorf("damaged or cut short; what came before is stored: %w", readErr)
}
