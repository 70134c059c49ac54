package stream

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/ingest/internal/sink"
	"github.com/tachograph/tacho/internal/macro"
)

const (
	// Guarding against another process costs up to three round trips for each
	// window. Beyond this rate, as in a first pass over thousands of logs,
	// claims travel with their batch instead.
	carefulWindows = 40
	carefulPeriod  = 8 * time.Second

	// censusLife is how long, beyond that rate, a list of all sources stands in for asking about each.
	censusLife = 2 * time.Second

	maxRememberedSources = 100_000
)

// ledger is this process's view of source_claims and source_origins, including
// what it has put in batches that are not written yet.
type ledger struct {
	turns [64]sync.Mutex
	care  budget

	censusTurn sync.Mutex
	census     []uint64 // sorted
	censusAt   time.Time

	mu        sync.Mutex
	unwritten map[uint64][]rows.Claim
	furthest  map[uint64]int64           // the last line claimed here, by source
	documents map[string]rows.Sighting   // the last document read here, by place
	fragments map[string][]rows.Sighting // logs that are one short unfinished line, by place
}

func newClaimID() uint64 { return rand.Uint64() }

// lock gives one stream at a time the say over a source.
func (l *ledger) lock(id uint64) (unlock func()) {
	turn := &l.turns[id%uint64(len(l.turns))]
	turn.Lock()
	return turn.Unlock
}

func (l *ledger) canAffordCare() bool { return l.care.take(carefulWindows, carefulPeriod) }

// isClaimed reports whether the database had claims for a source a moment ago.
func (l *ledger) isClaimed(ctx context.Context, writer *sink.Writer, id uint64) (bool, error) {
	l.censusTurn.Lock()
	defer l.censusTurn.Unlock()
	if time.Since(l.censusAt) > censusLife {
		err := writer.Retry(ctx, func(ctx context.Context) error {
			return writer.DB.Scan(ctx, "SELECT arraySort(groupUniqArray(source_id)) FROM source_claims", &l.census)
		})
		if err != nil {
			return false, err
		}
		l.censusAt = time.Now()
	}
	_, found := slices.BinarySearch(l.census, id)
	return found, nil
}

// claims returns those that touch the window's lines. Unless told to ask, it
// asks ClickHouse only if another stream of this process has gone further.
func (l *ledger) claims(ctx context.Context, writer *sink.Writer, id uint64, w *window, ask bool) ([]rows.Claim, error) {
	l.mu.Lock()
	known := slices.Clone(l.unwritten[id])
	furthest, claimedHere := l.furthest[id]
	l.mu.Unlock()
	if !ask && furthest <= w.firstLine && (w.firstLine > 0 || !claimedHere) {
		return known, nil
	}
	query := fmt.Sprintf(`SELECT toInt64(end_line), any(digests), toInt64(any(tail_length)), any(tail_hash) FROM source_claims
WHERE source_id = %d AND end_line >= %d AND end_line - length(digests) / %d <= %d GROUP BY end_line, claim_id HAVING max(withdrawn) = 0`,
		id, w.firstLine, digestSize, w.endLine())
	err := writer.Retry(ctx, func(ctx context.Context) error {
		var c rows.Claim
		return writer.DB.Each(ctx, query, []any{&c.EndLine, &c.Digests, &c.TailLength, &c.TailHash}, func() { known = append(known, c) })
	})
	return known, err
}

func (l *ledger) claimNow(ctx context.Context, writer *sink.Writer, claim rows.Claim) error {
	l.remember(claim, false)
	return writer.Retry(ctx, func(ctx context.Context) error { return writer.DB.Insert(ctx, rows.ClaimsBlock(claim)) })
}

func (l *ledger) claimLater(batch *rows.Batch, claim rows.Claim) {
	l.remember(claim, true)
	batch.Sources.Claims = append(batch.Sources.Claims, claim)
	batch.AfterWrite(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		id := claim.SourceID
		if l.unwritten[id] = slices.DeleteFunc(l.unwritten[id], func(c rows.Claim) bool { return c.ID == claim.ID }); len(l.unwritten[id]) == 0 {
			delete(l.unwritten, id)
		}
	})
}

