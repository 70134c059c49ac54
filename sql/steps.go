package sql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/tachograph/tacho/internal/store"
)

const stepsAtOnce = 4

var createdName = regexp.MustCompile(`(?m)^(?:CREATE TABLE IF NOT EXISTS|CREATE OR REPLACE VIEW|ALTER TABLE) (\w+)`)

// words are those of some SQL outside its comment lines. A regular expression would take a tenth of a second over the schema.
func words(sql string) (found []string) {
	for line := range strings.Lines(sql) {
		if !strings.HasPrefix(strings.TrimSpace(line), "--") {
			found = append(found, strings.FieldsFunc(line, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })...)
		}
	}
	return found
}

// step is a statement, and its place for an error to name.
type step struct{ place, statement string }

// execute creates the database if need be, and runs steps in it.
func execute(ctx context.Context, login store.Options, database string, steps []step) error {
	return executeInTurns(ctx, login, database, steps, semaphore.NewWeighted(stepsAtOnce))
}

func executeInTurns(ctx context.Context, login store.Options, database string, steps []step, turns *semaphore.Weighted) error {
	err := withDatabase(login, "", func(server *store.DB) error {
		// Asking first spares a user whose database was made for them the grant to create one.
		var exists uint8
		if err := server.Scan(ctx, "EXISTS DATABASE "+store.Identifier(database), &exists); err != nil || exists == 1 {
			return err
		}
		return server.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+store.Identifier(database))
	})
	if err != nil {
		return err
	}
	return withDatabase(login, database, func(db *store.DB) error { return run(ctx, db, steps, turns) })
}

// run makes or alters several tables and views at once, each after those that it names, to shorten a first start.
// Any other statement runs alone.
func run(ctx context.Context, db *store.DB, steps []step, turns *semaphore.Weighted) error {
	for len(steps) > 0 {
		creations := slices.IndexFunc(steps, func(s step) bool { return !createdName.MatchString(s.statement) })
		if creations < 0 {
			creations = len(steps)
		}
		group, ctx := errgroup.WithContext(ctx)
		made := map[string]chan struct{}{}
		for _, s := range steps[:max(creations, 1)] {
			var needs []chan struct{}
			for _, name := range words(s.statement) {
				if made[name] != nil {
					needs = append(needs, made[name])
				}
			}
			done := make(chan struct{})
			made[firstGroup(createdName, s.statement)] = done
			group.Go(func() error {
				for _, need := range needs {
					select {
					case <-need:
					case <-ctx.Done():
						return ctx.Err()
					}
				}
				if err := turns.Acquire(ctx, 1); err != nil {
					return err
				}
				defer turns.Release(1)
				if err := db.Exec(ctx, s.statement); err != nil {
					return fmt.Errorf("apply the schema: %s: %w", s.place, err)
				}
				close(done)
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		steps = steps[max(creations, 1):]
	}
	return nil
}
