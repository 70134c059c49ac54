// Package shrink keeps a daemon small while it has little to do.
package shrink

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	lookEvery = 5 * time.Second
	// A process that allocates more than busyBytes in that time would soon take its memory again.
	busyBytes = 8 << 20
	// leastGarbage spares a small heap a collection at every look.
	leastGarbage = 1 << 20
	// longestPause is for the program's pages, which come back without making garbage.
	longestPause = 30 * time.Second
)

// WhenIdle gives back the memory of the start, of each backlog and of looking at idle files, until ctx ends.
// An idle process makes too little garbage for the runtime to do so within minutes.
func WhenIdle(ctx context.Context) {
	var (
		allocated, atShrink uint64
		shrunk              time.Time
	)
	uncache := sync.OnceFunc(uncacheProgram)
	for ticks := time.Tick(lookEvery); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		before, live := allocated, heapMetric("live")
		allocated = heapMetric("allocs")
		if allocated-before <= busyBytes && (allocated-atShrink >= max(live/4, leastGarbage) || time.Since(shrunk) >= longestPause) {
			runtime.GC() // pooled buffers outlive one collection
			debug.FreeOSMemory()
			uncache()
			UnmapProgram()
			atShrink, shrunk = heapMetric("allocs"), time.Now()
		}
	}
}

func heapMetric(name string) (bytes uint64) {
	sample := []metrics.Sample{{Name: "/gc/heap/" + name + ":bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
