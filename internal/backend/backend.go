// Package backend opens Tacho's database: it starts or reaches ClickHouse,
// brings the schema up to date and hands out a writer and a reader.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"github.com/tachograph/tacho/internal/engine"
	"github.com/tachograph/tacho/internal/store"
	schema "github.com/tachograph/tacho/sql"
)

// DefaultDatabase is used unless Config or the DSN names another.
const DefaultDatabase = "tacho"

// Config says which ClickHouse to use.
type Config struct {
	Engine    engine.Options // used when DSN is empty
	DSN       string
	ReaderDSN string
	Database  string
	Schema    schema.Options
}

// Backend is an open database. Nothing connects until its first use, so it can
// be opened while ClickHouse is down.
type Backend struct {
	DB     *store.DB
	Reader *store.DB      // for users' SQL; nil with a server and no ReaderDSN
	Engine *engine.Engine // nil with a server
}

// writerSettings are those that Tacho relies on, whatever the server's defaults.
var writerSettings = map[string]string{
	"session_timezone":              "UTC",
	"async_insert":                  "0", // an acknowledged insert must be in a part
	"insert_deduplicate":            "0", // natural keys do that, and a deleted row must be able to return
	"distributed_foreground_insert": "1", // likewise on a cluster: in a part of its shard
	"skip_unavailable_shards":       "0",
	"join_use_nulls":                "0",
}

var databaseName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

// Open checks config and returns the backend. The caller closes it.
func Open(ctx context.Context, config Config) (*Backend, error) {
	b := &Backend{}
	writer, reader, err := b.logins(ctx, config)
	if err != nil {
		return nil, err
	}
	writer.Database = cmp.Or(config.Database, writer.Database, DefaultDatabase)
	if !databaseName.MatchString(writer.Database) {
		return nil, fmt.Errorf("--database %q: use letters, digits, _ and - only", writer.Database)
	}
	maps.Copy(writer.Settings, writerSettings)
	unprepared := writer
	writer.Prepare = func(ctx context.Context) error {
		if b.Engine != nil {
			if _, err := b.Engine.Join(ctx); err != nil {
				return err
			}
		}
		return schema.Migrate(ctx, unprepared, config.Schema)
	}
	if b.DB, err = store.Open(writer); err != nil || reader == nil {
		return b, err
	}
	reader.Database, reader.Prepare = writer.Database, b.DB.Ping
	b.Reader, err = store.Open(*reader)
	return b, err
}

func (b *Backend) logins(ctx context.Context, config Config) (writer store.Options, reader *store.Options, err error) {
	if config.DSN == "" {
		if config.ReaderDSN != "" {
			return writer, nil, errors.New("--clickhouse-reader needs --clickhouse: the embedded engine has its own reader")
		}
		if b.Engine, err = engine.Open(ctx, config.Engine); err != nil {
			return writer, nil, err
		}
		return b.embedded(b.Engine.Credentials.Writer), new(b.embedded(b.Engine.Credentials.Reader)), nil
	}
	if writer, err = store.ParseDSN(config.DSN); err != nil {
		return writer, nil, fmt.Errorf("--clickhouse: %w", err)
	}
	if config.ReaderDSN == "" {
		return writer, nil, nil
	}
	parsed, err := store.ParseDSN(config.ReaderDSN)
	if err != nil {
		return writer, nil, fmt.Errorf("--clickhouse-reader: %w", err)
	}
	return writer, &parsed, nil
}

func (b *Backend) embedded(login engine.Login) store.Options {
	return store.Options{
		Addresses: []string{"the embedded engine"}, Dial: b.Engine.Dial,
		User: login.User, Password: login.Password, Settings: map[string]string{},
	}
}

// Close drops the connections and lets go of the embedded engine.
func (b *Backend) Close() {
	if b.Reader != nil {
		_ = b.Reader.Close()
	}
	_ = b.DB.Close()
	if b.Engine != nil {
		b.Engine.Close()
	}
}
