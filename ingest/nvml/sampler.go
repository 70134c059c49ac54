//go:build cgo && linux

package nvml

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/gpu"
	"github.com/tachograph/tacho/ingest/internal/input/sampler"
)

// stuckRounds is how many samples a GPU may miss before it is reported.
const stuckRounds = 3

// sample returns only when sampling cannot start. Each GPU has a goroutine of
// its own, so a call that hangs on one does not hide the others.
func sample(library string, interval time.Duration, stdout, stderr io.Writer) error {
	out := &printer{samples: json.NewEncoder(stdout), warnings: stderr}
	driver, err := openDriver(library, out.warn)
	if err != nil {
		return err
	}
	devices, err := driver.devices()
	if err != nil {
		return err
	}
	rounds := make([]chan time.Time, len(devices))
	for i, device := range devices {
		rounds[i] = make(chan time.Time, 1)
		go func() {
			for round := range rounds[i] {
				if s, ok := device.read(); ok {
					s.Time = round
					out.sample(s)
				}
			}
		}()
	}
	missed := make([]int, len(devices))
	ticker := time.NewTicker(interval)
	for {
		// One time for all GPUs lets a query add up a host's memory per sample.
		now := time.Now().UTC().Truncate(time.Millisecond)
		for i, round := range rounds {
			select {
			case <-round: // never taken, and too old by now to date a reading
				if missed[i]++; missed[i] == stuckRounds {
					out.warn("GPU %d does not answer; the others are still sampled", i)
				}
			default:
				missed[i] = 0
			}
			round <- now
		}
		<-ticker.C
	}
}

// printer keeps the lines of several goroutines whole. It ignores write errors:
// they mean that the daemon is gone, and then standard input closes too.
type printer struct {
	mu       sync.Mutex
	samples  *json.Encoder
	warnings io.Writer
}

func (p *printer) sample(s gpu.Sample) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.samples.Encode(s)
}

func (p *printer) warn(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintf(p.warnings, sampler.WarningPrefix+format+"\n", args...)
}
