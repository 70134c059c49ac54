package agent

import (
	"context"
	"runtime/debug"
	"time"
)

const (
	shrinkEvery = 5 * time.Second
	// tidyEvery is how often it does so in any case, because looking at idle files makes garbage too.
	tidyEvery = 30 * time.Second
	// quietBytes is as much as an agent may send in that time and still be idle.
	quietBytes = 16 << 10
)

// shrinkWhenIdle gives back the memory of the start, of each backlog and of each round of scrapes. An idle
// process makes too little garbage for the runtime to do so within minutes.
func (a *Agent) shrinkWhenIdle(ctx context.Context) {
	var shrunk time.Time
	for sent, scrapes, grown := int64(0), int64(0), true; ; {
		select {
		case <-time.After(shrinkEvery):
		case <-ctx.Done():
			return
		}
		before, scrapesBefore, stats := sent, scrapes, a.sink.Stats()
		sent, scrapes = stats.Bytes, stats.Counts.Records["scrape"]
		quiet := sent-before <= quietBytes
		if quiet && (grown || scrapes > scrapesBefore || time.Since(shrunk) >= tidyEvery) {
			debug.FreeOSMemory()
			unmapProgram()
			shrunk = time.Now()
		}
		grown = !quiet
	}
}
