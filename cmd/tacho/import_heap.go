package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// collectEarly collects garbage once there is a fifth of the heap of it, which costs little since that is a few large
// buffers with no pointers. It waits for at least 12 MB, and for a heap of 48, or it would collect fifty times as that grows.
func collectEarly() {
	const leastPercent, leastGarbage, leastGoal, smallestHeap = 20, 12 << 20, 48 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(live[0].Value.Uint64(), smallestHeap)
	percent := max(leastPercent, 100*(max(heap+leastGarbage, leastGoal)-heap)/heap)
	debug.SetGCPercent(int(percent))
	if percent > leastPercent {
		// This runs after the next collection. The object is too large to share its place with others.
		runtime.AddCleanup(new([64]byte), func(struct{}) { collectEarly() }, struct{}{})
	}
}
