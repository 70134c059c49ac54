package stream

import (
	"context"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/format/bench"
	"github.com/tachograph/tacho/ingest/internal/rows"
)

var errDocumentTooLong = fmt.Errorf("%w: a JSON document longer than the limit of %d MiB", ErrUnsupported, MaxDocument>>20)

// feedDocument reads a plan or results all at once. Its id is a hash of all of
// it, and it replaces whatever the same path held before.
func (s *Stream) feedDocument(ctx context.Context, batch *rows.Batch, text []byte, end End, full bool) (int, error) {
	switch {
	case s.state.Lines > 0 || s.state.SourceID != 0:
		return 0, errRewind
	case full || len(text) > MaxDocument:
		return 0, errDocumentTooLong
	case end == More || end == Idle && !isWhole(text):
		return 0, nil
	}
	id := xxh3.Hash(text)
	replaced, err := s.config.ledger.documentsAt(ctx, s.config.Writer, s.origin, id)
	if err != nil {
		return 0, err
	}

	s.state.SourceID = id
	reader, documents := s.readRecords(batch, text, Final, MaxDocument), int64(0)
	for object, ok := reader.nextObject(); ok; object, ok = reader.nextObject() {
		document, err := bench.Parse(text[object.start:object.end], s.config.Logs.Zone)
		if err != nil {
			reader.reject(object, "bad_field", err.Error())
			continue
		}
		batch.Documents.Append(id, s.state.Text+int64(object.start), document)
		documents++
	}
	used := reader.finish()
	if documents == 0 {
		return used, nil // What was there before is better than nothing.
	}
	batch.Counts.AddRecords("benchmark", documents)
	now := time.Now()
	for _, old := range replaced {
		old.RetiredAt = now
		batch.Sources.Sightings = append(batch.Sources.Sightings, old)
	}
	batch.Sources.Sightings = append(batch.Sources.Sightings, rows.Sighting{
		SourceID: id, Origin: s.origin, Kind: KindBenchmark, Length: int64(used), Lines: s.state.Lines, SeenAt: now,
	})
	return used, nil
}

// isWhole is false while a writer is part-way through an object.
func isWhole(text []byte) bool {
	f := framer{text: text, limit: MaxDocument}
	for {
		if _, ok := f.next(); !ok {
			return f.at == len(text) && !f.inArray
		}
	}
}
