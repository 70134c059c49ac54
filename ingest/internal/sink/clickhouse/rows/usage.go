package rows

import (
	"math/rand/v2"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/store"
)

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
	n := len(b.Entries)
	if n == 0 {
		return records, mark
	}
	u.times, u.configIDs = slices.Grow(u.times[:0], n), slices.Grow(u.configIDs[:0], n)
	origins, extras := lowCardinality(&b.Origins, n), lowCardinality(&b.Extras, n)
	u.uuidColumn.Reset()
	u.markedUUIDs.Reset()
	var (
		last     uint32
		uuid     []byte
		gathered [256]usage.Entry
	)
	for places := range slices.Chunk(b.Order(), len(gathered)) {
		// In a loop of their own, these reads from all over the batch wait for memory together.
		for i, place := range places {
			gathered[i] = b.Entries[place]
		}
		for _, record := range gathered[:len(places)] {
			if record.UUID != last {
				last, uuid = record.UUID, b.UUIDs.Value(record.UUID)
				u.markedUUIDs.AppendBytes(uuid)
			}
			u.uuidColumn.AppendBytes(uuid)
			u.times, u.configIDs = append(u.times, record.Time), append(u.configIDs, record.ConfigID)
			origins.AppendKey(int(record.Origin))
			extras.AppendKey(int(record.Extra))
		}
	}
	return store.Block{Table: "usage_records", KeepDuplicates: true, Input: proto.Input{
		{Name: "uuid", Data: &u.uuidColumn}, {Name: "log_time", Data: nanoTimes{u.times}},
		{Name: "config_id", Data: u.configIDs}, {Name: "origin", Data: origins}, {Name: "extra", Data: extras},
	}}, u.markBlock()
}

func (u *Usage) markBlock() store.Block {
	var kind proto.ColStr
	kind.Append(derive.Usage)
	return store.Block{Table: derive.MarksTable, KeepDuplicates: true, Input: proto.Input{
		{Name: "kind", Data: kind}, {Name: "change_id", Data: proto.ColUInt64{rand.Uint64()}},
		{Name: "units", Data: stringArrays{proto.ColUInt64{uint64(u.markedUUIDs.Rows())}, &u.markedUUIDs}},
	}}
}
