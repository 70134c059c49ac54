package stream

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/redact"
	"github.com/tachograph/tacho/ingest/internal/rows"
)

// Rejects beyond these limits are counted but not kept, so junk cannot fill the disk.
const (
	maxRejectLength     = 2 << 10
	maxRejectsPerSource = 5_000
	maxRejectsPerDay    = 20_000
)

func (s *Stream) reject(batch *rows.Batch, offset, lineNumber int64, kind, reason string, record []byte) {
	batch.CountReject(kind)
	if s.state.Rejects >= maxRejectsPerSource || !s.config.rejectBudget.take(maxRejectsPerDay, 24*time.Hour) {
		return
	}
	s.state.Rejects++
	// Masking comes before the cut, which could leave half a secret unrecognised.
	record = bytes.TrimSpace(record[:min(len(record), 4*maxRejectLength)])
	masked := redact.Append(nil, record)
	batch.Rejects.List = append(batch.Rejects.List, rows.Reject{
		SourceID: s.state.SourceID, Offset: offset, LineNumber: lineNumber, LineHash: xxh3.Hash(record),
		Kind: kind, Reason: string(redact.Append(nil, []byte(reason))), Origin: s.origin,
		Line: strings.ToValidUTF8(string(masked[:min(len(masked), maxRejectLength)]), "\uFFFD"),
	})
}

// firstLineID names a file of records, whose rejects are its only rows that need a source.
func firstLineID(text []byte) uint64 {
	const length = 48 // a usage record's UUID lies within it
	line, _, _ := bytes.Cut(text[:min(len(text), length)], newline)
	return xxh3.Hash(line)
}

// budget allows a number of events in a period, and that many at once. Its zero value is full.
type budget struct {
	mu     sync.Mutex
	fullAt time.Time
}

func (b *budget) take(events int, period time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.fullAt.Before(now) {
		b.fullAt = now
	}
	if b.fullAt.Sub(now) >= period {
		return false
	}
	b.fullAt = b.fullAt.Add(period / time.Duration(events))
	return true
}
