package store

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/internal/macro"
)

// Block is rows for one table, by column.
type Block struct {
	Table string
	Input proto.Input
	// KeepDuplicates leaves those within the block to a later merge, which saves a pass over it.
	KeepDuplicates bool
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
	for {
		client, reused, err := db.inserter(ctx)
		if err != nil {
			return db.explain(err)
		}
		err = client.Do(ctx, ch.Query{Body: statement, Input: block.Input, Settings: []ch.Setting{
			{Key: "optimize_on_insert", Value: strconv.FormatBool(!block.KeepDuplicates)},
		}})
		if err == nil {
			select {
			case db.inserters <- client:
			default:
				_ = client.Close()
			}
			return nil
		}
		_ = client.Close()
		// An idle connection may have outlived its server; only a fresh one's failure counts.
		if !reused || ch.IsException(err) || ctx.Err() != nil {
			return fmt.Errorf("insert into %s: %w", block.Table, db.explain(err))
		}
	}
}

func (db *DB) inserter(ctx context.Context) (client *ch.Client, reused bool, err error) {
	select {
	case client := <-db.inserters:
		return client, true, nil
	default:
	}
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
	client, err = ch.Dial(ctx, options)
	return client, false, err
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
		return shard.Exec(ctx, "DELETE FROM "+Identifier(table)+" WHERE "+condition)
	})
}
