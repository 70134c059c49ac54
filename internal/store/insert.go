package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/chpool"
	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/internal/macro"
)

// Block is rows for one table, by column.
type Block struct {
	Table string
	Input proto.Input
	// KeepDuplicates leaves those within the block to a later merge, which saves a pass over it.
	KeepDuplicates bool
	// LaterIndex names a skip index that is left to that merge too, which would build it again.
	LaterIndex string
}

// Rows is the number of rows in the block.
func (b Block) Rows() int {
	if len(b.Input) == 0 {
		return 0
	}
	return b.Input[0].Data.Rows()
}

// Insert writes a block and returns once it is on disk. It may write the block
// twice, which the natural key of every table makes harmless.
func (db *DB) Insert(ctx context.Context, block Block) error {
	return db.insert(ctx, block.Input.Into(block.Table), block)
}

// InsertRange is Insert for the block's rows from, up to but not including, to.
func (db *DB) InsertRange(ctx context.Context, block Block, from, to int) error {
	var structure []string
	for _, column := range block.Input {
		structure = append(structure, Identifier(column.Name)+" "+string(column.Data.Type()))
	}
	return db.insert(ctx, fmt.Sprintf("INSERT INTO %s %s SELECT * FROM input(%s) LIMIT %d OFFSET %d FORMAT Native",
		Identifier(block.Table), block.Input.Columns(), macro.Quote(strings.Join(structure, ", ")), to-from, from), block)
}

func (db *DB) insert(ctx context.Context, statement string, block Block) error {
	if err := db.prepare(ctx); err != nil {
		return err
	}
	err := db.send(ctx, ch.Query{Body: statement, Input: block.Input, Settings: []ch.Setting{
		{Key: "optimize_on_insert", Value: strconv.FormatBool(!block.KeepDuplicates)},
		{Key: "exclude_materialize_skip_indexes_on_insert", Value: block.LaterIndex},
		// From 26.2 this overrides insert_deduplicate, and rows that were deleted could not return. Older servers ignore it here.
		{Key: "deduplicate_insert", Value: "disable"},
	}})
	if err != nil {
		return fmt.Errorf("insert into %s: %w", block.Table, err)
	}
	return nil
}

func (db *DB) send(ctx context.Context, query ch.Query) error {
	for {
		reused := db.inserters.Stat().IdleResources() > 0
		client, err := db.inserters.Acquire(ctx)
		if err != nil {
			return db.explain(err)
		}
		if err = client.Do(ctx, query); err == nil {
			client.Release()
			return nil
		}
		_ = client.Close()
		// An idle connection may have outlived its server; only a fresh one's failure counts.
		if !reused || ch.IsException(err) || ctx.Err() != nil {
			return db.explain(err)
		}
	}
}

// newInserters does not connect.
func (db *DB) newInserters() (*chpool.Pool, error) {
	options := ch.Options{
		Database: db.options.Database, User: db.options.User, Password: db.options.Password,
		Dialer: dialer{db}, ClientName: "tacho", HandshakeTimeout: 30 * time.Second,
	}
	if db.options.Dial == nil {
		options.Compression = ch.CompressionLZ4 // pays on a network, not on loopback
	}
	for name, value := range db.options.Settings {
		options.Settings = append(options.Settings, ch.Setting{Key: name, Value: value})
	}
	return chpool.New(context.Background(), chpool.Options{ClientOptions: options, MaxConns: maxConnections, MaxConnIdleTime: 5 * time.Minute})
}

type dialer struct{ db *DB }

func (d dialer) DialContext(ctx context.Context, _, _ string) (net.Conn, error) {
	return d.db.dial(ctx)
}

// Delete removes the rows of a table that meet a condition, and returns once they are gone.
func (db *DB) Delete(ctx context.Context, table, condition string) error {
	return db.OnEachShard(ctx, func(ctx context.Context, shard *DB) error {
		var matching uint64
		err := shard.Scan(ctx, "SELECT count() FROM "+Identifier(table)+" WHERE "+condition, &matching)
		if err != nil || matching == 0 {
			return err
		}
		return shard.execSlow(ctx, "DELETE FROM "+Identifier(table)+" WHERE "+condition)
	})
}

// Compact merges a table whole if more than a twentieth of its rows have been replaced. ClickHouse would leave
// those in a large part for as long as no other is of its size, and FINAL reads them all.
func (db *DB) Compact(ctx context.Context, table string) error {
	const leastReplaced = 10_000
	return db.OnEachShard(ctx, func(ctx context.Context, shard *DB) error {
		var all, current uint64
		err := shard.Scan(ctx, fmt.Sprintf("SELECT assumeNotNull((SELECT count() FROM %[1]s)), count() FROM %[1]s FINAL", Identifier(table)), &all, &current)
		if err != nil || all < current+max(current/20, leastReplaced) {
			return err
		}
		// A long merge is silent, and goes on without us.
		if err := shard.Exec(ctx, "OPTIMIZE TABLE "+Identifier(table)+" FINAL"); !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		return nil
	})
}

// Update changes the rows of a table in place, by "COLUMN = VALUE WHERE CONDITION", and returns once all replicas have.
func (db *DB) Update(ctx context.Context, table, change string) error {
	return db.OnEachShard(ctx, func(ctx context.Context, shard *DB) error {
		return shard.execSlow(ctx, "ALTER TABLE "+Identifier(table)+" UPDATE "+change+" SETTINGS mutations_sync = 2")
	})
}
