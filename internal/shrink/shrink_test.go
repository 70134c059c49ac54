package shrink

import (
	"context"
	"runtime/metrics"
	"testing"
	"testing/synctest"
	"time"
)

var garbage []byte

func TestOnlyAnIdleProcessWithGarbageShrinks(t *testing.T) {
	collections := func() uint64 {
		forced := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
		metrics.Read(forced)
		return forced[0].Value.Uint64()
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go WhenIdle(ctx)
		for _, step := range []struct {
			name      string
			allocates int
			shrinks   bool
		}{{"busy", 2 * busyBytes, false}, {"idle after that", 0, true}, {"still idle", 0, false}, {"a trickle", 2 * leastGarbage, true}} {
			before := collections()
			garbage = make([]byte, step.allocates)
			garbage = nil
			time.Sleep(lookEvery)
			synctest.Wait()
			if shrank := collections() > before; shrank != step.shrinks {
				t.Errorf("%s: shrank is %v", step.name, shrank)
			}
		}
	})
}
