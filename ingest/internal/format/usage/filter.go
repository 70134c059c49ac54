package usage

import "slices"

// Drop removes some entries, with all that only they refer to. Nothing may be added after it, until Reset.
func (b *Batch) Drop(drop func(Entry) bool) {
	if !slices.ContainsFunc(b.Entries, drop) {
		return
	}
	kept := slices.DeleteFunc(b.Entries, drop)
	uuids, origins, extras := b.UUIDs, b.Origins, b.Extras
	b.Entries, b.sorted, b.Starts, b.UUIDs, b.Origins, b.Extras = kept[:0], nil, 0, Dictionary{}, Dictionary{}, Dictionary{}
	for _, e := range kept {
		if e.Extra != 0 {
			e.Extra = b.Extras.Add(extras.Value(e.Extra))
		}
		b.append(b.Origins.Add(origins.Value(e.Origin)), uuids.Value(e.UUID), e.Time, e.Content)
	}
	b.GatherConfigs()
}

// GatherConfigs makes Configs those of all its starts, also the ones that an earlier batch has stored.
func (b *Batch) GatherConfigs() {
	clear(b.Configs)
	for _, e := range b.Entries {
		if e.ConfigID != 0 {
			b.Configs[e.ConfigID] = b.shapeConfigs[e.ConfigID]
		}
	}
}
