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
	slots []uint32 // keys, each at its hash or the next free place; at most half are taken
	text  []byte
	ends  []uint32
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
	// A heartbeat often follows its start.
	if last := uint32(d.Len()); last > 0 && bytes.Equal(d.Value(last), value) {
		return last
	}
	if 2*d.Len() >= len(d.slots) {
		d.slots = make([]uint32, max(2*len(d.slots), 16))
		for key := range uint32(d.Len()) {
			*d.slot(d.Value(key + 1)) = key + 1
		}
	}
	slot := d.slot(value)
	if *slot == 0 {
		d.text = append(d.text, value...)
		d.ends = append(d.ends, uint32(len(d.text)))
		*slot = uint32(d.Len())
	}
	return *slot
}

// slot holds the key of a string, or is the free one where that belongs.
func (d *Dictionary) slot(value []byte) *uint32 {
	for at := xxh3.Hash(value); ; at++ {
		if slot := &d.slots[at&uint64(len(d.slots)-1)]; *slot == 0 || bytes.Equal(d.Value(*slot), value) {
			return slot
		}
	}
}

func (d *Dictionary) reset() {
	clear(d.slots)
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
