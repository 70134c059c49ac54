package derive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tachograph/tacho/internal/macro"
)

// A round takes some marks through the plan, and clears them. If it fails at any point it can be run again,
// because a step finds its work from the marks, or from the rows that were written since the oldest of them.
type round struct {
	Refresher
	plan       *Plan
	marks      []mark
	due        map[string][]unit
	rebuilding bool
	// last is false while more marks wait. Only the steps that read marks then run, and left stands for the others.
	last     bool
	left     mark
	progress *progress

	macros map[string]macro.Func
	// everyStep prompts each step, whatever those before it have done.
	everyStep bool
	// lists and answers are by the name of a step that fills no table, and by a query for units.
	lists, answers sync.Map

	// The rest belongs to the schedule's own goroutine.
	schedule
	// outcomes are by step or kind of mark. A step has one from when it begins.
	outcomes map[string]*outcome
	empty    []string // tables that have no row
	failures []error
}

type outcome struct{ done, active, failed bool }

func (r *round) run(ctx context.Context) error {
	from, err := r.bind(ctx)
	if err != nil {
		return err
	}
	r.outcomes = map[string]*outcome{}
	for _, kind := range kinds {
		r.outcomes[kind] = &outcome{done: true, active: len(ofKind(r.marks, kind)) > 0}
	}
	r.everyStep = r.last && r.rebuilding || len(ofKind(r.marks, kindUnfinished)) > 0
	r.beginReady(ctx)
	r.drain()
	if err := errors.Join(r.failures...); err != nil || len(r.marks) == 0 {
		return err
	}
	if !r.last {
		r.left = mark{kind: kindUnfinished, id: rand.Uint64(), at: from}
	}
	return r.DB.Insert(ctx, clearing(r.marks, r.left))
}

// beginReady begins the steps that wait for no other any more.
func (r *round) beginReady(ctx context.Context) {
	for _, s := range r.plan.steps {
		if r.outcomes[s.name] != nil || slices.ContainsFunc(s.after, func(name string) bool { return r.outcomes[name] == nil || !r.outcomes[name].done }) {
			continue
		}
		own, prompted, readsMarks := new(outcome), r.everyStep, false
		r.outcomes[s.name] = own
		for _, name := range s.after {
			before := r.outcomes[name]
			own.failed, prompted, readsMarks = own.failed || before.failed, prompted || before.active, readsMarks || slices.Contains(kinds, name)
		}
		if own.failed || !r.last && !readsMarks {
			r.end(ctx, s, false, nil)
		} else {
			r.begin(ctx, s, prompted && !r.lacksInput(s))
		}
	}
}

func (r *round) lacksInput(s *step) bool {
	return slices.ContainsFunc(s.needs, func(oneOf []string) bool {
		return !slices.ContainsFunc(oneOf, func(table string) bool { return !slices.Contains(r.empty, table) })
	})
}

// end takes whether the step had anything to do.
func (r *round) end(ctx context.Context, s *step, active bool, err error) {
	own := r.outcomes[s.name]
	if own.done, own.active = true, active; active {
		r.empty = slices.DeleteFunc(r.empty, func(table string) bool { return table == s.into })
	}
	if err != nil {
		own.failed, r.failures = true, append(r.failures, fmt.Errorf("derive the %s: %w", s.name, err))
	}
	r.beginReady(ctx)
}

// bind makes the macros of the round, and returns the time from which rows count as written by it.
func (r *round) bind(ctx context.Context) (from int64, err error) {
	if err := r.DB.Scan(ctx, queries["now and empty tables"], &from, &r.empty); err != nil {
		return 0, err
	} else if r.rebuilding {
		r.empty = nil
	}
	ids, rebuiltFrom := map[string][]string{}, int64(0)
	for _, m := range r.marks {
		from, ids[macro.Quote(m.kind)] = min(from, m.at), append(ids[macro.Quote(m.kind)], strconv.FormatUint(m.id, 10))
		if m.kind == kindRebuilding {
			rebuiltFrom = max(rebuiltFrom, m.at)
		}
	}
	r.macros = map[string]macro.Func{
		// $__marks('kind'): the round's rows of the table changes.
		"marks": func(args []string) (string, error) {
			return fmt.Sprintf("(SELECT units, starts FROM changes WHERE kind = %s AND change_id IN (%s))", args[0], cmp.Or(strings.Join(ids[args[0]], ","), "0")), nil
		},
		// $__from: the least row_version that the round may have written, in this attempt or an earlier one.
		"from":        constant(strconv.FormatInt(from, 10)),
		"rebuilding":  constant(strconv.FormatBool(r.rebuilding)),
		"rebuiltFrom": constant(strconv.FormatInt(rebuiltFrom, 10)),
	}
	return from, nil
}
