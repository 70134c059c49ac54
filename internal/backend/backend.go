// Package backend opens Tacho's database: it starts or reaches ClickHouse,
// brings the schema up to date and hands out a writer and a reader.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"regexp"

	"golang.org/x/sync/errgroup"

	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/store"
	schema "github.com/tachograph/tacho/sql"
)

// DefaultDatabase is used unless Config or the DSN names another.
const DefaultDatabase = "tacho"

// Config says which ClickHouse to use.
type Config struct {
	Embedded  embedded.Options // used when DSN is empty
	DSN       string
	ReaderDSN string
	Database  string
	Schema    schema.Options
	// Upgrade, if set, finishes with the data what a migration has begun, before anything else uses the database.
	Upgrade func(context.Context, *store.DB) error
	// WritesFirst leaves the views as they are at the start, for a command that brings them up to date as it writes.
	// In a new database it can then write before they exist.
	WritesFirst bool
}

// Backend is an open database. Nothing connects until its first use, so it can
// be opened while ClickHouse is down.
type Backend struct {
	DB       *store.DB
	Reader   *store.DB        // for users' SQL; nil with a server and no ReaderDSN
	Embedded *embedded.Server // nil with a server

	config    Config
	stale     error
	finishing *background // a new database's schema
}

// writerSettings are those that Tacho relies on, whatever the server's defaults.
var writerSettings = map[string]string{
	"session_timezone":                        "UTC",
	"async_insert":                            "0", // an acknowledged insert must be in a part
	"insert_deduplicate":                      "0", // natural keys do that, and a deleted row must be able to return
	"distributed_foreground_insert":           "1", // likewise on a cluster: in a part of its shard
	"skip_unavailable_shards":                 "0",
	"load_balancing":                          "in_order", // a refresh reads the replica that it has waited for
	"max_partitions_per_insert_block":         "0",        // a backfill can span years of weeks
	"optimize_move_to_prewhere_if_final":      "1",
	"compile_expressions":                     "0", // compiling the views' expressions takes seconds and saves milliseconds
	"compile_aggregate_expressions":           "0",
	"compile_sort_description":                "0",
	"join_algorithm":                          "hash", // the views join to small tables, where the parallel kind only costs
	"allow_nondeterministic_mutations":        "1",    // replicas refuse a delete that has a subquery
	"enable_shared_storage_snapshot_in_query": "1",    // off before 25.12
	"join_use_nulls":                          "0",
}

// serverDefaults make the writer read what it has written where a server has replicas. Other tables ignore them, and a DSN can change them.
var serverDefaults = map[string]string{
	"select_sequential_consistency": "1",    // on ClickHouse Cloud, each connection may reach another node
	"insert_quorum":                 "auto", // a checkpoint must not move past rows that only one replica has
	"prefer_localhost_replica":      "0",    // all daemons use the same replica, whichever server each has reached
}

var databaseName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

// Check finds the mistakes in a configuration that need no connection to find.
func (c Config) Check() error {
	_, _, err := c.logins()
	return err
}

// logins returns nil for a login that no DSN gives.
func (c Config) logins() (writer, reader *store.Options, err error) {
	if c.DSN != "" {
		parsed, err := store.ParseDSN(c.DSN)
		if err != nil {
			return nil, nil, fmt.Errorf("--clickhouse: %w", err)
		}
		for name, value := range serverDefaults {
			parsed.Settings[name] = cmp.Or(parsed.Settings[name], value)
		}
		writer = &parsed
	}
	if c.ReaderDSN != "" {
		parsed, err := store.ParseDSN(c.ReaderDSN)
		if err != nil {
			return nil, nil, fmt.Errorf("--clickhouse-reader: %w", err)
		}
		reader = &parsed
	}
	if reader != nil && writer == nil {
		return nil, nil, errors.New("--clickhouse-reader needs --clickhouse: the embedded ClickHouse has its own reader")
	}
	if c.Schema.Cluster != "" && writer == nil {
		return nil, nil, errors.New("--cluster needs --clickhouse, naming any server of the cluster")
	}
	if c.Database != "" && !databaseName.MatchString(c.Database) {
		return nil, nil, fmt.Errorf("--database %q: use letters, digits, _ and - only", c.Database)
	}
	return writer, reader, nil
}

