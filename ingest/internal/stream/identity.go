package stream

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/rows"
)

// A log's id comes from its content, so that a file, its gzip and a pipe are
// one source, and it has to be fixed before the first row is written. So the id
// is a hash of the first line, and what has been read under that id is claimed
// in a table. A log that disagrees with the claims is another log that merely
// began alike: it takes an id from the line that differs, and is read again.

const (
	// idLength is how much of the first line makes the id.
	idLength = 4 << 10
	// youngLines is the length up to which two logs may well be alike.
	youngLines = 1024
	digestSize = 2
)

// fork is where a log parts from the source that it was taken for.
type fork struct {
	line int64
	id   uint64
}

// identify makes sure that the window's lines belong under the stream's id,
// and claims them. It returns errRewind if rows went out under another id.
func (s *Stream) identify(ctx context.Context, batch *rows.Batch, w *window) error {
	log := &s.state.Log
	if w.firstLine == 0 && log.ForkLine == 0 {
		if err := s.name(ctx, batch, w); err != nil {
			return err
		}
	}
	for {
		parted, err := s.claim(ctx, batch, w)
		if parted == nil || err != nil {
			return err
		}
		if log.Sighted {
			batch.Sources.Sightings = append(batch.Sources.Sightings, rows.Sighting{SourceID: log.ID, Origin: s.origin, Diverged: true})
		}
		*log, s.parser, s.leads = logState{ID: parted.id, ForkLine: parted.line, Counted: log.Counted}, nil, false
		if w.firstLine > 0 {
			return errRewind
		}
	}
}

// name takes the id from the first line. While that line is unfinished the id
// changes as it grows, and each shorter form at this path is retired.
func (s *Stream) name(ctx context.Context, batch *rows.Batch, w *window) error {
	first, finished := w.content(0)
	first = first[:min(len(first), idLength)]
	if id := xxh3.Hash(first); id != s.state.Log.ID {
		s.state.Log.ID, s.state.Log.Sighted, s.leads = id, false, false
	}
	outgrown, err := s.config.ledger.outgrown(ctx, s.config.Writer, s.origin, first, !finished && len(first) < idLength)
	for _, old := range outgrown {
		old.RetiredAt = time.Now()
		batch.Sources.Sightings = append(batch.Sources.Sightings, old)
	}
	return err
}

// claim compares the window with what is known of the source, and adds what is new.
func (s *Stream) claim(ctx context.Context, batch *rows.Batch, w *window) (*fork, error) {
	ledger, writer, id := &s.config.ledger, s.config.Writer, s.state.Log.ID
	defer ledger.lock(id)()

	young := w.firstLine < youngLines
	careful := (young || time.Since(s.askedAt) > censusLife) && ledger.canAffordCare()
	if careful {
		s.askedAt = time.Now()
	}
	ask := careful
	if !careful && !s.leads {
		var err error
		if ask, err = ledger.isClaimed(ctx, writer, id); err != nil {
			return nil, err
		}
	}
	known, err := ledger.claims(ctx, writer, id, w, ask)
	if err != nil {
		return nil, err
	}
	if parted := w.disagreement(id, known); parted != nil {
		return parted, nil
	}
	mine, isNew := w.claim(id, known)
	if s.leads = isNew; !isNew {
		return nil, nil
	}
	if !careful || !young {
		ledger.claimLater(batch, mine)
		return nil, nil
	}

	// Another process may be claiming other lines at this moment. Whoever then sees the other gives way.
	if err := ledger.claimNow(ctx, writer, mine); err != nil {
		return nil, err
	}
	if known, err = ledger.claims(ctx, writer, id, w, true); err != nil {
		return nil, err
	}
	parted := w.disagreement(id, known)
	if parted != nil {
		mine.Withdrawn = true
		err = ledger.claimNow(ctx, writer, mine)
	}
	return parted, err
}

// disagreement finds the first line on which the window contradicts a claim.
func (w *window) disagreement(id uint64, claims []rows.Claim) *fork {
	var first *fork
	for _, claim := range claims {
		from := claim.EndLine - int64(len(claim.Digests)/digestSize)
		for n := max(from, w.firstLine); n < min(claim.EndLine, w.endLine()) && (first == nil || n < first.line); n++ {
			at, chain := (n-from)*digestSize, w.lines[n-w.firstLine].chain
			if claim.Digests[at] != byte(chain) || claim.Digests[at+1] != byte(chain>>8) {
				first = &fork{n, mix(id, chain)}
			}
		}
	}
	// An unfinished line takes precedence, and its fork depends on no content,
	// so that a log takes the same fork before and after its line is finished.
	for _, claim := range claims {
		if n := claim.EndLine; (first == nil || n <= first.line) && w.contradictsTail(claim) {
			first = &fork{n, mix(id, uint64(n))}
		}
	}
	return first
}

func (w *window) contradictsTail(claim rows.Claim) bool {
	if claim.TailLength == 0 || claim.EndLine < w.firstLine || claim.EndLine > w.endLine() {
		return false
	}
	text, finished := w.content(claim.EndLine)
	if int64(len(text)) < claim.TailLength {
		return finished || w.final && len(text) > 0
	}
	return xxh3.Hash(text[:claim.TailLength]) != claim.TailHash
}

// claim describes the part of the window beyond the known claims, if there is any.
func (w *window) claim(id uint64, known []rows.Claim) (claim rows.Claim, isNew bool) {
	tail, _ := w.content(w.endLine())
	from := w.firstLine
	for _, other := range known {
		if other.EndLine > w.endLine() || other.EndLine == w.endLine() && other.TailLength >= int64(len(tail)) {
			return claim, false
		}
		from = max(from, other.EndLine)
	}
	digests := make([]byte, 0, (w.endLine()-from)*digestSize)
	for _, l := range w.lines[from-w.firstLine:] {
		digests = binary.LittleEndian.AppendUint16(digests, uint16(l.chain))
	}
	return rows.Claim{
		SourceID: id, ID: newClaimID(), EndLine: w.endLine(), Digests: string(digests),
		TailLength: int64(len(tail)), TailHash: xxh3.Hash(tail),
	}, true
}
