// Package sql holds Tacho's schema and applies it.
//
// Migrations make the tables. Every statement in them can run twice, so a
// crash or a second process part-way through does no harm and no lock is
// needed. Views hold no data: they are replaced whenever their text changes.
// Derived tables are filled again whenever the plan that fills them does.
package sql

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/semaphore"

	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/store"
)

// Options shapes the schema.
//
// Deprecated: Use tacho.Config.
type Options struct {
	// Cluster spreads a new database over the cluster of this name. An existing database remembers it.
	Cluster   string
	Retention Retention
	// Scratch is for a new database that only explains some logs, and is then thrown away.
	Scratch bool
	// Later, if set, is handed what remains to do for a new database once that can store facts: its derived tables and views.
	Later postponer
}

// A postponer is no function, so that Options stay comparable.
type postponer interface {
	// Postpone runs finish. Its second context ends when someone waits for it.
	Postpone(finish func(ctx, unhurried context.Context) error)
}

// Each server has its own schema_versions, written when everything else is in place.
const createVersions = `CREATE TABLE IF NOT EXISTS schema_versions (
    version UInt32, definition_hash UInt64, cluster String, shards UInt32, applied_at DateTime64(6, 'UTC') DEFAULT now64(6)
) ENGINE = MergeTree ORDER BY version`

// state is the latest row of schema_versions.
type state struct {
	version uint32
	hash    uint64
	cluster string
	shards  uint32
}

// Migrate creates the database or brings it up to date, and returns the logins
// of its shards if it has any. It refuses a server that is too old, and a
// database whose later schema this Tacho cannot write to.
//
// Deprecated: Use tacho.Open, which migrates. No other module can make the login.
func Migrate(ctx context.Context, login store.Options, options Options) ([]store.Options, error) {
	d, err := builtIn()
	if err == nil && options.Scratch {
		d, err = d.scratch()
		login.Settings = maps.Clone(login.Settings)
		login.Settings["fsync_metadata"] = "0"
	}
	if err != nil {
		return nil, err
	}
	return d.avoidingAlias(login.Database).migrate(ctx, login, options)
}

var builtIn = sync.OnceValues(func() (definition, error) { return load(embedded) })

func (d definition) migrate(ctx context.Context, login store.Options, options Options) ([]store.Options, error) {
	const attempts = 4
	for attempt := 1; ; attempt++ {
		shards, err := d.apply(ctx, login, options)
		// Two processes that replace one view at the same moment can trip each other.
		if _, _, refused := store.Exception(err); !refused || attempt == attempts {
			return shards, err
		}
		time.Sleep(time.Duration(attempt) * 50 * time.Millisecond)
	}
}

func (d definition) apply(ctx context.Context, login store.Options, options Options) ([]store.Options, error) {
	var (
		found state
		there installed
		nodes cluster
	)
	err := withDatabase(login, "", func(server *store.DB) (err error) {
		if err := server.CheckVersion(ctx); err != nil {
			return err
		}
		if found, err = readState(ctx, server, login.Database); err != nil {
			return err
		}
		if nodes, err = findCluster(ctx, server, cmp.Or(found.cluster, options.Cluster)); err != nil || found.version == 0 || found.hash == d.hash(nodes) {
			return err
		}
		there, err = readInstalled(ctx, server, login.Database)
		return err
	})
	if err != nil {
		return nil, err
	}
	wanted := state{d.version(), d.hash(nodes), nodes.name, nodes.shards()}
	if err := checkCompatible(login.Database, found, wanted, there, options.Cluster); err != nil {
		return nil, err
	}
	// What a later release has put in place stays, and this one writes beside it.
	upgrade := found != wanted && found.version <= wanted.version && there.revision <= d.revision
	shards := nodes.shardLogins(login)
	if upgrade {
		// The plan's hash is recorded before the state, so after a crash between them the rebuild is asked for already.
		last := append(d.planSteps(found.version > 0 && there.planHash != xxh3.HashString(d.plan)), wanted.steps()...)
		switch {
		case nodes.name != "":
			err = d.upgradeCluster(ctx, login, nodes, wanted, last)
		case found.version == 0 && options.Later != nil:
			return nil, d.begin(ctx, login, options, last)
		default:
			err = d.upgradeServer(ctx, login, found, last)
		}
		if err != nil {
			return nil, err
		}
	}
	return shards, options.Retention.apply(ctx, login, shards, upgrade && found.version > 0 && d.plan != "")
}

