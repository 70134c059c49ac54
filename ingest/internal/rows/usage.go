package rows

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/usage"
	"github.com/tachograph/tacho/internal/store"
)

// markPrefix is how many leading bytes the UUIDs of one change mark share. The
// tables are sharded by the same bytes, which keeps a mark beside its records.
const markPrefix = 2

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

	records                []usageRecord
	uuids, origins, extras dictionary
	configs                configColumns

	sorted     []usageRecord
	uuidColumn proto.ColStr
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
	clear(u.Shapes)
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
	next := make([]int32, len(u.uuids.values)+1)
	for _, record := range u.records {
		next[record.uuid]++
	}
	var filled int32
	for _, key := range order {
		filled, next[key] = filled+next[key], filled
	}
	u.sorted = slices.Grow(u.sorted[:0], len(u.records))[:len(u.records)]
	for _, record := range u.records {
		u.sorted[next[record.uuid]] = record
		next[record.uuid]++
	}
	filled = 0
	for _, key := range order {
		slices.SortFunc(u.sorted[filled:next[key]], func(a, b usageRecord) int { return cmp.Compare(a.time, b.time) })
		filled = next[key]
	}

	n := len(u.sorted)
	times, configs := make(proto.ColInt64, n), make(proto.ColUInt64, n)
	origins, extras := u.origins.column(n), u.extras.column(n)
	u.uuidColumn.Reset()
	for i, record := range u.sorted {
		u.uuidColumn.Append(u.uuids.values[record.uuid-1])
		times[i], configs[i] = record.time, record.configID
		origins.AppendKey(int(record.origin))
		extras.AppendKey(int(record.extra))
	}
	return store.Block{Table: "usage_records", Input: proto.Input{
		{Name: "uuid", Data: &u.uuidColumn}, {Name: "log_time", Data: nanoTimes{times}},
		{Name: "config_id", Data: configs}, {Name: "origin", Data: origins}, {Name: "extra", Data: extras},
	}}
}

func (u *Usage) marksBlock(order []uint32) store.Block {
	var (
		prefixes, members proto.ColStr
		ids, ends         proto.ColUInt64
		last              string
	)
	id := rand.Uint64()
	for _, key := range order {
		uuid := u.uuids.values[key-1]
		if prefix := uuid[:min(markPrefix, len(uuid))]; prefix != last {
			last = prefix
			prefixes.Append(prefix)
			ids, ends = append(ids, id), append(ends, 0)
		}
		members.Append(uuid)
		ends[len(ends)-1] = uint64(members.Rows())
	}
	return store.Block{Table: "usage_changes", Input: proto.Input{
		{Name: "prefix", Data: prefixes}, {Name: "change_id", Data: ids},
		{Name: "uuids", Data: &proto.ColArr[string]{Offsets: ends, Data: &members}},
	}}
}

// dictionary numbers distinct strings from 1. Key 0 is the empty string.
type dictionary struct {
	keys   map[string]uint32
	values []string
}

func (d *dictionary) add(value []byte) uint32 {
	key, ok := d.keys[string(value)]
	if !ok {
		if d.keys == nil {
			d.keys = map[string]uint32{}
		}
		text := string(value)
		d.values = append(d.values, text)
		key = uint32(len(d.values))
		d.keys[text] = key
	}
	return key
}

func (d *dictionary) reset() {
	clear(d.keys)
	clear(d.values)
	d.values = d.values[:0]
}

// sortedKeys orders the keys by their strings, comparing the first eight bytes as a number.
func (d *dictionary) sortedKeys() []uint32 {
	type entry struct {
		head uint64
		key  uint32
	}
	entries := make([]entry, len(d.values))
	for i, value := range d.values {
		var head [8]byte
		copy(head[:], value)
		entries[i] = entry{binary.BigEndian.Uint64(head[:]), uint32(i + 1)}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return cmp.Compare(d.values[a.key-1], d.values[b.key-1])
	})
	keys := make([]uint32, len(entries))
	for i, e := range entries {
		keys[i] = e.key
	}
	return keys
}

func (d *dictionary) column(rows int) *proto.ColLowCardinalityRaw {
	index := new(proto.ColStr)
	index.Append("")
	index.AppendArr(d.values)
	if index.Rows() <= 1<<8 {
		return &proto.ColLowCardinalityRaw{Index: index, Key: proto.KeyUInt8, Keys8: make(proto.ColUInt8, 0, rows)}
	}
	return &proto.ColLowCardinalityRaw{Index: index, Key: proto.KeyUInt32, Keys32: make(proto.ColUInt32, 0, rows)}
}
