package fleet

import (
	"encoding/json"
	"fmt"
	"math"
	"time"
)

type object = map[string]any

func (f *Fleet) emitJSON(h *host, file string, value any, counters ...*int) {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // The values are finite numbers and strings of this package.
	}
	f.emit(h, file, string(text), counters...)
}

// runLoadTests appends a result of `vllm bench serve` every day.
func (f *Fleet) runLoadTests(h *host) {
	concurrency := pick(f.rng, 8, 32, 128)
	tpot := (7 + float64(concurrency)/9) * f.rng.between(0.95, 1.05)
	ttft := (40 + float64(concurrency)*2.2) * f.rng.between(0.9, 1.1)
	const prompts, outputTokens = 1000, 256
	throughput := float64(concurrency) * 1000 / tpot
	duration := prompts * outputTokens / throughput
	f.emitJSON(h, "benchmarks/nightly.jsonl", object{
		"date": f.now().Format("20060102-150405"), "backend": "vllm", "model_id": qwenCoder.name,
		"num_prompts": prompts, "completed": prompts, "request_rate": "inf", "max_concurrency": concurrency, "duration": duration,
		"total_input_tokens": prompts * 1024, "total_output_tokens": prompts * outputTokens,
		"request_throughput": prompts / duration, "output_throughput": throughput, "total_token_throughput": throughput * 5,
		"mean_ttft_ms": ttft * 1.1, "median_ttft_ms": ttft, "p99_ttft_ms": ttft * 2.6,
		"mean_tpot_ms": tpot, "median_tpot_ms": tpot * 0.98, "p99_tpot_ms": tpot * 1.4,
		"mean_itl_ms": tpot, "median_itl_ms": tpot * 0.95, "p99_itl_ms": tpot * 2.1,
	}, &f.counts.Benchmarks)
	f.agenda.after(day, func() { f.runLoadTests(h) })
}

// runComparison plans a comparison of serving with and without speculation, and
// runs its cells one after another. The plan requires a cell that it forgot to list.
func (f *Fleet) runComparison(h *host) {
	arms, recipes := object{}, object{}
	var matrix []object
	required := []string{"mtp3-ctx131072-c1"}
	for _, arm := range []string{"nospec", "mtp3"} {
		served := "glm-air-" + arm
		arms[arm] = object{"model": served, "repository": glm.name, "runtime": "sglang-0.5.19", "hardware": h.machine.gpu}
		recipes[arm] = object{"model": served, "recipe": object{"serve": object{"engine": "sglang", "flags": []string{"--tp 2 --mem-fraction-static 0.88"}}}}
		for _, context := range []int{8192, 32768} {
			for _, concurrency := range []int{1, 4, 16} {
				id, seed := fmt.Sprintf("%s-ctx%d-c%d", arm, context, concurrency), 7_000_000+context+concurrency
				required = append(required, id)
				matrix = append(matrix, object{"id": id, "arm": arm, "concurrency": concurrency,
					"planned_context_tokens": context, "requests": 4 * concurrency, "seed": seed})
				f.agenda.after(time.Duration(len(matrix))*6*time.Minute, func() {
					result := f.cellResult(context, concurrency, arm != "nospec")
					result["model"], result["context_seed"] = served, seed
					f.emitJSON(h, "benchmarks/speculation/"+id+".json", result, &f.counts.Benchmarks)
				})
			}
		}
	}
	f.counts.PlanCells += len(matrix)
	f.emitJSON(h, "benchmarks/speculation/plan.json", object{
		"schema": "serving-comparison/v1", "created_at": f.now().Format(time.RFC3339), "plan_status": "frozen",
		"arms": arms, "models": recipes, "matrix": matrix, "metrics_coverage": object{"required_cells": required},
		"selection": object{"minimum_mtp_gain_fraction": 0.1, "minimum_typical_decode_tokens_s": 20, "soft_p95_ttfo_s": object{"8192": 4, "32768": 20}},
	})
}

// cellResult lets speculation help most when the server is least busy.
func (f *Fleet) cellResult(context, concurrency int, speculative bool) object {
	crowd := float64(concurrency)
	decode := 110 / math.Pow(crowd, 0.3) * either(speculative, 1.7/math.Pow(crowd, 0.18), 1) * f.rng.between(0.98, 1.02)
	first := float64(context) / 22 * math.Sqrt(crowd) * f.rng.between(0.95, 1.05)
	total := first + 512/decode*1000
	return object{
		"schema": "anvil-serving.benchmark/v1", "engine": "sglang", "gpu": "h200", "run_id": f.rng.uuid(),
		"started_at": f.now().Add(-seconds(4 * total / 1000)).Format(time.RFC3339), "finished_at": f.now().Format(time.RFC3339),
		"concurrency": concurrency, "context_tokens": context, "max_tokens": 512,
		"requests": 4 * concurrency, "completed": 4 * concurrency, "failed": 0,
		"metrics": object{
			"decode_tok_s_p50": decode, "decode_tok_s_p95": decode * 1.05, "throughput_tok_s": crowd * 512 / total * 1000,
			"time_to_first_output_p50_ms": first, "time_to_first_output_p95_ms": first * 1.6,
			"ttft_p50_ms": first + 2, "ttft_p95_ms": first*1.6 + 2, "e2e_p50_ms": total, "e2e_p95_ms": total * 1.2,
		},
	}
}
