package derive

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tachograph/tacho/internal/store"
)

const (
	// abandonedAfter is the age at which a mark is taken to have no daemon or import that will see to it.
	abandonedAfter = 5 * time.Second
	busyPause      = 50 * time.Millisecond
	progressEvery  = 3 * time.Second
)

// A Refresher brings the derived tables of one database up to date. Any number of them, in any processes, take turns.
type Refresher struct {
	DB  *store.DB
	Log *slog.Logger // nil is the default logger
}

func (r Refresher) log() *slog.Logger { return cmp.Or(r.Log, slog.Default()) }

// Refresh returns once the views show all that was stored before the call.
func (r Refresher) Refresh(ctx context.Context) error {
	return whileBusy(ctx, func() error { return r.locked(ctx, r.refresh) }, func() {
		r.log().Info("waiting for another tacho, which is bringing the views up to date")
	})
}

// TryRefresh is Refresh, unless nothing waits or another process is at it.
func (r Refresher) TryRefresh(ctx context.Context) error { return r.refreshIfOlder(ctx, 0) }

// CatchUp is for a process that is about to read. It finishes a rebuild, and sees to what
// the clock has changed and what an interrupted writer has left.
func (r Refresher) CatchUp(ctx context.Context) error { return r.refreshIfOlder(ctx, abandonedAfter) }

func (r Refresher) refreshIfOlder(ctx context.Context, age time.Duration) error {
	plan, err := r.plan(ctx)
	if err != nil {
		return err
	}
	waiting, err := readPending(ctx, r.DB, plan, age)
	if err != nil || waiting.none() {
		return err
	}
	if age > 0 && slices.ContainsFunc(waiting.marks, func(m mark) bool { return m.kind == kindRebuild || m.kind == kindRebuilding }) {
		return r.Refresh(ctx)
	}
	if err := r.locked(ctx, r.refresh); !store.IsBusy(err) {
		return err
	}
	return nil
}

// Tidy deletes the rows that were retracted, the marks that were cleared, and what retracts and clears them.
func (r Refresher) Tidy(ctx context.Context) error {
	tidy := func(ctx context.Context, plan *Plan) error {
		// Later steps learn of a retraction from its row.
		if err := r.refresh(ctx, plan); err != nil {
			return err
		}
		for _, t := range plan.Tables {
			if err := r.DB.Delete(ctx, t.Name, t.retracted()); err != nil {
				return fmt.Errorf("tidy %s: %w", t.Name, err)
			}
		}
		return r.dropClearedMarks(ctx)
	}
	return whileBusy(ctx, func() error { return r.locked(ctx, tidy) }, func() {})
}

// Compact drops the replaced rows of each derived table that has many. Refreshes go on meanwhile.
func (r Refresher) Compact(ctx context.Context) error {
	plan, err := r.plan(ctx)
	if err != nil {
		return err
	}
	for _, t := range plan.Tables {
		if err := r.DB.Compact(ctx, t.Name); err != nil {
			return fmt.Errorf("merge %s: %w", t.Name, err)
		}
	}
	return nil
}

// dropClearedMarks deletes a clearing only once its mark has gone, which would otherwise count again.
func (r Refresher) dropClearedMarks(ctx context.Context) error {
	if err := r.DB.Delete(ctx, MarksTable, queries["cleared marks"]); err != nil {
		return err
	}
	return r.DB.Delete(ctx, MarksTable, queries["spent clearings"])
}

// retracted is the condition on the rows that have been, and on their retractions.
func (t *Table) retracted() string {
	return fmt.Sprintf("(%[1]s) IN (SELECT %[1]s FROM %[2]s FINAL WHERE gone AND (%[1]s) IN (SELECT %[1]s FROM %[2]s WHERE gone))", strings.Join(t.key, ", "), t.Name)
}

