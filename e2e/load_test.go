package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/tachotest"
)

// Run these with -benchtime 1x: each takes a fixed time, and reports its own figures.

// BenchmarkIdle follows 1,000 files, in 100 folders, that do not change.
func BenchmarkIdle(b *testing.B) {
	const files = 1000
	m := newMachine(b)
	for i := range files {
		m.append(fmt.Sprintf("logs/%d/%d.log", i%100, i), logLines(fmt.Sprint("file ", i), 0, 20))
	}
	d := m.serve("logs")
	for read := 100; read <= files; read += 100 {
		d.AwaitMetric(`tacho_records_total{kind="log_line"}`, func(lines float64) bool { return lines >= float64(20*read) })
	}
	measureIdle(b, map[string]int{"tacho": d.Cmd.Process.Pid, "clickhouse": m.embedded().PID})
}

// measureIdle lets processes settle, and reports their processor time and peak memory over a minute.
func measureIdle(b *testing.B, processes map[string]int) {
	const settle, watch = 70 * time.Second, 60 * time.Second
	time.Sleep(settle)
	before := map[string]time.Duration{}
	for name, pid := range processes {
		before[name], _ = consumption(b, pid)
	}
	largest := map[string]float64{}
	for range watch / time.Second {
		time.Sleep(time.Second)
		for name, pid := range processes {
			_, resident := consumption(b, pid)
			largest[name] = max(largest[name], resident)
		}
	}
	for name, pid := range processes {
		cpu, _ := consumption(b, pid)
		b.ReportMetric(100*(cpu-before[name]).Seconds()/watch.Seconds(), name+"-%core")
		b.ReportMetric(largest[name]/1e6, name+"-MB")
	}
}

// consumption is a process's processor time so far, and its resident bytes.
func consumption(b *testing.B, pid int) (cpu time.Duration, resident float64) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	tachotest.Must(b, err)
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	field := func(number int) int {
		value, err := strconv.Atoi(fields[number-3])
		tachotest.Must(b, err)
		return value
	}
	return time.Duration(field(14)+field(15)) * tick, float64(field(24) * os.Getpagesize())
}

// BenchmarkLatency writes 10,000 lines a second, and times each write until a query shows it.
func BenchmarkLatency(b *testing.B) {
	const writes, linesPerWrite, every = 3000, 100, 10 * time.Millisecond
	m := newMachine(b)
	d := m.serve("vllm.log")
	d.Await("SELECT count() FROM logs", "0")

	var sizes []int
	texts := make([]string, writes)
	for i, size := 0, 0; i < writes; i++ {
		texts[i] = logLines("load", i*linesPerWrite, (i+1)*linesPerWrite)
		sizes, size = append(sizes, size), size+len(texts[i])
	}
	began := time.Now()
	due := func(write int) time.Time { return began.Add(time.Duration(write) * every) }
	go func() {
		for i, text := range texts {
			time.Sleep(time.Until(due(i)))
			m.append("vllm.log", text)
		}
	}()
	var delays []time.Duration
	for len(delays) < writes && time.Since(due(writes)) < patience {
		// Only recent lines are asked for, to keep the probe cheap.
		last, _ := strconv.Atoi(d.Query(fmt.Sprint("SELECT max(offset) FROM logs WHERE offset >= ", sizes[len(delays)])))
		for len(delays) < writes && sizes[len(delays)] < last {
			delays = append(delays, time.Since(due(len(delays))))
		}
		time.Sleep(50 * time.Millisecond)
	}
	d.Await("SELECT count() FROM logs", fmt.Sprint(writes*linesPerWrite))
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds(), "p50-s")
	b.ReportMetric(delays[len(delays)*99/100].Seconds(), "p99-s")
}

// BenchmarkPosts sends one record a request over 200 connections.
func BenchmarkPosts(b *testing.B) {
	const senders, span = 200, 20 * time.Second
	d := newMachine(b).serve()
	d.Await("SELECT count() FROM engines", "0")
	var acknowledged atomic.Int64
	var group sync.WaitGroup
	began := time.Now()
	for sender := range senders {
		group.Go(func() {
			for n := 0; time.Since(began) < span; n++ {
				d.Expect(200, "", "POST", fmt.Sprint("/v1/usage?host=node", sender), usageRecords(sender)(n))
				acknowledged.Add(1)
			}
		})
	}
	group.Wait()
	b.ReportMetric(float64(acknowledged.Load())/time.Since(began).Seconds(), "posts/s")
	parts, err := strconv.ParseFloat(d.Query("SELECT max(n) FROM (SELECT count() AS n FROM system.parts WHERE active GROUP BY table)"), 64)
	tachotest.Must(b, err)
	b.ReportMetric(parts, "most-parts")
	cpu, resident := consumption(b, d.Cmd.Process.Pid)
	b.ReportMetric(float64(cpu.Microseconds())/float64(acknowledged.Load()), "tacho-µs/post")
	b.ReportMetric(resident/1e6, "tacho-MB")
	d.Await("SELECT count() + sum(heartbeats) FROM engines", fmt.Sprint(acknowledged.Load()))
}
