// Package derive keeps engine_cache fresh, from the records that have changed.
package derive

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/ClickHouse/ch-go/proto"
	"golang.org/x/sync/errgroup"

	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/store"
)

// One statement takes at most this many marks, and marks that name this many
// UUIDs, which bounds its text and its memory.
const (
	sliceMarks = 4000
	sliceUUIDs = 400_000

	leastSliceUUIDs = 10_000
	slicesAtOnce    = 2

	// manyUUIDs is the least for which a whole range is worth considering.
	manyUUIDs = 500
)

//go:embed refresh.sql
var refreshSQL string

const (
	pendingSQL = `SELECT prefix, change_id, max(length(uuids)) FROM usage_changes GROUP BY prefix, change_id HAVING max(done) = 0 ORDER BY prefix`
	// The clock alone could step back.
	versionSQL = `SELECT greatest(toUInt64(toUnixTimestamp64Nano(now64(9))), max(version) + 1) FROM engine_cache`
	cachedSQL  = `SELECT count() FROM engine_cache WHERE `
	markedSQL  = `uuid IN (SELECT arrayJoin(uuids) FROM usage_changes WHERE (prefix, change_id) IN (%s))`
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
	var total uint64
	for _, m := range pending {
		total += m.uuids
	}
	var group errgroup.Group
	group.SetLimit(slicesAtOnce)
	for size := min(max(total/slicesAtOnce, leastSliceUUIDs), sliceUUIDs); len(pending) > 0; {
		n, uuids := 0, uint64(0)
		// Marks of one prefix stay together where they can, because they often name the same UUIDs.
		for ; n < len(pending) && n < sliceMarks && (uuids < size || pending[n].prefix == pending[n-1].prefix); n++ {
			uuids += pending[n].uuids
		}
		slice := pending[:n]
		group.Go(func() error { return refreshSlice(ctx, db, slice) })
		pending = pending[n:]
	}
	return group.Wait()
}

func refreshSlice(ctx context.Context, db *store.DB, marks []mark) error {
	var version uint64
	if err := db.Scan(ctx, versionSQL, &version); err != nil {
		return err
	}
	var (
		prefixes proto.ColStr
		ids      proto.ColUInt64
		done     proto.ColUInt8
	)
	for _, m := range marks {
		prefixes.Append(m.prefix)
		ids, done = append(ids, m.id), append(done, 1)
	}
	changed, err := condition(ctx, db, marks)
	if err != nil {
		return err
	}
	statement, err := macro.Rewrite(refreshSQL, map[string]macro.Func{
		"version": func([]string) (string, error) { return strconv.FormatUint(version, 10), nil },
		"changed": func([]string) (string, error) { return changed, nil },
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

// condition selects at least the UUIDs that the marks name. When those are most
// of their range, deriving all of it is quicker than picking them out.
func condition(ctx context.Context, db *store.DB, marks []mark) (string, error) {
	var named, cached uint64
	keys := make([]string, len(marks))
	for i, m := range marks {
		keys[i], named = fmt.Sprintf("(%s, %d)", macro.Quote(m.prefix), m.id), named+m.uuids
	}
	// A UUID is ASCII, so this is above every one with the last prefix.
	inRange := fmt.Sprintf("uuid >= %s AND uuid < %s || '\\xff'", macro.Quote(marks[0].prefix), macro.Quote(marks[len(marks)-1].prefix))
	if named >= manyUUIDs {
		if err := db.Scan(ctx, cachedSQL+inRange, &cached); err != nil || cached < named {
			return inRange, err
		}
	}
	return fmt.Sprintf(markedSQL, strings.Join(keys, ", ")), nil
}
