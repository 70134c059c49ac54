package usage

import (
	"cmp"
	"slices"
)

// Order gives the places of the entries by UUID and time, and keeps them until one is added or dropped.
// Sorting the distinct UUIDs here is several times cheaper than ClickHouse sorting every row.
func (b *Batch) Order() []int32 {
	if len(b.order) == len(b.Entries) {
		return b.order
	}
	keys, next := b.UUIDs.sortedKeys(), make([]int32, b.UUIDs.Len()+1)
	for _, entry := range b.Entries {
		next[entry.UUID]++
	}
	var filled int32
	for _, key := range keys {
		filled, next[key] = filled+next[key], filled
	}
	b.order = slices.Grow(b.order[:0], len(b.Entries))[:len(b.Entries)]
	for i, entry := range b.Entries {
		b.order[next[entry.UUID]] = int32(i)
		next[entry.UUID]++
	}
	filled = 0
	for _, key := range keys {
		slices.SortFunc(b.order[filled:next[key]], func(i, j int32) int { return cmp.Compare(b.Entries[i].Time, b.Entries[j].Time) })
		filled = next[key]
	}
	return b.order
}
