package backend

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// background finishes a new database's schema, for as long as the backend is open.
type background struct {
	group             errgroup.Group
	opened, unhurried context.Context
	hurry             func()
}

func newBackground(opened context.Context) *background {
	unhurried, hurry := context.WithCancel(opened)
	return &background{opened: opened, unhurried: unhurried, hurry: hurry}
}

func (b *background) Postpone(finish func(ctx, unhurried context.Context) error) {
	b.group.Go(func() error { return finish(b.opened, b.unhurried) })
}

func (b *background) wait() error {
	b.hurry()
	return b.group.Wait()
}
