package store

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// OnEachShard runs work on the tables of every shard at once. On a single server they are db's own.
func (db *DB) OnEachShard(ctx context.Context, work func(context.Context, *DB) error) error {
	if err := db.prepare(ctx); err != nil {
		return err
	}
	if len(db.shards) == 0 {
		return work(ctx, db)
	}
	var group errgroup.Group // a shard that is down does not stop the others
	for _, shard := range db.shards {
		group.Go(func() error { return work(ctx, shard) })
	}
	return group.Wait()
}

// Replicated reports whether what db reads can lag behind what was written to another replica.
func (db *DB) Replicated() bool { return db.options.Replicated }
