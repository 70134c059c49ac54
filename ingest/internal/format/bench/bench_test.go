package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	vllmResult = `{"date": "20260310-141500", "backend": "openai-chat", "model_id": "acme/small", "num_prompts": 50,
		"request_rate": "inf", "max_concurrency": 8, "duration": 20.5, "completed": 48, "output_throughput": 900.25,
		"median_e2el_ms": 410, "p99_ttft_ms": NaN, "generated_texts": ["private words"], "errors": ["private error"]}`
	smallPlan = `{"schema": "serving-comparison/v1", "created_at": "2026-03-01T00:00:00+00:00",
		"arms": {"a": {"model": "m", "runtime": "vllm-0.11.0rc1"}},
		"models": {"a": {"recipe": {"serve": {"flags": ["--gpu-memory-utilization=0.8", "--speculative-config {}"]}}}},
		"matrix": [{"id": "c", "arm": "a", "seed": 9007199254740993, "planned_context_tokens": 1000000}],
		"selection": {"soft_p95_ttfo_s": {"1000000": 90}}}`
)

func TestVLLMResult(t *testing.T) {
	document, err := Parse([]byte(vllmResult), time.FixedZone("", 3600))
	if err != nil {
		t.Fatal(err)
	}
	e := document.Entries[0]
	if got := e.Time.UTC().Format(time.DateTime); got != "2026-03-10 13:15:00" {
		t.Errorf("time %s", got)
	}
	for name, want := range map[string]float64{"requests": 50, "concurrency": 8, "median_e2e_latency_ms": 410} {
		if e.Numbers[name] != want {
			t.Errorf("%s is %v, want %v", name, e.Numbers[name], want)
		}
	}
	for _, name := range []string{"request_rate", "p99_ttft_ms"} {
		if value, ok := e.Numbers[name]; ok {
			t.Errorf("%s is %v, want none", name, value)
		}
	}
	if all := fmt.Sprint(document); strings.Contains(all, "private") {
		t.Errorf("generated text was kept: %s", all)
	}
}

func TestSGLangConcurrencyIsTheLimitNotTheMean(t *testing.T) {
	document, err := Parse([]byte(`{"duration": 1, "completed": 2, "output_throughput": 3, "concurrency": 5.7,
		"max_concurrency": null, "request_rate": Infinity, "total_output_tokens_retokenized": 1, "server_info": {"model_path": "acme/big"}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	e := document.Entries[0]
	if _, ok := e.Numbers["concurrency"]; ok || e.Texts["tool"] != "sglang.bench_serving" || e.Texts["model"] != "acme/big" || !e.Time.IsZero() {
		t.Errorf("got %+v", e)
	}
}

func TestPlanCell(t *testing.T) {
	document, err := Parse([]byte(smallPlan), nil)
	if err != nil {
		t.Fatal(err)
	}
	cell := document.Entries[1]
	delete(cell.Texts, "plan")
	want := "map[arm:a cell:c engine:vllm model:m seed:9007199254740993 speculative:true version:0.11.0rc1] " +
		"map[context_tokens:1e+06 gpu_memory_utilization:0.8 max_ttfo_p95_s:90]"
	if got := fmt.Sprint(cell.Texts, cell.Numbers); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for object, want := range map[string]string{
		`{"name": "package"}`:                                       "JSON of no known kind",
		`{"schema": "serving-comparison/v1"}`:                       "the plan has no cells",
		`{"schema": "serving-comparison/v1", "matrix": [{"id":1}]}`: "cell 1 of the plan's matrix needs",
		`{"completed": `:                                            "not valid JSON",
	} {
		if _, err := Parse([]byte(object), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", object, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(vllmResult)
	f.Add(smallPlan)
	f.Add(`{"schema": "anvil-serving.benchmark/v1", "metrics": null, "wall_clock_ms": 5}`)
	f.Fuzz(func(t *testing.T, object string) {
		document, err := Parse([]byte(object), nil)
		if err == nil && (len(document.Entries) == 0 || !Recognize([]byte(object))) {
			t.Errorf("parsed %d entries, recognised: %v", len(document.Entries), Recognize([]byte(object)))
		}
	})
}