func checkCompatible(database string, found, wanted state, there installed, statedCluster string) error {
	switch {
	case found.version > wanted.version && (there.oldestWriter == 0 || there.oldestWriter > wanted.version):
		return store.SetupErrorf("the database %q has schema version %d, which is newer than this tacho's %d: upgrade tacho", database, found.version, wanted.version)
	case found.version > 0 && statedCluster != "" && statedCluster != found.cluster:
		return store.SetupErrorf("the database %q was not made for the cluster %q: leave out --cluster, or choose a new --database", database, statedCluster)
	case found.version > 0 && found.shards != wanted.shards:
		return store.SetupErrorf("the database %q was made for %d shards and the cluster now has %d, which would part engines from their heartbeats: restore the layout, or copy the data to a new --database",
			database, found.shards, wanted.shards)
	}
	return nil
}

// withDatabase connects for the length of work. The database "" is the user's default.
func withDatabase(login store.Options, database string, work func(*store.DB) error) error {
	login.Database = database
	db, err := store.Open(login)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	return work(db)
}

func readState(ctx context.Context, server *store.DB, database string) (state, error) {
	var found state
	err := server.Scan(ctx, "SELECT version, definition_hash, cluster, shards FROM "+store.Identifier(database)+
		".schema_versions ORDER BY version DESC, applied_at DESC LIMIT 1", &found.version, &found.hash, &found.cluster, &found.shards)
	if code, _, _ := store.Exception(err); code == proto.ErrUnknownDatabase || code == proto.ErrUnknownTable {
		return state{}, nil
	}
	return found, err
}

func (d definition) upgradeServer(ctx context.Context, login store.Options, found state, last []step) error {
	if found.version > 0 {
		if err := d.dropOutdated(ctx, login, login.Database); err != nil {
			return err
		}
	}
	return execute(ctx, login, login.Database, slices.Concat(d.tableSteps(found.version), d.viewSteps(), last))
}

// begin makes the tables of the migrations. Their state has no hash, so if the rest is never finished the next start sees to it.
func (d definition) begin(ctx context.Context, login store.Options, options Options, last []step) error {
	tables := d.tableSteps(0)
	facts := len(tables) - len(d.tables)
	if err := execute(ctx, login, login.Database, slices.Concat(tables[:facts], state{version: d.version()}.steps())); err != nil {
		return err
	}
	options.Later.Postpone(func(ctx, unhurried context.Context) error {
		// One step at a time takes only the processor time that writing leaves idle.
		turns := semaphore.NewWeighted(stepsAtOnce)
		turns.TryAcquire(stepsAtOnce - 1)
		defer context.AfterFunc(unhurried, func() { turns.Release(stepsAtOnce - 1) })()
		if executeInTurns(ctx, login, login.Database, slices.Concat(tables[facts:], d.viewSteps(), last), turns) == nil {
			return options.Retention.apply(ctx, login, nil, false)
		}
		// Another process may have been in the way.
		_, err := d.migrate(ctx, login, options)
		return err
	})
	return nil
}

func (d definition) viewSteps() (steps []step) {
	for _, v := range d.views {
		steps = append(steps, v.step())
	}
	return steps
}

func (s state) steps() []step {
	return []step{
		{"schema_versions", withDurability(createVersions)},
		{"schema_versions", fmt.Sprintf("INSERT INTO schema_versions (version, definition_hash, cluster, shards) SELECT %d, %d, %s, %d",
			s.version, s.hash, macro.Quote(s.cluster), s.shards)},
	}
}
