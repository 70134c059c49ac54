// Package cache refreshes engine_cache from the records that have changed.
package cache

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/store"
)

// One statement takes at most this many marks, and marks that name this many
// UUIDs, which bounds its text and its memory.
const (
	sliceMarks = 4000
	sliceUUIDs = 400_000
)

//go:embed refresh.sql
var refreshSQL string

const (
	pendingSQL = `SELECT prefix, change_id, max(length(uuids)) FROM usage_changes GROUP BY prefix, change_id HAVING max(done) = 0 ORDER BY prefix`
	// The clock alone could step back.
	versionSQL = `SELECT greatest(toUInt64(toUnixTimestamp64Nano(now64(9))), max(version) + 1) FROM engine_cache`
)

type mark struct {
	prefix string
	id     uint64
	uuids  uint64
}

// Refresh caches the engines of every UUID that is marked as changed, and
// clears the marks that it read. Any number of processes may run it at once.
func Refresh(ctx context.Context, db *store.DB) error {
	return db.OnEachShard(ctx, refreshShard)
}

func refreshShard(ctx context.Context, db *store.DB) error {
	var (
		m       mark
		pending []mark
	)
	if err := db.Each(ctx, pendingSQL, []any{&m.prefix, &m.id, &m.uuids}, func() { pending = append(pending, m) }); err != nil {
		return err
	}
	if len(pending) > 0 && db.Replicated() {
		// This replica may have a mark before it has the records behind it.
		if err := db.Exec(ctx, "SYSTEM SYNC REPLICA usage_records LIGHTWEIGHT"); err != nil {
			return err
		}
	}
	for len(pending) > 0 {
		n, uuids := 0, uint64(0)
		for ; n < len(pending) && n < sliceMarks && uuids < sliceUUIDs; n++ {
			uuids += pending[n].uuids
		}
		if err := refreshSlice(ctx, db, pending[:n]); err != nil {
			return err
		}
		pending = pending[n:]
	}
	return nil
}

func refreshSlice(ctx context.Context, db *store.DB, marks []mark) error {
	var version uint64
	if err := db.Scan(ctx, versionSQL, &version); err != nil {
		return err
	}
	var (
		keys     []string
		prefixes proto.ColStr
		ids      proto.ColUInt64
		done     proto.ColUInt8
	)
	for _, m := range marks {
		keys = append(keys, fmt.Sprintf("(%s, %d)", macro.Quote(m.prefix), m.id))
		prefixes.Append(m.prefix)
		ids, done = append(ids, m.id), append(done, 1)
	}
	statement, err := macro.Rewrite(refreshSQL, map[string]macro.Func{
		"version": func([]string) (string, error) { return strconv.FormatUint(version, 10), nil },
		"marks":   func([]string) (string, error) { return strings.Join(keys, ", "), nil },
	})
	if err != nil {
		return err
	}
	if err := db.Exec(ctx, statement); err != nil {
		return err
	}
	return db.Insert(ctx, store.Block{Table: "usage_changes", Input: proto.Input{
		{Name: "prefix", Data: prefixes}, {Name: "change_id", Data: ids}, {Name: "done", Data: done},
	}})
}