func (l *ledger) remember(claim rows.Claim, unwritten bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unwritten == nil {
		l.unwritten = map[uint64][]rows.Claim{}
	}
	if l.furthest == nil || len(l.furthest) >= maxRememberedSources {
		l.furthest = map[uint64]int64{}
	}
	l.furthest[claim.SourceID] = max(l.furthest[claim.SourceID], claim.EndLine)
	if unwritten {
		l.unwritten[claim.SourceID] = append(l.unwritten[claim.SourceID], claim)
	}
}

// place is the host and path of an origin's key, or "" for a pipe, where one
// content does not take the place of another.
func place(origin string) string {
	if path := rows.PathOf(origin); path == "" || path == "-" {
		return ""
	}
	return origin[1 : strings.LastIndexByte(origin, 0)+1]
}

func sightings(ctx context.Context, writer *sink.Writer, having string) (found []rows.Sighting, err error) {
	query := "SELECT source_id, origin, toInt64(max(length)) FROM source_origins GROUP BY source_id, origin HAVING max(seen_at) > max(retired_at) AND " + having
	err = writer.Retry(ctx, func(ctx context.Context) error {
		var s rows.Sighting
		return writer.DB.Each(ctx, query, []any{&s.SourceID, &s.Origin, &s.Length}, func() { found = append(found, s) })
	})
	return found, err
}

// documentsAt returns the documents that the one with this id replaces at origin.
func (l *ledger) documentsAt(ctx context.Context, writer *sink.Writer, origin string, id uint64) ([]rows.Sighting, error) {
	at := place(origin)
	if at == "" {
		return nil, nil
	}
	found, err := sightings(ctx, writer, fmt.Sprintf("startsWith(substring(origin, 2), %s) AND max(kind) = '%s'", macro.Quote(at), KindBenchmark))
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if last, ok := l.documents[at]; ok {
		found = append(found, last)
	} else if l.documents == nil || len(l.documents) >= maxRememberedSources {
		l.documents = map[string]rows.Sighting{}
	}
	l.documents[at] = rows.Sighting{SourceID: id, Origin: origin}
	return slices.DeleteFunc(found, func(s rows.Sighting) bool { return s.SourceID == id }), nil
}

// outgrown returns the logs at origin that were only the beginning of
// firstLine. With isFragment, firstLine is itself remembered as such a beginning.
func (l *ledger) outgrown(ctx context.Context, writer *sink.Writer, origin string, firstLine []byte, isFragment bool) ([]rows.Sighting, error) {
	at := place(origin)
	if at == "" {
		return nil, nil
	}
	if err := l.loadFragments(ctx, writer); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var outgrown, kept []rows.Sighting
	for _, old := range l.fragments[at] {
		if old.Length >= int64(len(firstLine)) || xxh3.Hash(firstLine[:old.Length]) != old.SourceID {
			kept = append(kept, old)
		} else {
			outgrown = append(outgrown, old)
		}
	}
	if isFragment {
		kept = append(kept, rows.Sighting{SourceID: xxh3.Hash(firstLine), Origin: origin, Length: int64(len(firstLine))})
	}
	if l.fragments[at] = kept; len(kept) == 0 {
		delete(l.fragments, at)
	}
	return outgrown, nil
}

func (l *ledger) loadFragments(ctx context.Context, writer *sink.Writer) error {
	l.mu.Lock()
	loaded := l.fragments != nil
	l.mu.Unlock()
	if loaded {
		return nil
	}
	found, err := sightings(ctx, writer, fmt.Sprintf("max(kind) = '%s' AND max(lines) = 0 AND max(length) < %d", KindLog, idLength))
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fragments == nil {
		l.fragments = map[string][]rows.Sighting{}
		for _, s := range found {
			l.fragments[place(s.Origin)] = append(l.fragments[place(s.Origin)], s)
		}
	}
	return nil
}
