package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/tachograph/tacho/internal/backend"
	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/store"
)

// outcome is what one run of an importer cost.
type outcome struct {
	took                 time.Duration
	memory, serverMemory uint64 // peak resident bytes
	disk                 uint64 // after merging
}

type importer func(ctx context.Context, in input, dir string) (outcome, error)

// A contender is an importer and its runs.
type contender struct {
	name  string
	runs  int
	run   importer
	times timings
	last  outcome
}

// contenders has today's Tacho first.
func (b *bench) contenders(in input) (all []contender) {
	for _, tacho := range b.binaries() {
		all = append(all, contender{name: "tacho import, " + tacho.name, runs: b.runs, run: tacho.importInto})
	}
	all = append(all, contender{name: "ClickHouse's own INSERT", runs: b.runs, run: importWithClickHouse()})
	if !in.isUsage() {
		all = append(all, contender{name: "the same, index left to merges", runs: b.runs, run: importWithClickHouse("--materialize_skip_indexes_on_insert=0")})
	}
	if b.collector != "" {
		all = append(all, contender{name: "OpenTelemetry Collector", runs: b.slowRuns, run: b.importWithCollector})
	}
	return all
}

// imports takes the importers in turn, so that a slow minute of the machine falls on all of them.
func (b *bench) imports(ctx context.Context) error {
	sources := []func() (input, error){func() (input, error) { return b.simulatedUsage(1) }, func() (input, error) { return b.serverLog(1) }}
	if b.corpus != "" {
		sources = append([]func() (input, error){b.repeatedUsage}, sources...)
	}
	heading("input", "importer", "wall time", "Tacho is", "peak memory", "ClickHouse's", "on disk")
	for _, source := range sources {
		in, err := source()
		if err != nil {
			return err
		}
		contenders := b.contenders(in)
		for round := range max(b.runs, b.slowRuns) {
			for i := range contenders {
				if c := &contenders[i]; round < c.runs {
					if c.last, err = b.inFreshFolder(ctx, c.run, in); err != nil {
						return fmt.Errorf("%s, %s: %w", in.name, c.name, err)
					}
					c.times = append(c.times, c.last.took)
				}
			}
		}
		for _, c := range contenders {
			if len(c.times) > 0 {
				row(fmt.Sprintf("%s: %d lines, %s", in.name, in.Lines, megabytes(uint64(in.Bytes))), c.name, c.times,
					fmt.Sprintf("%.1f×", c.times.against(contenders[0].times)), megabytes(c.last.memory), megabytes(c.last.serverMemory), megabytes(c.last.disk))
			}
		}
	}
	return nil
}

func (b *bench) memory(ctx context.Context) error {
	heading("input", "wall time", "Tacho's peak memory", "ClickHouse's")
	for _, source := range []func(int) (input, error){b.simulatedUsage, b.serverLog} {
		for _, scale := range []int{1, 10} {
			in, err := source(scale)
			if err != nil {
				return err
			}
			cost, err := b.inFreshFolder(ctx, b.binaries()[0].importInto, in)
			if err != nil {
				return err
			}
			row(in.name+", "+megabytes(uint64(in.Bytes)), timings{cost.took}, megabytes(cost.memory), megabytes(cost.serverMemory))
		}
	}
	return nil
}

func (b *bench) inFreshFolder(ctx context.Context, run importer, in input) (outcome, error) {
	dir, err := os.MkdirTemp(b.work, "run-")
	if err != nil {
		return outcome{}, err
	}
	b.used = append(b.used, dir)
	if err := level(in.path); err != nil {
		return outcome{}, err
	}
	return run(ctx, in, dir)
}

// removeUsed comes after all runs, because ext4 is slow to make files for minutes after others were deleted.
func (b *bench) removeUsed() {
	for _, dir := range b.used {
		_ = os.RemoveAll(dir)
	}
}

// level gives every run the same start: the last one's writes are on disk, and
// the input and the server's library are in memory.
func level(input string) error {
	syscall.Sync()
	library, err := embedded.FindLibrary("")
	if err != nil {
		return err
	}
	for _, path := range []string{library, input} {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (b binary) importInto(ctx context.Context, in input, dir string) (outcome, error) {
	cost, err := timeCommand(exec.CommandContext(ctx, b.path, "import", "--data-dir", dir, in.path), dir)
	if err != nil {
		return cost, err
	}
	want := map[string]int{"SELECT count() FROM logs": in.Lines, "SELECT count() FROM boots": in.Boots, "SELECT count() FROM engine_stats": in.Stats}
	if in.isUsage() {
		want = map[string]int{"SELECT count() FROM engines": in.Engines, "SELECT sum(heartbeats) FROM engines": in.Heartbeats}
	}
	// A command would first derive whatever the import had left undone.
	return cost, withServer(ctx, dir, backend.DefaultDatabase, func(_ *embedded.Server, db *store.DB) (err error) {
		cost.disk, err = inspect(ctx, db, want)
		return err
	})
}

// inspect checks what some queries count, and returns the size of the database.
func inspect(ctx context.Context, db *store.DB, want map[string]int) (size uint64, err error) {
	for query, count := range want {
		if err := expectCount(ctx, db, query, count); err != nil {
			return 0, err
		}
	}
	return mergedSize(ctx, db)
}

func expectCount(ctx context.Context, db *store.DB, query string, want int) error {
	var got uint64
	if err := db.Scan(ctx, query, &got); err != nil || got == uint64(want) {
		return err
	}
	return fmt.Errorf("%s gives %d, expected %d", query, got, want)
}

func mergedSize(ctx context.Context, db *store.DB) (size uint64, err error) {
	tables, err := db.Strings(ctx, "SELECT DISTINCT table FROM system.parts WHERE database = currentDatabase()")
	for _, table := range tables {
		if err == nil {
			err = db.Exec(ctx, "OPTIMIZE TABLE "+store.Identifier(table)+" FINAL")
		}
	}
	if err != nil {
		return 0, err
	}
	return size, db.Scan(ctx, "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = currentDatabase()", &size)
}

// timeCommand runs a command to its end, and watches it and any server that it starts in dir.
func timeCommand(command *exec.Cmd, dir string) (cost outcome, err error) {
	output, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return cost, err
	}
	defer func() { _ = output.Close() }()
	command.Stdout, command.Stderr = output, output
	began := time.Now()
	if err := command.Start(); err != nil {
		return cost, err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			if cost.took = time.Since(began); err != nil {
				text, _ := os.ReadFile(output.Name())
				return cost, fmt.Errorf("%w: %s", err, text)
			}
			return cost, nil
		case <-time.After(20 * time.Millisecond):
			cost.watch(command.Process.Pid, dir)
		}
	}
}

func (o *outcome) watch(pid int, dir string) {
	var process embedded.Process
	if text, err := os.ReadFile(filepath.Join(dir, "engine.json")); err == nil {
		_ = json.Unmarshal(text, &process)
	}
	o.memory, o.serverMemory = max(o.memory, peakMemory(pid)), max(o.serverMemory, peakMemory(process.PID))
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

func peakMemory(pid int) uint64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := highWaterMark.FindSubmatch(status); match != nil {
		kilobytes, _ := strconv.ParseUint(string(match[1]), 10, 64)
		return kilobytes << 10
	}
	return 0
}
