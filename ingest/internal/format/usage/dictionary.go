package usage

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
)

// A Dictionary numbers distinct strings from 1. It holds no pointers and
// allocates nothing for a new string, which a map with string keys would.
type Dictionary struct {
	keys map[uint64]uint32 // by hash; after a collision, by the next free number
	text []byte
	ends []uint32
}

// Len is the greatest key.
func (d *Dictionary) Len() int { return len(d.ends) }

// Value is the string of a key.
func (d *Dictionary) Value(key uint32) []byte {
	if key == 1 {
		return d.text[:d.ends[0]]
	}
	return d.text[d.ends[key-2]:d.ends[key-1]]
}

// Add gives the key of a string, which it copies if it is new.
func (d *Dictionary) Add(value []byte) uint32 {
	if d.keys == nil {
		d.keys = map[uint64]uint32{}
	}
	// A heartbeat often follows its start.
	if last := uint32(d.Len()); last > 0 && bytes.Equal(d.Value(last), value) {
		return last
	}
	for hash := xxh3.Hash(value); ; hash++ {
		key, taken := d.keys[hash]
		if !taken {
			d.text = append(d.text, value...)
			d.ends = append(d.ends, uint32(len(d.text)))
			d.keys[hash] = uint32(len(d.ends))
			return uint32(len(d.ends))
		}
		if bytes.Equal(d.Value(key), value) {
			return key
		}
	}
}

func (d *Dictionary) reset() {
	clear(d.keys)
	d.text, d.ends = d.text[:0], d.ends[:0]
}

// sortedKeys orders the keys by their strings. Sorting their first bytes as numbers leaves few to compare.
func (d *Dictionary) sortedKeys() []uint32 {
	const keyBits = 24 // a batch has far fewer entries
	heads, keys := make([]uint64, d.Len()), make([]uint32, d.Len())
	for i := range heads {
		var head [8]byte
		copy(head[:], d.Value(uint32(i+1)))
		heads[i] = binary.BigEndian.Uint64(head[:])>>keyBits<<keyBits | uint64(i+1)
	}
	slices.Sort(heads)
	first := 0
	for i, head := range heads {
		if keys[i] = uint32(head % (1 << keyBits)); i+1 == len(heads) || heads[i+1]>>keyBits != head>>keyBits {
			slices.SortFunc(keys[first:i+1], func(a, b uint32) int { return bytes.Compare(d.Value(a), d.Value(b)) })
			first = i + 1
		}
	}
	return keys
}
