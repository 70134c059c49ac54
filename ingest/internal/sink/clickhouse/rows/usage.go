package rows

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/store"
)

// manyUUIDs is the number from which a refresh derives whole ranges of them, as sql/derived/usage/engines.sql says.
// Their first bytes then serve as well, and are quicker to store.
const manyUUIDs, rangeBytes = 100_000, 2

// Usage encodes starts and heartbeats, and keeps its buffers for the next batch. The zero value is ready.
type Usage struct {
	uuidColumn, markedUUIDs wireStrings
	times                   proto.ColInt64
	configIDs               proto.ColUInt64
}

// lowCardinality is an empty column over a dictionary's strings, in which key 0 is the empty string.
func lowCardinality(d *usage.Dictionary, rows int) *proto.ColLowCardinalityRaw {
	index := new(proto.ColStr)
	index.Append("")
	for key := range uint32(d.Len()) {
		index.AppendBytes(d.Value(key + 1))
	}
	if index.Rows() <= 1<<8 {
		return &proto.ColLowCardinalityRaw{Index: index, Key: proto.KeyUInt8, Keys8: make(proto.ColUInt8, 0, rows)}
	}
	return &proto.ColLowCardinalityRaw{Index: index, Key: proto.KeyUInt32, Keys32: make(proto.ColUInt32, 0, rows)}
}

// Blocks gives the rows of usage_records, in that table's order, and their mark. They are valid until the next call.
func (u *Usage) Blocks(b *usage.Batch) (records, mark store.Block) {
	const usualUUIDBytes = 38
	n := len(b.Entries)
	if n == 0 {
		return records, mark
	}
	u.times, u.configIDs = slices.Grow(u.times[:0], n), slices.Grow(u.configIDs[:0], n)
	origins, extras := lowCardinality(&b.Origins, n), lowCardinality(&b.Extras, n)
	u.uuidColumn.Reset()
	u.markedUUIDs.Reset()
	u.uuidColumn.encoded = slices.Grow(u.uuidColumn.encoded, n*usualUUIDBytes)
	marked, asRanges := math.MaxInt, b.EarlierUUIDs+b.UUIDs.Len() > manyUUIDs
	if asRanges {
		marked = rangeBytes
	}
	var (
		last uint32
		uuid []byte
	)
	for _, record := range b.Sorted() {
		if record.UUID != last {
			last, uuid = record.UUID, b.UUIDs.Value(record.UUID)
			u.markedUUIDs.AppendBytes(uuid[:min(len(uuid), marked)])
		}
		u.uuidColumn.AppendBytes(uuid)
		u.times, u.configIDs = append(u.times, record.Time), append(u.configIDs, record.ConfigID)
		origins.AppendKey(int(record.Origin))
		extras.AppendKey(int(record.Extra))
	}
	return store.Block{Table: "usage_records", KeepDuplicates: true, Input: proto.Input{
		{Name: "uuid", Data: &u.uuidColumn}, {Name: "log_time", Data: nanoTimes{u.times}},
		{Name: "config_id", Data: u.configIDs}, {Name: "origin", Data: origins}, {Name: "extra", Data: extras},
	}}, u.markBlock(asRanges)
}

func (u *Usage) markBlock(asRanges bool) store.Block {
	kind, starts := new(proto.ColStr), new(proto.ColInt64).Array()
	if kind.Append(derive.Usage); asRanges {
		starts.Append([]int64{rangeBytes})
	} else {
		starts.Append(nil)
	}
	return store.Block{Table: derive.MarksTable, KeepDuplicates: true, Input: proto.Input{
		{Name: "kind", Data: kind}, {Name: "change_id", Data: proto.ColUInt64{rand.Uint64()}},
		{Name: "units", Data: stringArrays{proto.ColUInt64{uint64(u.markedUUIDs.Rows())}, &u.markedUUIDs}}, {Name: "starts", Data: starts},
	}}
}
