package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/source"
	"github.com/tachograph/tacho/internal/macro"
)

// Rows are keyed by their content, so whoever sent the same bytes would write to the same rows. Keys that no view shows
// are therefore hashed with the tenant. An engine's UUID is shown, so it stays with whoever stored it first, and another
// tenant's records go under a longer name.

// uuidsAtOnce keeps a statement on the longest UUIDs within ClickHouse's limit on its length.
const uuidsAtOnce = 800

// confine gives a batch's rows their tenants' keys. The batch that it is given can be written again.
func (s *Sink) confine(ctx context.Context, batch *pipeline.Batch) (*pipeline.Batch, error) {
	if err := s.confineEngines(ctx, &batch.Usage, batch.Origins); err != nil {
		return nil, err
	}
	own := *batch
	own.Documents, own.Rejects, own.Logs = slices.Clone(batch.Documents), slices.Clone(batch.Rejects), slices.Clone(batch.Logs)
	for i, d := range own.Documents {
		own.Documents[i].ID = d.Origin.Own(d.ID)
	}
	for i, r := range own.Rejects {
		own.Rejects[i].SourceID = batch.Origins[r.Origin].Own(r.SourceID)
	}
	for i, c := range own.Logs {
		if origin := c.Piece.Origin; len(origin.Forced) > 0 {
			chunk := *c
			chunk.Reading, own.Logs[i] = origin.Own(c.Reading), &chunk
		}
	}
	return &own, nil
}

// A holder is an origin that has records under a UUID. Its labels are the current ones, and its id is of those it came with.
type holder struct {
	id     uint64
	labels map[string]string
}

// admits reports whether the holder's engine has every label that is forced on the sender, or had when it came.
func (h holder) admits(sender *engineUse) bool {
	return h.id == sender.originID || !slices.ContainsFunc(sender.origin.Forced, func(key string) bool { return h.labels[key] != sender.origin.Labels[key] })
}

// An engineUse is one tenant's records under one UUID.
type engineUse struct {
	uuid, aside string
	origin      source.Origin
	originID    uint64
	name        string // which of the two they are stored under
}

// engineHolders has the holders that are known, by UUID, among them those whose rows are still on their way.
type engineHolders struct {
	sync.Mutex
	of map[string][]holder
}

// place names a use after the records that its tenant has already. What went aside stays there.
func (e *engineHolders) place(use *engineUse) (placed bool) {
	for _, name := range []string{use.aside, use.uuid} {
		if slices.ContainsFunc(e.of[name], func(h holder) bool { return h.admits(use) }) {
			use.name = name
			return true
		}
	}
	return false
}

func (s *Sink) confineEngines(ctx context.Context, batch *usage.Batch, origins map[string]source.Origin) error {
	tenants := map[uint32]source.Origin{}
	for key := range uint32(batch.Origins.Len()) {
		if origin := origins[string(batch.Origins.Value(key+1))]; len(origin.Forced) > 0 {
			tenants[key+1] = origin
		}
	}
	if len(tenants) == 0 {
		return nil
	}
	var uses []*engineUse // in the order of arrival
	useOf := map[[2]uint32]*engineUse{}
	for _, entry := range batch.Entries {
		pair := [2]uint32{entry.UUID, entry.Origin}
		if origin, confined := tenants[entry.Origin]; confined && useOf[pair] == nil {
			uuid := string(batch.UUIDs.Value(entry.UUID))
			aside := fmt.Sprintf("%.111s@%016x", uuid, origin.Own(xxh3.HashString(uuid)))
			useOf[pair] = &engineUse{uuid: uuid, aside: aside, origin: origin, originID: xxh3.Hash(batch.Origins.Value(entry.Origin))}
			uses = append(uses, useOf[pair])
		}
	}
	if err := s.nameEngines(ctx, uses); err != nil {
		return err
	}
	for i, entry := range batch.Entries {
		if use := useOf[[2]uint32{entry.UUID, entry.Origin}]; use != nil && use.name != use.uuid {
			batch.Rename(i, use.name)
		}
	}
	return nil
}

// nameEngines costs a query only for UUIDs that are new to their tenant in this process.
func (s *Sink) nameEngines(ctx context.Context, uses []*engineUse) error {
	holders := &s.engineHolders
	holders.Lock()
	defer holders.Unlock()
	if holders.of == nil || len(holders.of) > maxRemembered {
		holders.of = map[string][]holder{}
	}
	for some := range slices.Chunk(slices.DeleteFunc(uses, holders.place), uuidsAtOnce/2) {
		var names []string
		for _, use := range some {
			names = append(names, macro.Quote(use.uuid), macro.Quote(use.aside))
		}
		stored, err := selectAll[struct {
			UUID string `ch:"key"`
			originRow
		}](ctx, s, "origins of keys", statement("readers of engines", strings.Join(names, ",")))
		if err != nil {
			return err
		}
		for _, row := range stored {
			holders.of[row.UUID] = append(holders.of[row.UUID], holder{row.ID, row.Labels})
		}
		for _, use := range some {
			if holders.place(use) {
				continue
			}
			if use.name = use.uuid; len(holders.of[use.uuid]) > 0 {
				use.name = use.aside
			}
			holders.of[use.name] = append(holders.of[use.name], holder{use.originID, use.origin.Labels})
		}
	}
	return nil
}
