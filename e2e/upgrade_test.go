package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/fleet"
	"github.com/tachograph/tacho/internal/tachotest"
)

var buildRelease sync.Once

// release is the same machine with the binary of the last release, built from its commit.
func (m *machine) release() *machine {
	old := *m
	old.binary = filepath.Join(filepath.Dir(tachotest.Binary(m)), "tacho-release")
	buildRelease.Do(func() {
		source := m.TempDir()
		tachotest.Run(m, filepath.Join(tachotest.Root(), "mk", "release-source.sh"), source)
		tachotest.Run(m, "go", "build", "-C", source, "-ldflags=-s -w", "-o", old.binary, "./cmd/tacho")
	})
	return &old
}

func (m *machine) csv(query string) string {
	m.Helper()
	_, rows, _ := strings.Cut(strings.TrimSpace(m.run("sql", "--format=csv", query)), "\n")
	return strings.ReplaceAll(strings.ReplaceAll(rows, "\r", ""), "\n", "; ")
}

func (m *machine) expectRows(query, want string) {
	m.Helper()
	if got := m.csv(query); got != want {
		m.Errorf("%s\n got %.2000s\nwant %.2000s", query, got, want)
	}
}

// life is one server's log, in three pieces: its boot, its work and its crash.
func life(model string, day int) [3]string {
	line := func(hour int, level, text string) string {
		return fmt.Sprintf("%s 05-%02d %02d:00:00 [core.py:1] %s\n", level, day, hour, text)
	}
	stats := "Engine 000: Avg prompt throughput: 1.0 tokens/s, Avg generation throughput: 2.0 tokens/s, Running: 1 reqs"
	return [3]string{
		line(1, "INFO", "vLLM API server version 0.11.0") + line(1, "INFO", "Initializing a V1 LLM engine (v0.11.0) with config: model='"+model+"'") +
			"INFO:     Application startup complete.\n" + line(2, "INFO", stats),
		line(3, "INFO", stats) + line(4, "INFO", stats),
		line(5, "INFO", stats) + line(6, "ERROR", "torch.OutOfMemoryError: CUDA out of memory."),
	}
}

// stored sums up every row of the views that no rotation has split, without the columns that are new or have been corrected.
func (m *machine) stored() string {
	var parts []string
	for _, view := range []string{"engines", "heartbeats", "rejects", "logs", "boots", "engine_stats", "runs", "stages", "gates", "measurements", "plan_cells", "benchmarks", "gpu_samples", "engine_gpus"} {
		columns, where := "*", "path NOT LIKE '%/rotated/%'"
		if corrected := map[string]string{"boots": "workload, remedy, actor, exit_code, signature, job_id, " +
			"configuration, gpu_memory_gib, free_memory_gib, graphs_gib, kv_cache_set_by, recurrent_state, workload_key, last_day", "engines": "last_day", "gates": "evidence",
			"benchmarks": "version, metadata, server_info"}[view]; corrected != "" {
			columns = "* EXCEPT (" + corrected + ")"
		}
		parts = append(parts, fmt.Sprintf("SELECT '%s' AS name, count() AS n, sum(cityHash64(formatRow('TSV', %s))) AS hash FROM %[1]s WHERE %[3]s", view, columns, where))
	}
	return m.csv("SELECT * FROM (" + strings.Join(parts, " UNION ALL ") + ") ORDER BY name")
}

func TestWhatTheLastReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	old := m.release()
	_, err := fleet.Write(m.path("in/fleet"), fleet.Options{Seed: 1, Days: 2, Now: time.Now().Add(-48 * time.Hour)})
	tachotest.Must(t, err)
	for i, piece := range life("rotated", 1) {
		m.append("in/rotated/vllm.log"+[]string{".2", ".1", ""}[i], piece)
	}
	m.append("in/alike/a.log", life("a", 2)[0])
	m.append("in/alike/b.log", life("b", 2)[0])
	m.append("in/alike/c.log", "nohup: ignoring input\nRuntimeError: Failed to infer device type")
	m.append("in/alike/d.log", "nohup: ignoring input\nSegmentation fault (core dumped)")
	m.append("in/alike/e.log", "nohup: ignoring input\n"+life("e", 3)[0])
	m.append("in/unfinished.log", strings.TrimSpace(life("unfinished", 4)[0]))
	m.append("in/hole.log", strings.Repeat("\x00", 5000)+life("hole", 5)[0])
	importAll := []string{"import", "--path-labels", fleet.PathLabels, "in"}
	// These cannot be read again, so they keep the verdict that they had. The last can, and gets a better one.
	for name, ending := range map[string]string{
		"specific": "EngineCore failed to start.\nKeyError: 1\nValueError: No available memory for the cache blocks.\n",
		"wrapped":  "KeyError: 2\nRuntimeError: Engine core initialization failed.\n", "stalled": "OSError: [Errno 98] Address already in use",
		"stopped": "KeyboardInterrupt\nEngineDeadError: gone\n",
	} {
		m.append("thinned/"+name+".log", strings.Repeat(name+"\n", 100)+"vLLM API server version 0.11.0\n"+ending)
	}
	old.run("import", "--store-lines", "matched", "thinned")
	m.append("in/rotated/better.log", "vLLM API server version 0.9.0\nOSError: [Errno 98] Address already in use\n")
	old.run(importAll...)
	old.run("backup", "old.backup")
	want := old.stored()
	if strings.Contains(want, ",0,") {
		t.Fatalf("a view is empty, and so not tested: %s", want)
	}
	const rotated = "SELECT boot_id, outcome, model, (SELECT count() FROM logs WHERE path LIKE '%/rotated/vllm%') FROM boots WHERE path LIKE '%/rotated/vllm%' ORDER BY first_seen_at"
	split := old.csv(rotated)
	if strings.Count(split, ";") != 2 {
		t.Fatalf("the release gave %s", split)
	}
	check := func(m *machine, when string) {
		t.Helper()
		if got := m.stored(); got != want {
			t.Errorf("%s:\n got %s\nwant %s", when, got, want)
		}
		m.expectRows(rotated, split[:16]+",crashed,rotated,8")
		m.expectRows("SELECT cause, actor, remedy != '' FROM boots WHERE match(path, 'better|specific|stalled') ORDER BY path",
			"port_in_use,config,1; no_kv_memory,config,1; other,,1")
	}

	t.Log("the upgrade is killed at random moments, until it gets through")
	random := rand.New(rand.NewPCG(1, 2))
	for limit, kills := 200*time.Millisecond, 0; ; limit, kills = limit+time.Duration(random.Int64N(int64(limit))), kills+1 {
		cmd := m.command("sql", "SELECT 1")
		var output bytes.Buffer
		cmd.Stderr = &output
		tachotest.Must(t, cmd.Start())
		killer := time.AfterFunc(limit, func() { _ = cmd.Process.Kill() })
		if err := cmd.Wait(); killer.Stop() {
			if t.Logf("%d kills", kills); err != nil {
				t.Fatalf("%v: %s", err, &output)
			}
			break
		}
		// Or the next command could join a server that is about to die.
		for m.signalEmbedded(syscall.SIGKILL) {
			time.Sleep(100 * time.Millisecond)
		}
	}
	check(m, "upgraded")
	m.run(importAll...)
	check(m, "imported again")
	m.run("import", "--reparse")
	check(m, "derived again")
	if output, code := old.try("sql", "SELECT 1"); code != 1 || !strings.Contains(output, "upgrade tacho") {
		t.Errorf("the release opened a later schema: %d %s", code, output)
	}

	restored := newLink(t).machine()
	for _, when := range []string{"restored", "restored again"} {
		restored.run("restore", m.path("old.backup"))
		check(restored, when)
	}
}

func TestADaemonGoesOnFromTheLastReleasesCheckpoint(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	plain, rotated := life("plain", 1), life("rotated", 2)
	m.append("logs/plain.log", plain[0]+plain[1][:20])
	m.append("logs/rotated.log", rotated[0])
	m.append("logs/usage.json", start("a")+"\n")
	d := m.release().serve("logs")
	d.Await("SELECT count() FROM logs", "9")
	tachotest.Must(t, os.Rename(m.path("logs/rotated.log"), m.path("logs/rotated.log.1")))
	m.append("logs/rotated.log", rotated[1])
	d.Await("SELECT count() FROM boots", "3")
	ids := d.Query("SELECT boot_id, 'crashed', model FROM boots WHERE start_seen ORDER BY model")
	d.Stop()

	m.append("logs/plain.log", plain[1][20:]+plain[2])
	m.append("logs/rotated.log", rotated[2])
	m.append("logs/usage.json", heartbeat("a", 0)+"\n")
	d = m.serve("logs")
	d.Await("SELECT boot_id, outcome, model FROM boots ORDER BY model", ids)
	d.Await("SELECT count(), uniqExact(boot_id), (SELECT count() FROM engine_stats), (SELECT sum(heartbeats) FROM engines) FROM logs", "16 2 8 1")
	if starts, lines := d.Metric(`tacho_records_total{kind="start"}`), d.Metric(`tacho_records_total{kind="log_line"}`); starts != 0 || lines != 5 {
		t.Errorf("it read %v starts and %v lines, and only 0 and 5 are new", starts, lines)
	}
}
