package rows

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/internal/store"
)

// markPrefix is how many leading bytes the UUIDs of one change mark share. The
// tables are sharded by the same bytes, which keeps a mark beside its records.
const markPrefix = 2

const maxKeptShapes = 100_000

// Content is what a usage record holds besides its UUID and time.
type Content struct {
	configID uint64 // 0 for a heartbeat
	extra    uint32
}

// IsStart tells a start from a heartbeat.
func (c Content) IsStart() bool { return c.configID != 0 }

type usageRecord struct {
	time     int64
	configID uint64
	uuid     uint32
	origin   uint32
	extra    uint32
}

// Usage holds starts and heartbeats, with every repeated string stored once.
type Usage struct {
	// Shapes remembers the content of lines already parsed into this batch.
	Shapes map[usage.Shape]Content
	// KeepShapes remembers those of starts through a reset, so that their
	// configurations are not sent again. It is for a caller that stops at the first failed write.
	KeepShapes bool

	records                []usageRecord
	uuids, origins, extras dictionary
	configs                configColumns

	// These are filled by blocks, and kept for their memory.
	uuidColumn, markedUUIDs wireStrings
	times                   proto.ColInt64
	configIDs               proto.ColUInt64
}

// Len is the number of records held.
func (u *Usage) Len() int { return len(u.records) }

// Configs is the number of distinct configurations held.
func (u *Usage) Configs() int { return len(u.configs.seen) }

// Origin returns the number by which Append knows an Origin's Key in this batch.
func (u *Usage) Origin(key string) uint32 { return u.origins.add([]byte(key)) }

// Content stores a record's configuration or other keys, unless the batch has them already.
func (u *Usage) Content(record *usage.Record) Content {
	if record.Start {
		return Content{configID: u.configs.add(record)}
	}
	if len(record.Extra) == 0 {
		return Content{}
	}
	extra := make(map[string]string, len(record.Extra))
	for _, pair := range record.Extra {
		extra[pair.Key] = pair.Value
	}
	text, _ := json.Marshal(extra) // a map of strings always marshals
	return Content{extra: u.extras.add(text)}
}

// Append adds a record.
func (u *Usage) Append(origin uint32, uuid []byte, time int64, content Content) {
	u.records = append(u.records, usageRecord{time, content.configID, u.uuids.add(uuid), origin, content.extra})
}

func (u *Usage) reset() {
	keep := u.KeepShapes && len(u.Shapes) < maxKeptShapes
	maps.DeleteFunc(u.Shapes, func(_ usage.Shape, content Content) bool { return !keep || !content.IsStart() })
	u.records, u.configs = u.records[:0], configColumns{}
	u.uuids.reset()
	u.origins.reset()
	u.extras.reset()
}

func (u *Usage) blocks() (configs, records, marks []store.Block) {
	if len(u.records) == 0 {
		return nil, nil, nil
	}
	order := u.uuids.sortedKeys()
	return nonEmpty(u.configs.block()), nonEmpty(u.recordsBlock(order)), nonEmpty(u.marksBlock(order))
}

// recordsBlock lays the records out in the table's order. Sorting the distinct
// UUIDs here is several times cheaper than ClickHouse sorting every row.
func (u *Usage) recordsBlock(order []uint32) store.Block {
	n, next := len(u.records), make([]int32, u.uuids.len()+1)
	for _, record := range u.records {
		next[record.uuid]++
	}
	var filled int32
	for _, key := range order {
		filled, next[key] = filled+next[key], filled
	}
	sorted := make([]int32, n)
	for i, record := range u.records {
		sorted[next[record.uuid]] = int32(i)
		next[record.uuid]++
	}

	u.times, u.configIDs = slices.Grow(u.times[:0], n), slices.Grow(u.configIDs[:0], n)
	origins, extras := u.origins.column(n), u.extras.column(n)
	u.uuidColumn.Reset()
	filled = 0
	for _, key := range order {
		ofUUID, uuid := sorted[filled:next[key]], u.uuids.value(key)
		slices.SortFunc(ofUUID, func(a, b int32) int { return cmp.Compare(u.records[a].time, u.records[b].time) })
		for _, i := range ofUUID {
			record := &u.records[i]
			u.uuidColumn.AppendBytes(uuid)
			u.times, u.configIDs = append(u.times, record.time), append(u.configIDs, record.configID)
			origins.AppendKey(int(record.origin))
			extras.AppendKey(int(record.extra))
		}
		filled = next[key]
	}
	return store.Block{Table: "usage_records", KeepDuplicates: true, Input: proto.Input{
		{Name: "uuid", Data: &u.uuidColumn}, {Name: "log_time", Data: nanoTimes{u.times}},
		{Name: "config_id", Data: u.configIDs}, {Name: "origin", Data: origins}, {Name: "extra", Data: extras},
	}}
}

func (u *Usage) marksBlock(order []uint32) store.Block {
	var (
		prefixes proto.ColStr
		ids      proto.ColUInt64
		last     []byte
	)
	u.markedUUIDs.Reset()
	id, uuids := rand.Uint64(), stringArrays{members: &u.markedUUIDs}
	for _, key := range order {
		uuid := u.uuids.value(key)
		if prefix := uuid[:min(markPrefix, len(uuid))]; !bytes.Equal(prefix, last) {
			last = prefix
			prefixes.AppendBytes(prefix)
			ids, uuids.ends = append(ids, id), append(uuids.ends, 0)
		}
		uuids.members.AppendBytes(uuid)
		uuids.ends[len(uuids.ends)-1] = uint64(uuids.members.Rows())
	}
	return store.Block{Table: "usage_changes", KeepDuplicates: true, Input: proto.Input{
		{Name: "prefix", Data: prefixes}, {Name: "change_id", Data: ids}, {Name: "uuids", Data: uuids},
	}}
}
