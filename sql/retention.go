package sql

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/store"
)

// Forever is the retention period that removes the one in force.
//
// Deprecated: Use tacho.Forever.
const Forever time.Duration = -1

// Retention says how long bulky rows are kept. Zero leaves a period as it is.
//
// A period counts from when a row was stored, not from the time in it, so
// importing an old file never discards it.
//
// Deprecated: Use tacho.Retention.
type Retention struct {
	Logs, Stats, GPUSamples time.Duration
}

func (r Retention) apply(ctx context.Context, login store.Options, shards []store.Options) error {
	if r == (Retention{}) {
		return nil
	}
	if len(shards) == 0 {
		shards = []store.Options{login}
	}
	for _, shard := range shards {
		err := withDatabase(shard, shard.Database, func(db *store.DB) error {
			for table, period := range map[string]time.Duration{"log_lines": r.Logs, "log_stats": r.Stats, "gpu_readings": r.GPUSamples} {
				if err := retain(ctx, db, table, period); err != nil {
					return fmt.Errorf("set the retention of %s: %w", table, err)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// retain alters the table only if the period differs, because that rewrites its parts.
func retain(ctx context.Context, db *store.DB, table string, period time.Duration) error {
	if period == 0 {
		return nil
	}
	var engine string
	if err := db.Scan(ctx, "SELECT engine_full FROM system.tables WHERE database = currentDatabase() AND name = "+macro.Quote(table), &engine); err != nil {
		return err
	}
	ttl := fmt.Sprintf("TTL stored_at + toIntervalSecond(%d)", int64(period.Seconds()))
	switch {
	case period == Forever && strings.Contains(engine, " TTL "):
		return db.Exec(ctx, "ALTER TABLE "+table+" REMOVE TTL")
	case period != Forever && !strings.Contains(engine, ttl):
		return db.Exec(ctx, "ALTER TABLE "+table+" MODIFY "+ttl)
	}
	return nil
}
