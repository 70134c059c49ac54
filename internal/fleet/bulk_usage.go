package fleet

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// UsageOptions size a large set of usage records.
type UsageOptions struct {
	Seed                uint64
	Engines, Heartbeats int
	// Hosts share the engines evenly. Zero is one host.
	Hosts int
	// End is about when the newest records are written. Zero is the present.
	End time.Time
}

const (
	bulkConfigs     = 4096
	bulkForkShare   = 0.01
	bulkSilentShare = 0.6 // engines that end before their first heartbeat
	bulkHistory     = 30 * day
	bulkPause       = 4 * time.Minute // between two engines on one GPU
	bulkForkLag     = 20 * time.Second
)

// WriteUsage streams exactly the requested engines and heartbeats, host after
// host, each in time order. They cover about a month, with thousands of distinct
// configurations; 1% of the UUIDs are forked. It holds only the engines alive at
// one moment in memory.
func WriteUsage(w io.Writer, opts UsageOptions) (Counts, error) {
	return writeHosts(opts, func(_ int, write func(io.Writer) error) error { return write(w) })
}

// WriteUsageFiles is WriteUsage with a file for each host, at paths that PathLabels matches.
func WriteUsageFiles(dir string, opts UsageOptions) (Counts, error) {
	return writeHosts(opts, func(host int, write func(io.Writer) error) error {
		hostDir := filepath.Join(dir, "teams", "team-"+strconv.Itoa(host%8), "gpu-"+strconv.Itoa(host))
		if err := os.MkdirAll(hostDir, 0o755); err != nil {
			return err
		}
		file, err := os.Create(filepath.Join(hostDir, usageFile))
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	})
}

func writeHosts(opts UsageOptions, withOutput func(host int, write func(io.Writer) error) error) (Counts, error) {
	if opts.Engines < 1 || opts.Heartbeats < 0 {
		return Counts{}, errors.New("usage records need at least one engine, and no fewer than zero heartbeats")
	}
	if opts.End.IsZero() {
		opts.End = time.Now()
	}
	b := &bulkUsage{rng: newRandom(opts.Seed), end: opts.End, out: bufio.NewWriterSize(nil, 1<<20)}
	for range min(bulkConfigs, opts.Engines) {
		b.configs = append(b.configs, randomConfig(b.rng).startFields())
	}
	hosts := min(cmp.Or(opts.Hosts, 1), opts.Engines)
	for host := range hosts {
		err := withOutput(host, func(w io.Writer) error {
			return b.writeHost(w, shareOf(opts.Engines, hosts, host), shareOf(opts.Heartbeats, hosts, host))
		})
		if err != nil {
			return b.counts, err
		}
	}
	return b.counts, nil
}

// shareOf is part number index of total, split evenly into parts.
func shareOf(total, parts, index int) int { return (total + parts - 1 - index) / parts }

func randomConfig(r random) config {
	return config{
		machine:     pick(r, machines...),
		model:       pick(r, models...),
		release:     pick(r, release{9, 2}, release{10, 2}, release{11, 0}, release{13, 0}, release{16, 0}, release{20, 1}, release{24, 0}, release{25, 1}),
		parallel:    pick(r, 1, 1, 1, 2, 4),
		utilization: float64(10+r.IntN(86)) / 100,
		context:     4096 << r.IntN(6),
		kvDtype:     pick(r, "auto", "auto", "fp8"),
		eager:       r.chance(0.2),
		offline:     r.chance(0.5),
	}
}

type bulkUsage struct {
	rng     random
	end     time.Time
	configs []recordFields
	out     *bufio.Writer
	agenda  agenda
	counts  Counts
}

// writeHost spreads a host's engines over as many GPUs as fit them into bulkHistory.
func (b *bulkUsage) writeHost(w io.Writer, engines, heartbeats int) error {
	b.out.Reset(w)
	months := (float64(heartbeats)*heartbeatPeriod.Seconds() + float64(engines)*bulkPause.Seconds()) / bulkHistory.Seconds()
	gpus := min(int(months)+1, engines)
	for gpu := range gpus {
		b.queue(shareOf(engines, gpus, gpu), shareOf(heartbeats, gpus, gpu))
	}
	b.agenda.runUntil(b.end)
	return b.out.Flush()
}

// queue schedules the next of one GPU's remaining engines, leaving the rest
// just the time they need before the end.
func (b *bulkUsage) queue(engines, heartbeats int) {
	if engines == 0 {
		return
	}
	needed := time.Duration(heartbeats)*heartbeatPeriod + time.Duration(engines)*bulkPause
	b.agenda.at(b.end.Add(-needed+b.rng.span(0, bulkPause/2)), func() {
		members, beats := 1, heartbeats
		if engines > 3 && b.rng.chance(bulkForkShare) {
			members = 2 + b.rng.IntN(2)
		}
		if engines > 1 {
			mean := float64(heartbeats) / float64(engines) / (1 - bulkSilentShare)
			beats = min(int(b.rng.ExpFloat64()*mean+0.5), heartbeats/members)
			beats = either(b.rng.chance(bulkSilentShare), 0, beats)
		}
		id, fields := b.rng.uuid(), pick(b.rng, b.configs...)
		b.counts.UUIDs++
		for member := range members {
			b.agenda.after(time.Duration(member)*bulkForkLag, func() { b.live(id, fields, beats) })
		}
		b.queue(engines-members, heartbeats-members*beats)
	})
}

func (b *bulkUsage) live(id string, fields recordFields, beats int) {
	b.counts.Engines++
	b.counts.Heartbeats += beats
	var write func()
	write = func() {
		line := append(fields.appendRecord(b.out.AvailableBuffer(), id, b.agenda.now), '\n')
		b.out.Write(line) //nolint:errcheck // Flush reports it.
		b.counts.Lines++
		b.counts.Bytes += int64(len(line))
		fields = recordFields{}
		if beats--; beats >= 0 {
			b.agenda.after(heartbeatPeriod-b.rng.span(0, time.Millisecond), write)
		}
	}
	write()
}
