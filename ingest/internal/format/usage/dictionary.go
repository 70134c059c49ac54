package usage

import (
	"bytes"
	"cmp"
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

// SortedKeys orders the keys by their strings, comparing the first eight bytes as a number.
func (d *Dictionary) SortedKeys() []uint32 {
	heads, keys := make([]uint64, d.Len()+1), make([]uint32, d.Len())
	for i := range keys {
		var head [8]byte
		keys[i] = uint32(i + 1)
		copy(head[:], d.Value(keys[i]))
		heads[i+1] = binary.BigEndian.Uint64(head[:])
	}
	slices.SortFunc(keys, func(a, b uint32) int {
		if heads[a] != heads[b] {
			return cmp.Compare(heads[a], heads[b])
		}
		return bytes.Compare(d.Value(a), d.Value(b))
	})
	return keys
}