// whileBusy repeats work for as long as another is in its way, and says so once if that is long.
func whileBusy(ctx context.Context, work func() error, say func()) error {
	for tries := 1; ; tries++ {
		if err := work(); !store.IsBusy(err) {
			return err
		}
		if tries == int(progressEvery/busyPause) {
			say()
		}
		select {
		case <-time.After(busyPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r Refresher) locked(ctx context.Context, work func(context.Context, *Plan) error) error {
	unlock, err := r.DB.TryLock(ctx, "refresh", clearing(nil, mark{}))
	if err != nil {
		return err
	}
	defer unlock()
	plan, err := r.plan(ctx)
	if err != nil {
		return err
	}
	return work(ctx, plan)
}

// plan is the database's, so that all processes derive the same rows, whichever release they are of.
func (r Refresher) plan(ctx context.Context) (*Plan, error) {
	var (
		hash uint64
		text string
	)
	if err := r.DB.AwaitViews(ctx); err != nil {
		return nil, err
	}
	if err := r.DB.Scan(ctx, queries["plan hash"], &hash); err != nil {
		return nil, err
	}
	if plan, ok := plans.Load(hash); ok {
		return plan.(*Plan), nil
	}
	if err := r.DB.Scan(ctx, queries["plan"], &text); err != nil {
		return nil, err
	}
	return Parse(text)
}

// refresh takes what is pending now. Marks that come meanwhile are for the next.
func (r Refresher) refresh(ctx context.Context, plan *Plan) error {
	waiting, err := readPending(ctx, r.DB, plan, 0)
	if asked := ofKind(waiting.marks, kindRebuild); err == nil && len(asked) > 0 {
		if err = r.markEverything(ctx, plan, asked); err == nil {
			waiting, err = readPending(ctx, r.DB, plan, 0)
		}
	}
	if err != nil || waiting.none() {
		return err
	}
	if err := r.SyncReplicas(ctx); err != nil {
		return err
	}
	// These are for the last round.
	closing := slices.Concat(ofKind(waiting.marks, kindRebuilding), ofKind(waiting.marks, kindUnfinished))
	marks := slices.DeleteFunc(waiting.marks, func(m mark) bool { return !slices.Contains(kinds, m.kind) })
	progress := &progress{log: r.log(), said: time.Now()}
	for {
		taken := nextRound(marks)
		next := round{Refresher: r, plan: plan, marks: taken, rebuilding: len(ofKind(closing, kindRebuilding)) > 0, progress: progress}
		marks, progress.logsLeft = marks[len(taken):], 0
		for _, m := range ofKind(marks, Logs) {
			progress.logsLeft += m.units
		}
		if len(marks) == 0 {
			next.marks, next.due, next.last = slices.Concat(taken, closing), waiting.due, true
			return next.run(ctx)
		}
		if err := next.run(ctx); err != nil {
			return err
		}
		closing = append(closing, next.left)
	}
}

func ofKind(marks []mark, kind string) []mark {
	return slices.DeleteFunc(slices.Clone(marks), func(m mark) bool { return m.kind != kind })
}

func (r Refresher) markEverything(ctx context.Context, plan *Plan, asked []mark) error {
	r.log().Info("deriving engines, boots, runs and findings from all that is stored; this is done once")
	rebuilding := mark{kind: kindRebuilding, id: rand.Uint64()}
	if err := r.DB.Scan(ctx, queries["now"], &rebuilding.at); err != nil {
		return err
	}
	for _, statement := range plan.rebuild {
		if err := r.DB.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return r.DB.Insert(ctx, clearing(asked, rebuilding))
}

// SyncReplicas waits for the facts behind the marks, which another replica may have taken.
func (r Refresher) SyncReplicas(ctx context.Context) error {
	return r.DB.OnEachShard(ctx, func(ctx context.Context, shard *store.DB) error {
		if !shard.Replicated() {
			return nil
		}
		tables, err := shard.Strings(ctx, queries["replicated tables"])
		for _, table := range tables {
			err = cmp.Or(err, shard.Exec(ctx, "SYSTEM SYNC REPLICA "+store.Identifier(table)+" LIGHTWEIGHT"))
		}
		return err
	})
}
