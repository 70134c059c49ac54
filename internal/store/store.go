// Package store is Tacho's connection to ClickHouse, embedded or not.
package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/chpool"
	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Limits on one query of a user.
const (
	QueryTimeLimit   = time.Minute
	QueryMemoryLimit = 2 << 30
	QueryRowLimit    = 10_000_000
)

const (
	dialTimeout    = 5 * time.Second
	silenceTimeout = 2 * time.Minute // a server that sends nothing for this long is taken for dead
	maxConnections = 24
	maxIdle        = 4
)

// Options says how to reach a database.
type Options struct {
	Addresses      []string // tried in order
	User, Password string
	Database       string
	TLS            *tls.Config
	Settings       map[string]string

	// Replicated says that the tables use the replicated engines.
	Replicated bool
	// Unconfined says that SQL's file function can read any file on this machine.
	Unconfined bool

	// Dial replaces the network connection to Addresses.
	Dial func(context.Context) (net.Conn, error)
	// Prepare runs before the first operation, and again until it has succeeded
	// once. On a cluster it returns how to reach the tables of each shard.
	Prepare func(context.Context) (shards []Options, err error)
	// AwaitViews waits for what Prepare has left running.
	AwaitViews func() error
}

// DB is a pool of connections to one database. It connects on demand and is safe for concurrent use.
type DB struct {
	options   Options
	queries   driver.Conn
	inserters *chpool.Pool // of the columnar client

	prepared  atomic.Bool
	preparing chan struct{}
	shards    []*DB // fixed once prepared
}

// Open returns a pool without connecting.
func Open(options Options) (*DB, error) {
	db := &DB{options: options, preparing: make(chan struct{}, 1)}
	settings := clickhouse.Settings{}
	for name, value := range options.Settings {
		settings[name] = value
	}
	var err error
	db.queries, err = clickhouse.Open(&clickhouse.Options{
		Addr:         options.Addresses[:1],
		Auth:         clickhouse.Auth{Database: options.Database, Username: options.User, Password: options.Password},
		DialContext:  func(ctx context.Context, _ string) (net.Conn, error) { return db.dial(ctx) },
		Settings:     settings,
		DialTimeout:  30 * time.Second, // also bounds the wait for a free connection
		ReadTimeout:  silenceTimeout,
		MaxOpenConns: maxConnections,
		MaxIdleConns: maxIdle,
	})
	if err == nil {
		db.inserters, err = db.newInserters()
	}
	return db, err
}

// Options returns what db was opened with, from which to derive another pool.
func (db *DB) Options() Options { return db.options }

// Name is the database in which unqualified names resolve.
func (db *DB) Name() string { return db.options.Database }

func (db *DB) dial(ctx context.Context) (conn net.Conn, err error) {
	if db.options.Dial != nil {
		return db.options.Dial(ctx)
	}
	plain := &net.Dialer{Timeout: dialTimeout}
	var dialer ch.Dialer = plain
	if db.options.TLS != nil {
		dialer = &tls.Dialer{NetDialer: plain, Config: db.options.TLS}
	}
	for _, address := range db.options.Addresses {
		if conn, err = dialer.DialContext(ctx, "tcp", address); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

func (db *DB) prepare(ctx context.Context) error {
	if db.options.Prepare == nil || db.prepared.Load() {
		return nil
	}
	select {
	case db.preparing <- struct{}{}:
		defer func() { <-db.preparing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if db.prepared.Load() {
		return nil
	}
	shards, err := db.options.Prepare(ctx)
	if err != nil {
		return err
	}
	db.shards = make([]*DB, len(shards))
	for i, options := range shards {
		if db.shards[i], err = Open(options); err != nil {
			return err
		}
	}
	db.prepared.Store(true)
	return nil
}

// AwaitViews returns once the derived tables and the views exist. Facts can be stored before.
func (db *DB) AwaitViews(ctx context.Context) error {
	if err := db.prepare(ctx); err != nil || db.options.AwaitViews == nil {
		return err
	}
	return db.options.AwaitViews()
}

// withoutDeadline hides a deadline, though not its expiry, from clickhouse-go,
// which would send it as a setting that a constrained user may not change.
type withoutDeadline struct{ context.Context }

func (withoutDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

// Ping reports whether the database is reachable and ready.
func (db *DB) Ping(ctx context.Context) error {
	if err := db.prepare(ctx); err != nil {
		return err
	}
	return db.explain(db.queries.Ping(ctx))
}

// Exec runs a statement that returns no rows.
func (db *DB) Exec(ctx context.Context, statement string, args ...any) error {
	if err := db.prepare(ctx); err != nil {
		return err
	}
	return db.explain(db.queries.Exec(withoutDeadline{ctx}, statement, args...))
}

// Query runs a statement and streams its rows. The caller closes them.
func (db *DB) Query(ctx context.Context, statement string, args ...any) (driver.Rows, error) {
	if err := db.prepare(ctx); err != nil {
		return nil, err
	}
	rows, err := db.queries.Query(withoutDeadline{ctx}, statement, args...)
	return rows, db.explain(err)
}

// Each scans every row of a query into targets and calls visit, which may be nil.
func (db *DB) Each(ctx context.Context, statement string, targets []any, visit func()) error {
	rows, err := db.Query(ctx, statement)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if visit != nil {
			visit()
		}
	}
	return db.explain(rows.Err())
}

// Scan reads the one row of a query into targets.
func (db *DB) Scan(ctx context.Context, statement string, targets ...any) error {
	return db.Each(ctx, statement, targets, nil)
}

// Strings returns the one String column of a query.
func (db *DB) Strings(ctx context.Context, statement string) ([]string, error) {
	var value string
	var values []string
	err := db.Each(ctx, statement, []any{&value}, func() { values = append(values, value) })
	return values, err
}

// Close waits for the inserts under way, and drops every connection.
func (db *DB) Close() error {
	err := db.queries.Close()
	if db.prepared.Load() {
		for _, shard := range db.shards {
			err = errors.Join(err, shard.Close())
		}
	}
	db.inserters.Close()
	return err
}

// Identifier quotes a database, table or column name.
func Identifier(name string) string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
}

// ParseDSN reads clickhouse://user:password@host:9000/database?secure=true.
// Its errors never repeat the DSN, which holds a password.
func ParseDSN(dsn string) (Options, error) {
	const form = "clickhouse://user:password@host:9000 (add ?secure=true for TLS; percent-encode special characters in the password)"
	if strings.HasPrefix(dsn, "http") {
		return Options{}, errors.New("only ClickHouse's native protocol is spoken, not HTTP: use " + form)
	}
	parsed, err := clickhouse.ParseDSN(dsn)
	if err != nil || !strings.HasPrefix(dsn, "clickhouse://") && !strings.HasPrefix(dsn, "tcp://") {
		return Options{}, errors.New("expected " + form)
	}
	options := Options{
		User: parsed.Auth.Username, Password: parsed.Auth.Password, Database: parsed.Auth.Database,
		TLS: parsed.TLS, Settings: map[string]string{},
	}
	if options.User == "" {
		options.User = "default"
	}
	defaultPort := "9000"
	if parsed.TLS != nil {
		defaultPort = "9440"
	}
	for _, address := range parsed.Addr {
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), defaultPort)
		}
		options.Addresses = append(options.Addresses, address)
	}
	for name, value := range parsed.Settings {
		options.Settings[name] = fmt.Sprint(value)
	}
	return options, nil
}
