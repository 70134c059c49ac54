package clickhouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/tachograph/tacho/ingest/internal/identity"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse/rows"
)

// manyLines is where a piece may have so many claims that only a range of them should be read.
const manyLines = 20_000

// ledger implements identity.Ledger with source_claims.
type ledger struct {
	*Sink
	// ahead are readings in the middle of a large file that have just been beyond all claims.
	ahead map[*identity.Reading]bool
}

func (l ledger) Claims(ctx context.Context, readings []*identity.Reading) (claims []identity.Claim, err error) {
	ranges := map[uint64][2]uint64{}
	for _, r := range readings {
		if l.ahead[r] {
			continue
		} else if other, ok := ranges[r.Piece]; ok {
			ranges[r.Piece] = [2]uint64{min(other[0], r.FirstLine), max(other[1], r.EndLine())}
		} else {
			ranges[r.Piece] = [2]uint64{r.FirstLine, r.EndLine()}
		}
	}
	for pieces := range slices.Chunk(keys(ranges), idsAtOnce) {
		var from, to []uint64
		short, long := []uint64{0}, ""
		for _, piece := range pieces {
			lines := ranges[piece]
			if from, to = append(from, lines[0]), append(to, lines[1]); lines[0] < manyLines {
				short = append(short, piece)
			} else {
				long += fmt.Sprintf(" OR source_id = %d AND end_line >= %d", piece, lines[0])
			}
		}
		found, err := selectAll[identity.Claim](ctx, l.Sink, "claims", short, long, pieces, from, to)
		if err != nil {
			return nil, err
		}
		for _, claim := range found {
			claims = append(claims, *claim)
		}
	}
	return claims, nil
}

func (l ledger) Add(ctx context.Context, claims []identity.Claim) error {
	return l.insert(ctx, rows.Of("source_claims", claims))
}

// A chunk is a pipeline's, with the piece that it has turned out to be of.
type chunk struct {
	*pipeline.LogChunk
	identity.Reading
	// earlier is the piece that its reading was taken for until now.
	earlier uint64
	// blank is its copy before anything is noted in it.
	blank *identity.Copy
}

// A position is the piece of a reading, and the line up to which this process has written it.
type position struct {
	piece, line uint64
	ahead       bool
}

// identify finds the piece of each chunk, and returns claims that must be stored with their lines.
func (s *Sink) identify(ctx context.Context, read []*pipeline.LogChunk) ([]*chunk, []identity.Claim, error) {
	if s.readings == nil || len(s.readings) > maxRemembered {
		s.readings = map[uint64]position{}
	}
	var resumed []uint64
	for _, c := range read {
		// An agent's other chunks may have gone to another server, which has then moved the reading.
		if c.FirstLine > 0 && c.Piece.Shipped == nil && s.readings[c.Reading].line != uint64(c.FirstLine) {
			resumed = append(resumed, c.Reading)
		}
	}
	moved, err := selectByID[idPair](ctx, s, "readings", resumed)
	if err != nil {
		return nil, nil, err
	}
	for _, reading := range moved {
		s.readings[reading.ID] = position{piece: reading.Value}
	}
	var (
		chunks   []*chunk
		readings []*identity.Reading
		ahead    = map[*identity.Reading]bool{}
	)
	for _, c := range read {
		if shipped := c.Piece.Shipped; shipped != nil {
			chunks = append(chunks, &chunk{LogChunk: c, Reading: identity.Reading{Piece: shipped.ID, FirstLine: uint64(c.FirstLine), Chains: c.Chains}, earlier: shipped.ID})
			continue
		}
		piece := s.readings[c.Reading].piece
		if piece == 0 || c.FirstLine == 0 {
			piece = c.Piece.Origin.Own(c.Root)
		}
		next := &chunk{LogChunk: c, Reading: identity.Reading{Piece: piece, FirstLine: uint64(c.FirstLine), Chains: c.Chains}, earlier: piece}
		if chunks = append(chunks, next); len(c.Chains) > 0 {
			next.Sender, readings = c.Piece.Origin, append(readings, &next.Reading)
			ahead[&next.Reading] = s.readings[c.Reading] == position{piece, uint64(c.FirstLine), true}
		}
	}
	if err := s.findKept(ctx, chunks); err != nil {
		return nil, nil, err
	}
	claims, err := identity.Resolve(ctx, ledger{s, ahead}, readings)
	return chunks, claims, err
}

// move gives a chunk's piece the lines that its reading stored under another id.
func (s *Sink) move(ctx context.Context, c *chunk) error {
	if err := s.exec(ctx, "copy claims", c.earlier, c.Reading.Piece, c.Reading.FirstLine); err != nil {
		return err
	}
	return s.exec(ctx, "copy lines", c.earlier, c.Reading.Piece, c.From)
}
