package rows

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/zeebo/xxh3"
)

// dictionary numbers distinct strings from 1. It holds no pointers and
// allocates nothing for a new string, which a map with string keys would.
type dictionary struct {
	keys map[uint64]uint32 // by hash; after a collision, by the next free number
	text []byte
	ends []uint32
}

func (d *dictionary) len() int { return len(d.ends) }

func (d *dictionary) value(key uint32) []byte {
	if key == 1 {
		return d.text[:d.ends[0]]
	}
	return d.text[d.ends[key-2]:d.ends[key-1]]
}

func (d *dictionary) add(value []byte) uint32 {
	if d.keys == nil {
		d.keys = map[uint64]uint32{}
	}
	for hash := xxh3.Hash(value); ; hash++ {
		key, taken := d.keys[hash]
		if !taken {
			d.text = append(d.text, value...)
			d.ends = append(d.ends, uint32(len(d.text)))
			d.keys[hash] = uint32(len(d.ends))
			return uint32(len(d.ends))
		}
		if bytes.Equal(d.value(key), value) {
			return key
		}
	}
}

func (d *dictionary) reset() {
	clear(d.keys)
	d.text, d.ends = d.text[:0], d.ends[:0]
}

// sortedKeys orders the keys by their strings, comparing the first eight bytes as a number.
func (d *dictionary) sortedKeys() []uint32 {
	heads, keys := make([]uint64, d.len()+1), make([]uint32, d.len())
	for i := range keys {
		var head [8]byte
		keys[i] = uint32(i + 1)
		copy(head[:], d.value(keys[i]))
		heads[i+1] = binary.BigEndian.Uint64(head[:])
	}
	slices.SortFunc(keys, func(a, b uint32) int {
		if heads[a] != heads[b] {
			return cmp.Compare(heads[a], heads[b])
		}
		return bytes.Compare(d.value(a), d.value(b))
	})
	return keys
}

// column is an empty LowCardinality column over the strings, in which key 0 is the empty string.
func (d *dictionary) column(rows int) *proto.ColLowCardinalityRaw {
	index := new(proto.ColStr)
	index.Append("")
	for key := range uint32(d.len()) {
		index.AppendBytes(d.value(key + 1))
	}
	if index.Rows() <= 1<<8 {
		return &proto.ColLowCardinalityRaw{Index: index, Key: proto.KeyUInt8, Keys8: make(proto.ColUInt8, 0, rows)}
	}
	return &proto.ColLowCardinalityRaw{Index: index, Key: proto.KeyUInt32, Keys32: make(proto.ColUInt32, 0, rows)}
}
