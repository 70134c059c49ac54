package derive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/store"
)

func statementSettings(s *step, slice []unit, oneOfSeveral bool) clickhouse.Settings {
	settings := clickhouse.Settings{"max_threads": 1, "max_block_size": 8192, "preferred_block_size_bytes": 1 << 20, "min_insert_block_size_bytes": 64 << 20}
	if oneOfSeveral {
		// Their parts have yet to be merged with each other, so a pass over each alone would be wasted.
		settings["optimize_on_insert"] = 0
	} else if len(slice) == 1 && slice[0].weight > s.slice {
		// A unit that cannot be cut gets the threads that its slices would have had.
		settings["max_threads"] = statementsAtOnce
	}
	return settings
}

// begin finds the step's units, and goes on with them. Later steps' queries for units read those of a step
// that fills no table as a table of its name.
func (r *round) begin(ctx context.Context, s *step, prompted bool) {
	proceed := func(changed []unit, err error) {
		units := slices.Concat(r.due[s.name], changed)
		switch {
		case err != nil:
			r.end(ctx, s, false, err)
		case s.into == "":
			r.lists.Store(s.name, units)
			r.end(ctx, s, len(units) > 0, nil)
		case s.changed == "" && (prompted || len(units) > 0):
			r.addLast(ctx, s, s.statement(), true)
		default:
			r.addSlices(ctx, s, units)
		}
	}
	if !prompted || s.changed == "" {
		proceed(nil, nil)
		return
	}
	r.add(s, func() func() {
		changed, err := r.changedUnits(ctx, s)
		return func() { proceed(changed, err) }
	})
}

// addSlices stores the rows of the units, in as many lanes as statements run at once.
func (r *round) addSlices(ctx context.Context, s *step, units []unit) {
	var (
		rest, weight = units, evenWeight(units, s.slice)
		lanes        = statementsAtOnce
		isFirst      = s.table != nil && slices.Contains(r.empty, s.into)
		failure      error
		next         func(lane int)
	)
	next = func(lane int) {
		if len(rest) > 0 && failure == nil {
			slice := nextSlice(rest, weight)
			r.progress.say(s.name, len(units)-len(rest), len(units))
			rest = rest[len(slice):]
			r.add(s, func() func() {
				err := r.storeSlice(ctx, s, lane, slice, isFirst, len(slice) < len(units))
				return func() {
					failure = cmp.Or(failure, err)
					next(lane)
				}
			})
		} else if lanes--; lanes == 0 && failure == nil && r.rebuilding && r.last && s.table != nil {
			r.addLast(ctx, s, s.fill(sweepSQL), len(units) > 0)
		} else if lanes == 0 {
			r.end(ctx, s, len(units) > 0, failure)
		}
	}
	for lane := range statementsAtOnce {
		next(lane)
	}
}

func (r *round) storeSlice(ctx context.Context, s *step, lane int, slice []unit, isFirst, oneOfSeveral bool) error {
	if isFirst {
		// A statement of a process that was killed may have written to the table since it was empty.
		err := r.exec(ctx, s, lane, s.fill(firstSQL), slice, oneOfSeveral)
		if code, _, _ := store.Exception(err); code != proto.ErrFunctionThrowIfValueIsNonZero {
			return err
		}
	}
	return r.exec(ctx, s, lane, s.statement(), slice, oneOfSeveral)
}

// addLast ends the step with a statement that has no slice.
func (r *round) addLast(ctx context.Context, s *step, statement string, active bool) {
	r.add(s, func() func() {
		err := r.exec(ctx, s, 0, statement, nil, false)
		return func() { r.end(ctx, s, active, err) }
	})
}

// listsFor makes the tables of the lists that a step comes after.
func (r *round) listsFor(s *step) (tables []*ext.Table, err error) {
	for _, name := range s.after {
		units, isList := r.lists.Load(name)
		if !isList {
			continue
		}
		table, err := ext.NewTable(name, ext.Column("unit", "String"), ext.Column("since", "Int64"))
		for _, u := range units.([]unit) {
			err = cmp.Or(err, table.Append(u.name, u.since))
		}
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// changedUnits asks once for steps that put the same question at the same point.
func (r *round) changedUnits(ctx context.Context, s *step) ([]unit, error) {
	sql, err := r.plan.expand(s, s.changed, r.macros)
	if err != nil {
		return nil, err
	}
	answer, _ := r.answers.LoadOrStore(fmt.Sprint(s.after, sql), sync.OnceValues(func() ([]unit, error) { return r.queryUnits(ctx, s, sql) }))
	return answer.(func() ([]unit, error))()
}

func (r *round) queryUnits(ctx context.Context, s *step, sql string) (units []unit, err error) {
	lists, err := r.listsFor(s)
	if err != nil {
		return nil, err
	}
	ctx = clickhouse.Context(ctx, clickhouse.WithExternalTable(lists...))
	rows, err := r.DB.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		// The query names only the columns that it has a use for.
		var row struct {
			Name    string   `ch:"unit"`
			Since   int64    `ch:"since"`
			Weight  uint64   `ch:"weight"`
			Sources []uint64 `ch:"sources"`
		}
		if err := rows.ScanStruct(&row); err != nil {
			return nil, err
		}
		units = append(units, unit{row.Name, row.Since, max(row.Weight, 1), row.Sources})
	}
	return units, rows.Err()
}

// exec gives the statement an id, so that it waits for one that a killed process has left running.
func (r *round) exec(ctx context.Context, s *step, lane int, statement string, slice []unit, oneOfSeveral bool) (err error) {
	var (
		macros map[string]macro.Func
		tables []*ext.Table
	)
	if len(slice) > 0 {
		if tables, err = sliceTables(slice); err != nil {
			return err
		}
		macros = sliceMacros(slice)
	}
	if statement, err = r.plan.expand(s, statement, macros, r.macros); err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(t *ext.Table) bool { return !strings.Contains(statement, t.Name()) })
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(statementSettings(s, slice, oneOfSeveral)), clickhouse.WithExternalTable(tables...),
		clickhouse.WithQueryID(fmt.Sprint(r.DB.Name(), " ", s.name, " ", lane)))
	return whileBusy(ctx, func() error { return r.DB.Exec(ctx, statement) }, func() {})
}
