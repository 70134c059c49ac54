// Package tacho stores what vLLM and SGLang write about themselves in ClickHouse, and answers what ran, for how long,
// and why it stopped. [Open] a database, write to it with [DB.Ingester], and read it with [DB.Queries].
//
// # The embedded ClickHouse
//
// Unless [Config] names a server, ClickHouse runs in a child process: this same executable, started again. This
// package's init function takes that process over, so main never runs in it and needs no code for it. Packages that
// are initialized before this one are initialized there too, with a nearly empty environment.
package tacho

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/backend"
	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/query"
	"github.com/tachograph/tacho/sql"
)

// Were this left to main, a program that forgot it would run again as its own database.
func init() { embedded.RunIfChild() }

const (
	// DefaultPatience is how long an Ingester waits for a failing ClickHouse unless its options say otherwise.
	DefaultPatience = 30 * time.Second
	// Forever is a retention period or a patience with no end.
	Forever time.Duration = -1
)

// Config says which database to open. DataDir alone gives the embedded ClickHouse.
type Config struct {
	// DataDir is a local folder for the embedded database, checkpoints and the spool. It is made if need be, and
	// other programs and tacho commands can use it at the same time. With a DSN, only an Ingester needs it.
	DataDir string

	// DSN names a server to use in place of the embedded one: clickhouse://user:password@host:9000.
	DSN string
	// ReaderDSN names a user of that server who can only SELECT. Without one, reports work but SQL is refused.
	ReaderDSN string
	// Database is the database's name. The default is the DSN's, else "tacho".
	Database string
	// Cluster spreads a new database over the server's cluster of this name.
	Cluster string

	Retention Retention
	Embedded  Embedded
}

// Retention says how long bulky rows are kept after they are stored. A period stays in force in the database: zero
// leaves it as it is, and Forever removes it.
type Retention struct {
	Logs, Stats, GPUSamples time.Duration
}

// Embedded adjusts the embedded ClickHouse, if this program is the one that starts it.
type Embedded struct {
	// MemoryLimit is in bytes. The default is 4 GiB.
	MemoryLimit int64
	// Library is the path of chDB's libchdb.so. By default it is looked for beside the executable and in the user's
	// cache, and failing that is fetched once with npm.
	Library string
	// Progress, if set, is told about that download.
	Progress io.Writer
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	dataDir string
	backend *backend.Backend
	queries *query.Service
}

// Open starts or reaches ClickHouse, and creates the database or brings it up to date. ctx bounds only that.
// The caller closes the DB.
func Open(ctx context.Context, config Config) (*DB, error) {
	if config.DataDir == "" && config.DSN == "" {
		return nil, errors.New("no database is named: set Config.DataDir for the embedded ClickHouse, or Config.DSN for a server")
	}
	b, err := backend.Open(ctx, backend.Config{
		DSN: config.DSN, ReaderDSN: config.ReaderDSN, Database: config.Database,
		Schema: sql.Options{Cluster: config.Cluster, Retention: sql.Retention(config.Retention)},
		Embedded: embedded.Options{
			DataDir: config.DataDir, MemoryLimit: config.Embedded.MemoryLimit,
			Library: config.Embedded.Library, Progress: config.Embedded.Progress,
		},
		Upgrade: func(ctx context.Context, db *store.DB) error {
			in, err := ingest.New(db, ingest.Options{DataDir: config.DataDir, Patience: DefaultPatience})
			if err != nil {
				return err
			}
			return in.Upgrade(ctx)
		},
	})
	if err != nil {
		return nil, err
	}
	if err := b.DB.Ping(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return &DB{dataDir: config.DataDir, backend: b, queries: query.New(b.DB, b.Reader)}, nil
}

// Ingester returns a writer to the database. An empty options.DataDir is the Config's. Here a zero options.Patience
// is DefaultPatience: a program that follows files, and should outlast any outage, passes Forever.
func (db *DB) Ingester(options ingest.Options) (*ingest.Ingester, error) {
	if options.DataDir = cmp.Or(options.DataDir, db.dataDir); options.DataDir == "" {
		return nil, errors.New("an Ingester needs a folder for checkpoints and refused rows: set Config.DataDir")
	}
	options.Patience = max(cmp.Or(options.Patience, DefaultPatience), 0) // in package ingest, zero has no end
	return ingest.New(db.backend.DB, options)
}

// Queries returns the service that runs reports and read-only SQL.
func (db *DB) Queries() *query.Service { return db.queries }

// Close drops the connections. Call it once imports, daemons and queries have returned. If no other program uses the
// embedded ClickHouse, Close waits for it to leave.
func (db *DB) Close() { db.backend.Close() }
