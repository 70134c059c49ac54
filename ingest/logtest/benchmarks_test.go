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

// plan has two arms at each of five concurrencies, and gives every cell its concurrency as seed.
func plan() string {
	var cells []string
	for _, arm := range []string{"draft", "plain"} {
		for c := 1; c <= 5; c++ {
			cells = append(cells, fmt.Sprintf(`{"id": "%s-%d", "arm": %[1]q, "concurrency": %[2]d, "seed": %[2]d, "requests": 4, "planned_context_tokens": 8192}`, arm, c))
		}
	}
	return `{"schema": "serving-comparison/v1", "created_at": "2026-03-04T09:00:00Z",
		"arms": {"draft": {"model": "m-draft", "runtime": "sglang-0.5.9"}, "plain": {"model": "m-plain", "runtime": "sglang-0.5.9"}},
		"models": {"draft": {"recipe": {"serve": {"flags": ["--speculative-algorithm EAGLE"]}}}},
		"metrics_coverage": {"required_cells": ["plain-1", "plain-9"]},
		"selection": {"minimum_mtp_gain_fraction": 0.1, "minimum_typical_decode_tokens_s": 15, "soft_p95_ttfo_s": {"8192": 5}},
		"matrix": [` + strings.Join(cells, ",") + `]}`
}

// result has a first visible token that is far too late, which must not count against the limit on first output.
func result(model string, seed, failed int, throughput, firstOutput string) string {
	return fmt.Sprintf(`{"schema": "anvil-serving.benchmark/v1", "model": %q, "context_seed": %d, "requests": 4, "failed": %d, "started_at": "2026-03-04T10:00:00Z",
		"metrics": {"throughput_tok_s": %s, "decode_tok_s_p50": %[4]s, "time_to_first_output_p95_ms": %s, "ttft_p95_ms": 60000}}`, model, seed, failed, throughput, firstOutput)
}

func benchmarkFiles() map[string]string {
	files := map[string]string{
		"plan.json": plan(), "copy-of-plan.json": plan() + "\n",
		"draft-1.json": result("m-draft", 1, 0, "110", "900"), "draft-2.json": result("m-draft", 2, 0, "109", "900"),
		"draft-3.json": result("m-draft", 3, 0, "200", "5001"), "draft-4.json": result("m-draft", 4, 4, "null", "null"),
	}
	for seed := 1; seed <= 5; seed++ {
		files[fmt.Sprintf("plain-%d.json", seed)] = result("m-plain", seed, 0, "100", "900")
	}
	return files
}

func TestBenchmarks(t *testing.T) {
	db, dir := tachotest.DB(t), writeFiles(t, benchmarkFiles())
	ingesttest.Import(t, db, ingest.Options{}, dir)

	t.Run("arms are compared by the plan's thresholds", func(t *testing.T) {
		tachotest.Expect(t, db, `SELECT concurrency, arm, baseline_arm, gain_share, verdict FROM plan_comparisons ORDER BY concurrency`,
			"1|draft|plain|0.1|gains", "2|draft|plain|0.09|gains too little", "3|draft|plain|1|misses thresholds",
			"4|draft|plain|NULL|misses thresholds", "5|draft|plain|NULL|no result")
		tachotest.Expect(t, db, `SELECT count(), countIf(has_result) FROM plan_cells`, "10|9")
		tachotest.Expect(t, db, `SELECT cells, requests, missing_cells FROM plans`, "10|40|[plain-9]")
	})

	t.Run("a rewritten document replaces its rows", func(t *testing.T) {
		served := func(throughput int) string {
			return fmt.Sprintf(`{"date": "20260304-120000", "backend": "vllm", "model_id": "served", "num_prompts": 10, "request_rate": Infinity, "max_concurrency": 4, `+
				`"duration": 5.0, "completed": 9, "output_throughput": %d, "p99_itl_ms": 31.5, "generated_texts": ["private"]}`+"\n", throughput)
		}
		const query = `SELECT tool, time, requests, failed, request_rate, concurrency, output_tokens_per_s, itl_p99_ms FROM benchmarks WHERE model = 'served' ORDER BY 7`
		const row = "vllm bench serve|2026-03-04T12:00:00Z|10|1|NULL|4|%d|31.5"
		path := filepath.Join(dir, "served.json")
		writeFile(t, path, served(100)+served(200))
		ingesttest.Import(t, db, ingest.Options{}, path)
		tachotest.Expect(t, db, query, fmt.Sprintf(row, 100), fmt.Sprintf(row, 200))
		writeFile(t, path, served(300))
		ingesttest.Import(t, db, ingest.Options{}, path)
		tachotest.Expect(t, db, query, fmt.Sprintf(row, 300))
	})
}
