package clickhouse

import (
	"context"
	"sync"

	"github.com/tachograph/tacho/ingest/internal/identity"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse/rows"
)

// maxHeld is how many batches in the middle of a large file share their small inserts.
const maxHeld = 16

// hold stores only claims and lines, and leaves the lines on their way while the next batch is interpreted.
// If the rest is lost, the reading's next chunk derives it again from those lines.
func (u *update) hold(ctx context.Context, reading uint64, claims []identity.Claim) error {
	if err := together(u.confirmLines, func() error { return u.insert(ctx, rows.Of("source_claims", claims)) }); err != nil {
		return err
	}
	lines, release := u.logRows.TakeLines()
	done := make(chan error, 1)
	go func() {
		err := u.insert(ctx, lines)
		release()
		done <- err
	}()
	wait := sync.OnceValue(func() error { return <-done })
	u.storing[reading], u.unconfirmed = wait, []func() error{wait}
	u.held, u.heldBatches = u, u.heldBatches+1
	return nil
}

// takeUnconfirmed makes a reading learn that its lines were lost, even if another has taken over what it held.
func (u *update) takeUnconfirmed(chunks []*chunk) {
	for _, c := range chunks {
		if wait := u.storing[c.LogState.Reading]; wait != nil {
			u.unconfirmed = append(u.unconfirmed, wait)
			delete(u.storing, c.LogState.Reading)
		}
	}
}

// confirmLines comes before stored lines are read, replaced or shown.
func (u *update) confirmLines() error {
	for _, wait := range u.unconfirmed {
		if err := wait(); err != nil {
			return err
		}
	}
	return nil
}
