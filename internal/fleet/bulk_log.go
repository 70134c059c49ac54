package fleet

import (
	"bufio"
	"fmt"
	"io"
	"time"
)

// LogOptions size a large server log.
type LogOptions struct {
	Seed  uint64
	Lines int
	// End is later than every line. Zero is the present.
	End time.Time
}

// WriteServerLog streams exactly the requested lines of a busy vLLM server: a
// boot every few thousand lines, one in ten of them failing, and between them
// mostly requests, with a stats line every ten seconds.
func WriteServerLog(w io.Writer, opts LogOptions) (Counts, error) {
	if opts.End.IsZero() {
		opts.End = time.Now()
	}
	b := &bulkLog{rng: newRandom(opts.Seed), out: bufio.NewWriterSize(w, 1<<20), lines: opts.Lines}
	// The server logs well over a line a second, boots included.
	now := opts.End.UTC().Add(-time.Duration(opts.Lines)*time.Second - 6*time.Hour)
	for b.counts.Lines < opts.Lines {
		now = b.writeBoot(now).Add(15 * time.Second)
	}
	return b.counts, b.out.Flush()
}

type bulkLog struct {
	rng    random
	out    *bufio.Writer
	lines  int
	counts Counts
}

// writeBoot writes one server's life and returns when it ended.
func (b *bulkLog) writeBoot(start time.Time) time.Time {
	c := config{machine: h200, model: pick(b.rng, models...), release: pick(b.rng, release{13, 0}, release{24, 0}, release{25, 1})}
	server := &vllmLog{script: script{rng: b.rng, now: start}, config: c.withDefaults(), pid: 100 + b.rng.IntN(60000)}
	failure := either(b.rng.chance(0.1), pick(b.rng, gpuOccupied, contextTooLong, outOfMemory), "")
	server.boot(failure, false)
	if failure == "" {
		for range 200 + b.rng.IntN(400) {
			server.wait(10)
			for range 5 + b.rng.IntN(25) {
				server.api(fmt.Sprintf(`INFO:     10.4.%d.%d:%d - "POST /v1/%s HTTP/1.1" 200 OK`,
					b.rng.IntN(4), 2+b.rng.IntN(250), 32768+b.rng.IntN(28000), pick(b.rng, "chat/completions", "completions")))
			}
			server.stats(b.rng.between(0.1, 0.9))
		}
		server.stop()
	}
	for _, line := range server.take() {
		if b.counts.Lines == b.lines {
			break
		}
		n, _ := fmt.Fprintln(b.out, line.text) // Flush reports an error.
		b.counts.Lines++
		b.counts.Bytes += int64(n)
		for _, counter := range line.kind.counters(&b.counts) {
			*counter++
		}
	}
	return server.now
}
