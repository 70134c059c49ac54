package rows

import (
	"time"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/internal/store"
)

// Sighting is a row of source_origins: a log or document as seen at one origin.
type Sighting struct {
	SourceID      uint64
	Origin        string // an Origin's Key
	Kind          string
	Length, Lines int64
	SeenAt        time.Time
	RetiredAt     time.Time
	Diverged      bool
}

// Claim is a row of source_claims: what the lines before EndLine are known to be.
type Claim struct {
	SourceID   uint64
	ID         uint64
	EndLine    int64
	Digests    string // two bytes a line
	TailLength int64  // of a line after those that has no newline yet
	TailHash   uint64
	Withdrawn  bool
}

// Sources are the rows that identify logs and documents.
type Sources struct {
	Sightings []Sighting
	Claims    []Claim
}

func (s *Sources) empty() bool { return len(s.Sightings) == 0 && len(s.Claims) == 0 }

func (s *Sources) blocks() (claims, sightings []store.Block) {
	var (
		source, length, lines proto.ColUInt64
		origin, kind          proto.ColStr
		seenAt, retiredAt     proto.ColInt64
		diverged              proto.ColBool
	)
	for _, sighting := range s.Sightings {
		source.Append(sighting.SourceID)
		origin.Append(sighting.Origin)
		kind.Append(sighting.Kind)
		length.Append(uint64(sighting.Length))
		lines.Append(uint64(sighting.Lines))
		seenAt.Append(nanoseconds(sighting.SeenAt))
		retiredAt.Append(nanoseconds(sighting.RetiredAt))
		diverged.Append(sighting.Diverged)
	}
	return nonEmpty(ClaimsBlock(s.Claims...)), nonEmpty(store.Block{Table: "source_origins", Input: proto.Input{
		{Name: "source_id", Data: source}, {Name: "origin", Data: origin}, {Name: "kind", Data: kind},
		{Name: "length", Data: length}, {Name: "lines", Data: lines}, {Name: "diverged", Data: diverged},
		{Name: "seen_at", Data: nanoTimes{seenAt}}, {Name: "retired_at", Data: nanoTimes{retiredAt}},
	}})
}

// ClaimsBlock encodes claims, for those that cannot wait for their batch.
func ClaimsBlock(claims ...Claim) store.Block {
	var (
		source, id, endLine, tailLength, tailHash proto.ColUInt64
		digests                                   proto.ColStr
		withdrawn                                 proto.ColBool
	)
	for _, claim := range claims {
		source.Append(claim.SourceID)
		id.Append(claim.ID)
		endLine.Append(uint64(claim.EndLine))
		digests.Append(claim.Digests)
		tailLength.Append(uint64(claim.TailLength))
		tailHash.Append(claim.TailHash)
		withdrawn.Append(claim.Withdrawn)
	}
	return store.Block{Table: "source_claims", Input: proto.Input{
		{Name: "source_id", Data: source}, {Name: "claim_id", Data: id}, {Name: "end_line", Data: endLine},
		{Name: "digests", Data: digests}, {Name: "tail_length", Data: tailLength}, {Name: "tail_hash", Data: tailHash},
		{Name: "withdrawn", Data: withdrawn},
	}}
}

func nanoseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// nanoTimes sends nanoseconds since 1970 as times, with no conversion on either side.
type nanoTimes struct{ proto.ColInt64 }

func (nanoTimes) Type() proto.ColumnType { return "DateTime64(9, 'UTC')" }
