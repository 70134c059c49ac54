package sql

import (
	"context"
	"slices"

	"github.com/tachograph/tacho/internal/store"
)

// MigrateTo makes the tables as the release with that schema version did.
func MigrateTo(ctx context.Context, login store.Options, version uint32) error {
	d, err := load(embedded)
	if err != nil {
		return err
	}
	d.migrations, d.views = slices.DeleteFunc(d.migrations, func(m migration) bool { return m.version > version }), nil
	_, err = d.migrate(ctx, login, Options{})
	return err
}

// ReplicatedStatements are what the second replica of a shard is sent.
func ReplicatedStatements() (statements []string, err error) {
	d, err := load(embedded)
	d.views = nil
	c := cluster{"main", []node{{1, 1, "a:9000"}, {1, 2, "b:9000"}}}
	for _, s := range d.shardSteps(c, "tacho", c.nodes[1]) {
		statements = append(statements, s.statement)
	}
	return statements, err
}
