package rows

import (
	"time"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/internal/store"
)

// Reject is a record that could not be read.
type Reject struct {
	SourceID   uint64
	Offset     int64
	LineNumber int64
	LineHash   uint64
	Kind       string
	Reason     string
	Line       string // already cut short and masked
	Origin     string // an Origin's Key
}

// Rejects are the rows of rejected_records.
type Rejects struct{ List []Reject }

// CountReject counts a reject, whether or not it is kept.
func (b *Batch) CountReject(kind string) { add(&b.Counts.Rejects, kind, 1) }

func (r *Rejects) blocks() []store.Block {
	var (
		source, offset, hash, number proto.ColUInt64
		kind, reason, line, origin   proto.ColStr
		times                        proto.ColInt64
	)
	now := time.Now().UnixNano()
	for _, reject := range r.List {
		source.Append(reject.SourceID)
		offset.Append(uint64(reject.Offset))
		hash.Append(reject.LineHash)
		number.Append(uint64(reject.LineNumber))
		kind.Append(reject.Kind)
		reason.Append(reject.Reason)
		line.Append(reject.Line)
		origin.Append(reject.Origin)
		times.Append(now)
	}
	return nonEmpty(store.Block{Table: "rejected_records", Input: proto.Input{
		{Name: "source_id", Data: source}, {Name: "offset", Data: offset}, {Name: "line_hash", Data: hash},
		{Name: "line_number", Data: number}, {Name: "kind", Data: kind}, {Name: "reason", Data: reason},
		{Name: "line", Data: line}, {Name: "origin", Data: origin}, {Name: "time", Data: nanoTimes{times}},
	}})
}
