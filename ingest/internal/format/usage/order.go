package usage

import (
	"cmp"
	"slices"
)

// Sorted gives the entries by UUID and time, and keeps them so until they change.
// Sorting the distinct UUIDs here is several times cheaper than ClickHouse sorting every row.
func (b *Batch) Sorted() []Entry {
	if len(b.sorted) == len(b.Entries) {
		return b.sorted
	}
	keys, next := b.UUIDs.sortedKeys(), make([]int32, b.UUIDs.Len()+1)
	for _, entry := range b.Entries {
		next[entry.UUID]++
	}
	var filled int32
	for _, key := range keys {
		filled, next[key] = filled+next[key], filled
	}
	b.sorted = slices.Grow(b.sorted[:0], len(b.Entries))[:len(b.Entries)]
	for _, entry := range b.Entries {
		b.sorted[next[entry.UUID]] = entry
		next[entry.UUID]++
	}
	filled = 0
	for _, key := range keys {
		slices.SortFunc(b.sorted[filled:next[key]], func(a, b Entry) int { return cmp.Compare(a.Time, b.Time) })
		filled = next[key]
	}
	return b.sorted
}

// Rename gives the entry at a place another UUID.
func (b *Batch) Rename(place int, uuid string) {
	b.Entries[place].UUID, b.sorted = b.UUIDs.Add([]byte(uuid)), b.sorted[:0]
}
