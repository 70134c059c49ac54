// Package clickhouse is the sink that stores batches in ClickHouse. For a log it also finds the
// stream, and derives the facts: from the batch where that goes on from what is stored, else from the stored lines.
package clickhouse

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/identity"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse/rows"
)

// maxRemembered bounds each of the maps that only spare a query.
const maxRemembered = 100_000

// A Sink implements pipeline.Sink. It is safe for concurrent use, and must not be copied.
type Sink struct {
	Writer
	Logs *logs.Options
	// Reparse replaces the stored lines and facts of each log that is read.
	Reparse bool

	engineHolders engineHolders

	usageRows sync.Pool
	origins   originCache
	edits     knownEdits

	rulesStored, rulesApplied atomic.Bool

	// logsTurn guards what follows, and lets one write at a time arrange streams.
	logsTurn sync.Mutex
	logRows  rows.Logs
	readings map[uint64]position
	// held is an update whose other rows than lines go with the next one. storing waits for each reading's lines.
	held    *update
	storing map[uint64]func() error
	// unsettled are the streams to look at again, and captured the pieces that may overlap others.
	unsettled map[uint64]bool
	captured  map[uint64]capture
}

// Write implements pipeline.Sink.
func (s *Sink) Write(ctx context.Context, batch *pipeline.Batch) error {
	began := time.Now()
	batch, err := s.confine(ctx, batch)
	if err != nil {
		return err
	}
	if err := s.betweenEdits(ctx, func() error { return s.write(ctx, batch) }); err != nil {
		return err
	}
	s.update(func(stats *Stats) {
		stats.Counts.Add(batch.Counts)
		stats.Batches++
		stats.InsertTime += time.Since(began)
		stats.LastSuccess = time.Now()
	})
	return nil
}

func (s *Sink) write(ctx context.Context, batch *pipeline.Batch) error {
	if err := s.sift(ctx, batch); err != nil {
		return err
	}
	if err := s.noteOrigins(ctx, notesOf(ctx), batch); err != nil {
		return err
	}
	if err := s.writeRecords(ctx, batch); err != nil {
		return err
	}
	return s.writeLogs(ctx, batch)
}

// writeRecords goes in steps, so that a view never meets a row whose origin or
// configuration is missing, and a mark never precedes its rows.
func (s *Sink) writeRecords(ctx context.Context, batch *pipeline.Batch) error {
	usage, _ := s.usageRows.Get().(*rows.Usage)
	if usage == nil {
		usage = new(rows.Usage)
	}
	defer s.usageRows.Put(usage)

	origins := originSet{}
	for key := range uint32(batch.Usage.Origins.Len()) {
		origins.add(pipeline.KindUsage, batch.Origins[string(batch.Usage.Origins.Value(key+1))])
	}
	kinds := map[[2]string]bool{}
	for _, sample := range batch.Samples {
		kinds[[2]string{pipeline.KindGPU, sample.Origin}] = true
	}
	for i := range batch.Scrapes {
		kinds[[2]string{pipeline.KindScrape, batch.Scrapes[i].Origin}] = true
	}
	for _, reject := range batch.Rejects {
		kinds[[2]string{kindReject, reject.Origin}] = true
	}
	for pair := range kinds {
		origins.add(pair[0], batch.Origins[pair[1]])
	}
	for _, job := range batch.Jobs {
		origins.add(pipeline.KindJob, job.Origin)
	}
	var documents []identity.Copy
	for i, d := range batch.Documents {
		if d.Unfinished {
			continue
		}
		origins.add(pipeline.KindBenchmark, d.Origin)
		seenAt := time.Now().UnixNano() + int64(i)
		documents = append(documents, identity.Copy{
			Piece: d.ID, OriginID: d.Origin.ID(), Kind: pipeline.KindBenchmark, Length: d.Length, Lines: d.Lines, SeenAt: seenAt, Version: uint64(seenAt),
		})
	}

	var referred errgroup.Group
	referred.Go(func() error { return s.addOrigins(ctx, origins) })
	referred.Go(func() error { return s.insert(ctx, rows.Configs(batch.Usage.Configs)) })
	records, usageMark := usage.Blocks(&batch.Usage)
	if err := referred.Wait(); err != nil {
		return err
	}
	err := s.insert(ctx, records, rows.Readings(batch.Samples), rows.Spans(batch.Samples),
		rows.Scrapes(batch.Scrapes), rows.Jobs(batch.Jobs), rows.Of("rejected_records", batch.Rejects))
	if err != nil {
		return err
	}
	for entries := range rows.Documents(batch.Documents) {
		if err := s.insert(ctx, entries); err != nil {
			return err
		}
	}
	if err := s.insert(ctx, rows.Of("source_copies", documents)); err != nil {
		return err
	}
	return s.insert(ctx, usageMark, marksBlock(recordMarks(batch)...))
}
