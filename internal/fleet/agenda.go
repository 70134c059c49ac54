package fleet

import (
	"container/heap"
	"time"
)

// agenda is the clock of a discrete-event simulation.
type agenda struct {
	now    time.Time
	events events
	added  int
}

// at schedules an action. Actions due at the same moment run in the order they were added.
func (a *agenda) at(when time.Time, action func()) {
	a.added++
	heap.Push(&a.events, event{when, a.added, action})
}

func (a *agenda) after(delay time.Duration, action func()) { a.at(a.now.Add(delay), action) }

func (a *agenda) runUntil(end time.Time) {
	for len(a.events) > 0 && !a.events[0].when.After(end) {
		next := heap.Pop(&a.events).(event)
		a.now = next.when
		next.action()
	}
}

type event struct {
	when   time.Time
	order  int
	action func()
}

type events []event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e events) Less(i, j int) bool {
	if c := e[i].when.Compare(e[j].when); c != 0 {
		return c < 0
	}
	return e[i].order < e[j].order
}
func (e *events) Push(x any) { *e = append(*e, x.(event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
