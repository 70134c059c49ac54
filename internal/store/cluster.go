package store

import "context"

// OnEachShard runs work on the tables of each shard, which for a single server are db's own.
func (db *DB) OnEachShard(ctx context.Context, work func(context.Context, *DB) error) error {
	return work(ctx, db)
}
