package derive

import (
	"cmp"
	"slices"
)

// statementsAtOnce each get one thread: most of their time is planning, and they then need little memory.
const statementsAtOnce = 2

// A task is one statement of a step. It returns what the schedule is to do once it has ended.
type task struct {
	step *step
	run  func() (then func())
}

// A schedule runs first the tasks on which the longest chain of steps waits, and of those the ones that take longest to plan.
// Only what the tasks run is concurrent.
type schedule struct{ ready []task }

func (s *schedule) add(of *step, run func() (then func())) { s.ready = append(s.ready, task{of, run}) }

// drain returns when no task is left.
func (s *schedule) drain() {
	ended := make(chan func())
	for running := 0; running > 0 || len(s.ready) > 0; running-- {
		slices.SortStableFunc(s.ready, func(a, b task) int {
			return cmp.Or(cmp.Compare(b.step.followers, a.step.followers), cmp.Compare(len(b.step.rows), len(a.step.rows)))
		})
		for ; running < statementsAtOnce && len(s.ready) > 0; running++ {
			next := s.ready[0]
			s.ready = s.ready[1:]
			go func() { ended <- next.run() }()
		}
		(<-ended)()
	}
}
