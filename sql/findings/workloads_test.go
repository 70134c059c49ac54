package findings_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/query"
)

// uid is the same for the same parts, and fit for a Kubernetes name.
func uid(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "/"))))
}

// generated is the name that Kubernetes gives a pod with this prefix.
func generated(prefix string) string { return prefix[:min(len(prefix), 58)] + "x2x9z" }

func TestWorkloadNames(t *testing.T) {
	owners := map[string]string{
		"chat-7d9f8b6c5d-x2x9z":         "chat", // Deployment
		"chat-5d8f7c9b4-x2x9z":          "chat",
		"chat-7d9f8b6c5d-abcde":         "chat",
		"chat-7d9f8-abcde":              "chat",
		"chat-1a2b3c4d5e-pod01":         "chat",
		"llama-3-8b-7d9f8b6c5d-24567":   "llama-3-8b",
		"llama-3-7d9f8b6c5d-x2x9z":      "llama-3",
		"qwen-large-7d9f8b6c5d-x2x9z":   "qwen-large",
		"mixtral-8x22b-5d8f7c9b4-x2x9z": "mixtral-8x22b",
		"chat-0":                        "chat", // StatefulSet
		"llama-3-8b-12":                 "llama-3-8b",
		"llama-3-0":                     "llama-3",
		"llama-3-1":                     "llama-3",
		"eval-x2x9z":                    "eval", // Job or DaemonSet
		"qwen-large-x2x9z":              "qwen-large",
		"mixtral-8x22b-x2x9z":           "mixtral-8x22b",
		"eval-12-x2x9z":                 "eval",    // indexed Job
		"nightly-29538720-x2x9z":        "nightly", // CronJob
		"nightly-29538720-3-x2x9z":      "nightly",
		"big-0-1":                       "big", // LeaderWorkerSet
		"big-2-1/vllm-worker":           "big",
		"big-2/vllm-leader":             "big",
	}
	for _, bare := range []string{"chat", "llama-3-8b", "qwen-large", "qwen-coder-large", "mixtral-8x22b", "llama-nvfp4", "deepseek-r1-0528"} {
		owners[bare] = bare
	}
	for _, length := range []int{46, 47, 48, 52, 56, 57, 58, 62} {
		name := ("team-" + strings.Repeat("long", 20))[:length]
		owners[generated(name+"-7d9f8b6c5d-")] = name[:min(length, 58)]
		owners[generated(name+"-5d8f7c9b4-")] = name[:min(length, 58)]
	}
	want := map[string]string{
		"plain.log":                              "names",
		"job=1/out.log":                          "names",
		"job=2/job_name=sweep/out.log":           "sweep",
		"job_name=sweep/workload=ours/out.log":   "ours",
		"workload=ours/pods/ml_a-0_1/app/0.log":  "ours",
		"job_name=sweep/pods/ml_b-0_2/app/0.log": "ml/b",
	}
	for name, owner := range owners {
		pod, container, _ := strings.Cut(name+"/vllm", "/")
		container, _, _ = strings.Cut(container, "/")
		want[fmt.Sprintf("pods/ml_%s_%s/%s/0.log", pod, uid(pod), container)] = "ml/" + owner
	}

	db := importScenes(t, map[string]func(*scene){"names": func(s *scene) {
		age := m
		for file := range want {
			age += m
			s.file("a", file, "")(age)
		}
	}})
	got := map[string]string{}
	for _, row := range tachotest.Rows(t, db, "SELECT path, workload FROM boots") {
		_, file, _ := strings.Cut(row[0], "/names-a/")
		got[file] = row[1]
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// halves gives the second boot half the KV capacity of the first.
func halves(first, second replica) {
	first(90*m).ready(m, 800000)
	second(30*m).ready(m, 400000)
}

var capacityByWorkload = []example{
	{"next_revision", func(s *scene) { halves(s.pod(chatPod), s.pod(upgradedPod)) }, "warning active", "fell by 50%"},
	{"other_deployment", func(s *scene) { halves(s.pod(chatPod), s.pod("search-5d8f7c9b4-w7tnp")) }, "", ""},
	{"other_namespace", func(s *scene) {
		halves(s.file("a", "workload=chat/pods/one_chat-0_1/vllm/0.log", ""), s.file("a", "workload=chat/pods/two_chat-0_2/vllm/0.log", ""))
	}, "", ""},
	{"other_team", func(s *scene) { halves(s.file("a", "team=ads/x.log", ""), s.file("a", "team=search/x.log", "")) }, "", ""},
	{"other_container", func(s *scene) { halves(s.container("duo", chatPod, "large"), s.container("duo", chatPod, "small")) }, "", ""},
}

func TestDiffComparesWithinAWorkload(t *testing.T) {
	sglang := func(s *scene, age time.Duration) {
		at := s.now.Add(-age).UTC().Format("[2006-01-02 15:04:05] ")
		s.write("a", "sglang.log", at+"server_args=ServerArgs(model_path='engines', port=30000)", at+"The server is fired up and ready to roll!")
	}
	db := importScenes(t, map[string]func(*scene){
		"llama": func(s *scene) {
			s.container("billing", chatPod, "vllm").comesUp(50)
			s.container("billing", upgradedPod, "vllm").fails(40)
			s.container("playground", chatPod, "vllm").fails(45)
		},
		"qwen": func(s *scene) {
			s.file("a", "team=ads/x.log", ", 'max_num_seqs': 8").comesUp(50)
			s.file("a", "team=search/x.log", ", 'max_num_seqs': 16").comesUp(45)
			s.file("a", "team=ads/x.log", ", 'max_num_seqs': 256").fails(40)
			s.file("a", "team=search/x.log", ", 'max_num_seqs': 512").fails(35)
		},
		"engines": func(s *scene) { sglang(s, 50*m); s.host("a").fails(40) },
	})
	if got := tachotest.Rows(t, db, "SELECT uniqExact(engine) FROM boots WHERE workload = 'engines'"); got[0][0] != "2" {
		t.Fatalf("the model ran on %s engines, want 2", got[0][0])
	}
	for _, c := range []struct {
		section, workload, columns string
		want                       []string
	}{
		{"boots", "", "workload team", []string{"billing/chat <nil>", "qwen search", "qwen ads"}},
		{"boots", "billing/chat", "workload namespace", []string{"billing/chat billing"}},
		{"boots", "llama", "workload", []string{"billing/chat"}},
		{"boots", "playground/chat", "workload", nil},
		{"changes", "qwen", "setting good bad", []string{"max_num_seqs 16 512", "max_num_seqs 8 256"}},
		{"changes", "llama", "setting", nil},
	} {
		var out bytes.Buffer
		request := query.ReportRequest{Name: "diff", Section: c.section, Format: "jsonl", Params: map[string]string{"workload": c.workload}}
		if _, err := query.New(db, nil).Report(t.Context(), request, &out); err != nil {
			t.Fatal(err)
		}
		var got []string
		for decoder := json.NewDecoder(&out); decoder.More(); {
			var row object
			if err := decoder.Decode(&row); err != nil {
				t.Fatal(err)
			}
			var cells []string
			for column := range strings.FieldsSeq(c.columns) {
				cells = append(cells, fmt.Sprint(row[column]))
			}
			got = append(got, strings.Join(cells, " "))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s of %q (-want +got):\n%s", c.section, c.workload, diff)
		}
	}
}