// Open returns the backend without connecting. The caller closes it.
func Open(ctx context.Context, config Config) (*Backend, error) {
	writer, reader, err := config.logins()
	if err != nil {
		return nil, err
	}
	b := &Backend{config: config, finishing: newBackground(ctx)}
	if writer == nil {
		if b.Embedded, err = embedded.Open(ctx, config.Embedded); err != nil {
			return nil, err
		}
		writer, reader = new(b.loopback(b.Embedded.Credentials.Writer)), new(b.loopback(b.Embedded.Credentials.Reader))
	}
	writer.Database = cmp.Or(config.Database, writer.Database, DefaultDatabase)
	maps.Copy(writer.Settings, writerSettings)
	unprepared := *writer
	opened := ctx
	if writer.AwaitViews = b.finishing.wait; config.WritesFirst && !config.Schema.Scratch {
		config.Schema.Later = b.finishing
	}
	writer.Prepare = func(ctx context.Context) ([]store.Options, error) {
		login := unprepared
		if b.Embedded != nil {
			// The schema's files are read while it starts.
			var starting errgroup.Group
			starting.Go(func() error {
				_, err := b.Embedded.Join(ctx)
				return err
			})
			login.Prepare = func(context.Context) ([]store.Options, error) { return nil, starting.Wait() }
		}
		shards, err := schema.Migrate(ctx, login, config.Schema)
		if err != nil {
			return nil, err
		}
		// It may take longer than the operation that happens to come first would wait.
		return shards, b.upgrade(opened, unprepared, shards)
	}
	if b.DB, err = store.Open(*writer); err != nil || reader == nil {
		return b, err
	}
	reader.Database = writer.Database
	reader.Prepare = func(ctx context.Context) ([]store.Options, error) { return nil, b.DB.AwaitViews(ctx) }
	b.Reader, err = store.Open(*reader)
	return b, err
}

func (b *Backend) upgrade(ctx context.Context, login store.Options, shards []store.Options) error {
	login.Prepare = func(context.Context) ([]store.Options, error) { return shards, nil }
	db, err := store.Open(login)
	if err != nil {
		return err
	}
	defer db.Close()
	if upgrade := b.config.Upgrade; upgrade != nil {
		if err := upgrade(ctx, db); err != nil {
			return err
		}
	}
	if b.config.WritesFirst {
		return nil
	}
	// Views that are behind are of more use than none, and must not keep anything from being stored.
	if b.stale = (derive.Refresher{DB: db}).CatchUp(ctx); b.stale != nil && ctx.Err() == nil {
		slog.Warn("the views may be out of date", "error", b.stale)
	}
	return ctx.Err()
}

// Stale says why the views could not be brought up to date at the first use of DB, or is nil.
func (b *Backend) Stale() error { return b.stale }

// Reach fails if a server cannot be used, or the embedded ClickHouse's library
// cannot be had. It does not wait for that server to start.
func (b *Backend) Reach(ctx context.Context) error {
	if b.Embedded == nil {
		return b.DB.Ping(ctx)
	}
	_, err := embedded.Library(ctx, b.config.Embedded.Library, cmp.Or(b.config.Embedded.Progress, io.Discard))
	return err
}

func (b *Backend) loopback(login embedded.Login) store.Options {
	return store.Options{
		Addresses: []string{"the embedded ClickHouse"}, Dial: b.Embedded.Dial, Unconfined: !embedded.Confined(),
		User: login.User, Password: login.Password, Settings: map[string]string{},
	}
}

// Close drops the connections and lets go of the embedded ClickHouse.
func (b *Backend) Close() {
	_ = b.finishing.wait() // the next start would finish it
	if b.Reader != nil {
		_ = b.Reader.Close()
	}
	_ = b.DB.Close()
	if b.Embedded != nil {
		b.Embedded.Close()
	}
}
