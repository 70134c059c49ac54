package logtest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/internal/tachotest/ingesttest"
)

func server(model string) string {
	return banner + "+5\nI Initializing a V1 LLM engine (v0.11.0) with config: model='" + model + "'\n" + ready
}

const traceback = "Traceback (most recent call last):\n  File \"vllm/config.py\", line 7, in <module>\nRuntimeError: Failed to infer device type\n"

func TestLogsThatBeginAlike(t *testing.T) {
	const image = "==========\n== CUDA ==\n==========\n"
	t.Run("with the same banner in the same second", func(t *testing.T) {
		inEveryWay(t, map[string]string{"a.log": script(server("llama")), "b.log": script(server("qwen"))}, answers{
			{"SELECT uniqExact(boot_id), uniqExact(source_id) FROM boots", "2|2"},
			{"SELECT b.model, basename(l.path), count() FROM logs AS l JOIN boots AS b USING (boot_id, source_id) GROUP BY ALL ORDER BY ALL", "llama|a.log|3", "qwen|b.log|3"},
		})
	})
	t.Run("where one is only the image's banner", func(t *testing.T) {
		inEveryWay(t, map[string]string{"hosts/h1/vllm.log": image, "hosts/h2/vllm.log": image + script(up)}, answers{
			{"SELECT host FROM boots", "h2"}, {"SELECT host, count() FROM logs GROUP BY host ORDER BY host", "h1|3", "h2|6"},
		})
	})
	t.Run("where one was rotated before they differ", func(t *testing.T) {
		a := cutAt(script(server("llama")), 1)
		inEveryWay(t, map[string]string{"a.log.1": a[0], "a.log": a[1], "b.log": script(server("qwen"))}, answers{
			{"SELECT basename(path), model, toString(started_at) LIKE '%:00.000' FROM boots ORDER BY ALL", "a.log|llama|1", "b.log|qwen|1"},
			{"SELECT left(basename(path), 5), count() FROM logs GROUP BY ALL ORDER BY ALL", "a.log|3", "b.log|3"},
		})
	})
	t.Run("where one ends inside another line", func(t *testing.T) {
		inEveryWay(t, map[string]string{"a.log": image + "RuntimeError: Failed to infer device type", "b.log": image + script(up)}, answers{
			{"SELECT basename(path), outcome FROM boots ORDER BY ALL", "a.log|failed", "b.log|ready"}, {"SELECT count() FROM logs", "10"},
		})
	})
	t.Run("two deployments by one developer", func(t *testing.T) {
		run := func(name string) string {
			return "developer_uid: platform\nsubmission_id: " + name + "\nRunning pipeline stage Upload\nPipeline stage Upload completed in 3s\n"
		}
		inEveryWay(t, map[string]string{"a.log": run("first"), "b.log": run("second")}, answers{{"SELECT uniqExact(run), sum(stages) FROM runs", "2|2"}})
	})
}

func TestEqualBytes(t *testing.T) {
	many := func(pattern, content string, n int) map[string]string {
		files := map[string]string{}
		for i := range n {
			files[fmt.Sprintf(pattern, i+1)] = content
		}
		return files
	}
	const counts = "SELECT count(), uniqExact(boot_id), uniqExact(host, labels), (SELECT uniqExact(boot_id) FROM logs) FROM boots"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"of five hosts, with no time":  {many("hosts/h%d/vllm.log", traceback, 5), "5|5|5|5"},
		"of four jobs":                 {many("slurm-%d.out", script(starting+oom), 4), "4|4|4|4"},
		"of three pods":                {many("pods/ml_chat-%[1]d_uid%[1]d/vllm/0.log", wrapped(script(up), "stdout F "), 3), "3|3|3|3"},
		"of one host, with no time":    {many("copy%d.log", traceback, 3), "1|1|1|1"},
		"of five hosts, with its time": {many("hosts/h%d/vllm.log", script(up), 5), "1|1|1|1"},
	} {
		t.Run(name, func(t *testing.T) { inEveryWay(t, c.files, answers{{counts, c.want}}) })
	}
}

func TestWhatIsReadTwiceIsStoredOnce(t *testing.T) {
	log := wrapped(crashes, "")
	once := answers{
		{"SELECT outcome, cause, model FROM boots", "crashed|cuda_oom|acme/large"},
		{"SELECT count(), uniqExact(time), uniqExact(boot_id), max(offset) FROM logs", fmt.Sprint("14|14|1|", len(cutAt(log, 13)[0]))},
		{"SELECT count() FROM engine_stats", "9"},
	}
	for name, files := range map[string]map[string]string{
		"a capture, and its last lines":            {"all.log": log, "tail.log": cutAt(log, 9)[1]},
		"captures that each go further":            {"a.log": cutAt(log, 6)[0], "b.log": cutAt(log, 4, 9)[1], "c.log": cutAt(log, 8, 12)[1], "d.log": cutAt(log, 10)[1]},
		"a capture cut in a line, and a later one": {"a.log": log[:len(cutAt(log, 9)[0])+60], "b.log": cutAt(log, 7)[1]},
		"snapshots cut inside one line":            {"a.log": log[:len(log)-20], "b.log": log[:len(log)-70], "c.log": log[:len(log)-95], "d.log": log},
		"a file with a hole, and one without":      {"a.log": strings.Repeat("\x00", 5000) + log, "b.log": log},
	} {
		t.Run(name, func(t *testing.T) { inEveryWay(t, files, once) })
	}
	t.Run("by pipe", func(t *testing.T) {
		db := tachotest.DB(t)
		for _, text := range []string{cutAt(log, 9)[1], log[:30], log[:len(log)-20], log[:len(log)-70], log[:len(log)-20], log, cutAt(log, 11)[1], log[:20]} {
			ingesttest.Import(t, db, ingest.Options{Stdin: strings.NewReader(text)}, "-")
		}
		for _, answer := range once {
			tachotest.Expect(t, db, answer[0], answer[1:]...)
		}
	})
	t.Run("a hole that was followed, and then imported", func(t *testing.T) {
		db, path, pieces := tachotest.DB(t), filepath.Join(t.TempDir(), "vllm.log"), cutAt(log, 6)
		stop := follow(t, db, ingest.Options{}, path)
		appendTo(t, path, pieces[0])
		await(t, db, "SELECT count() FROM logs", "6")
		writeFile(t, path, strings.Repeat("\x00", len(pieces[0]))+pieces[1])
		await(t, db, "SELECT count() FROM logs", "14")
		stop()
		ingesttest.Import(t, db, ingest.Options{}, path)
		for _, answer := range once {
			tachotest.Expect(t, db, answer[0], answer[1:]...)
		}
	})
}

func TestDifferentLogsThatArePipedStayApart(t *testing.T) {
	db := tachotest.DB(t)
	for _, text := range []string{wrapped(crashes, ""), wrapped(script("+7200\n"+stats+"+60\n"+stats), ""), script("+864000\n" + stats)} {
		ingesttest.Import(t, db, ingest.Options{Stdin: strings.NewReader(text)}, "-")
	}
	tachotest.Expect(t, db, "SELECT count(), uniqExact(source_id), (SELECT count() FROM logs) FROM boots", "3|3|17")
}
