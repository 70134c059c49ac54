// Package sql holds Tacho's schema and applies it.
//
// Migrations make the tables. Every statement in them can run twice, so a
// crash or a second process part-way through does no harm and no lock is
// needed. Views hold no data: they are replaced whenever their text changes.
package sql

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/internal/store"
)

// Options shapes the schema.
type Options struct{}

// durability is added to every table: without it an acknowledged insert or a
// finished merge can be lost with the power.
const durability = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1"

const createVersions = `CREATE TABLE IF NOT EXISTS schema_versions (
    version UInt32, views_hash UInt64, applied_at DateTime64(6, 'UTC') DEFAULT now64(6)
) ENGINE = MergeTree ORDER BY version`

const attempts = 4

// Migrate creates the database or brings it up to date. It refuses a server
// that is too old, and a database that a later Tacho has written.
func Migrate(ctx context.Context, login store.Options, _ Options) error {
	d, err := load(embedded)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := d.apply(ctx, login)
		// Two processes that replace one view at the same moment can trip each other.
		if _, _, refused := store.Exception(err); !refused || attempt == attempts {
			return err
		}
		time.Sleep(time.Duration(attempt) * 50 * time.Millisecond)
	}
}

type state struct {
	version   uint32
	viewsHash uint64
}

func (d definition) apply(ctx context.Context, login store.Options) error {
	database := login.Database
	login.Database = ""
	server, err := store.Open(login)
	if err != nil {
		return err
	}
	defer func() { _ = server.Close() }()
	if err := server.CheckVersion(); err != nil {
		return err
	}

	found, err := readState(ctx, server, database)
	if err != nil {
		return err
	}
	wanted := state{d.version(), d.viewsHash()}
	if found.version > wanted.version {
		return store.SetupErrorf("the database %q has schema version %d, and this tacho knows only up to %d: upgrade tacho", database, found.version, wanted.version)
	}
	if found == wanted {
		return nil
	}

	if err := server.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+store.Identifier(database)); err != nil {
		return err
	}
	login.Database = database
	db, err := store.Open(login)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	return d.upgrade(ctx, db, found, wanted)
}

func readState(ctx context.Context, server *store.DB, database string) (state, error) {
	var found state
	err := server.Scan(ctx, "SELECT max(version), argMax(views_hash, (version, applied_at)) FROM "+store.Identifier(database)+".schema_versions",
		&found.version, &found.viewsHash)
	if code, _, _ := store.Exception(err); code == proto.ErrUnknownDatabase || code == proto.ErrUnknownTable {
		return state{}, nil
	}
	return found, err
}

func (d definition) upgrade(ctx context.Context, db *store.DB, found, wanted state) error {
	if err := db.Exec(ctx, withDurability(createVersions)); err != nil {
		return err
	}
	for _, m := range d.migrations {
		if m.version <= found.version && found.viewsHash == wanted.viewsHash {
			continue
		}
		for _, statement := range m.statements {
			if err := db.Exec(ctx, withDurability(statement)); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	for _, v := range d.views {
		if err := db.Exec(ctx, v.statement); err != nil {
			return fmt.Errorf("view %s: %w", v.name, err)
		}
	}
	return db.Exec(ctx, fmt.Sprintf("INSERT INTO schema_versions (version, views_hash) SELECT %d, %d", wanted.version, wanted.viewsHash))
}

func (d definition) viewsHash() uint64 {
	hash := xxh3.New()
	for _, v := range d.views {
		_, _ = hash.WriteString(v.statement)
	}
	return hash.Sum64()
}

var (
	mergeTreeEngine = regexp.MustCompile(`ENGINE = (\w*MergeTree)`)
	tableSettings   = regexp.MustCompile(`\bSETTINGS\s`)
)

func withDurability(statement string) string {
	statement = commentLine.ReplaceAllString(statement, "")
	if !mergeTreeEngine.MatchString(statement) {
		return statement
	}
	if tableSettings.MatchString(statement) {
		return tableSettings.ReplaceAllString(statement, "SETTINGS "+durability+", ")
	}
	return strings.TrimSpace(statement) + "\nSETTINGS " + durability
}
