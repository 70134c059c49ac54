package findings_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tachograph/tacho/internal/tachotest"
)

// Pods of the Deployment chat: two of one revision, and one of another.
const (
	chatPod     = "chat-7d9f8b6c5d-x2x9z"
	siblingPod  = "chat-7d9f8b6c5d-k8m4q"
	upgradedPod = "chat-5d8f7c9b4-w7tnp"
)

// replica starts a server, each time in the same place.
type replica func(age time.Duration) *boot

func (s *scene) file(host, file, arguments string) replica {
	return func(age time.Duration) *boot { return s.bootIn(host, file, age, "0.11.0", arguments) }
}

// host starts each boot in a new file.
func (s *scene) host(host string) replica {
	return func(age time.Duration) *boot { return s.attempt(host, age) }
}

// container writes 0.log, 1.log and so on, as the kubelet does.
func (s *scene) container(namespace, pod, container string) replica {
	run := -1
	return func(age time.Duration) *boot {
		run++
		file := fmt.Sprintf("pods/%s_%s_%s/%s/%d.log", namespace, pod, uid(s.name, namespace, pod), container, run)
		return s.bootIn("node", file, age, "0.11.0", "")
	}
}

// pod is in a namespace of the scene's own.
func (s *scene) pod(name string) replica { return s.container("ns-"+uid(s.name), name, "vllm") }

func (r replica) fails(minutesAgo ...time.Duration) replica {
	for _, age := range minutesAgo {
		r(age * m).outOfMemory()
	}
	return r
}

func (r replica) comesUp(minutesAgo ...time.Duration) replica {
	for _, age := range minutesAgo {
		r(age*m).ready(m, 1000)
	}
	return r
}

var replicaLoops = []example{
	{"healthy_pod_after", func(s *scene) { s.pod(chatPod).fails(40, 30, 20); s.pod(siblingPod).comesUp(18) }, "critical active", "3 failed"},
	{"healthy_pod_between", func(s *scene) { s.pod(chatPod).fails(40, 30, 20, 10); s.pod(siblingPod).comesUp(25) }, "critical active", "4 failed"},
	{"healthy_host_after", func(s *scene) { s.host("a").fails(30, 20, 10); s.host("b").comesUp(5) }, "critical active", "3 failed"},
	{"healthy_host_between", func(s *scene) { s.host("a").fails(30, 20, 10); s.host("b").comesUp(25, 15) }, "critical active", "3 failed"},
	{"healthy_file", func(s *scene) { s.file("a", "x.log", "").fails(30, 20, 10); s.file("a", "y.log", "").comesUp(25, 5) }, "critical active", "3 failed"},
	{"healthy_job_index", func(s *scene) { s.pod("eval-0-x2x9z").fails(30, 20, 12); s.pod("eval-1-k8m4q").comesUp(5) }, "critical active", "3 failed"},
	{"other_replica_crashes_later", func(s *scene) {
		s.host("a").fails(230, 220, 210, 200)
		s.attempt("b", 215*m).ready(m, 1000).stats(1, 210*m, 50, 0).outOfMemory()
	}, "critical over", "4 failed."},
	{"every_replica", func(s *scene) { s.pod(chatPod).fails(30, 20, 10); s.pod(siblingPod).fails(29, 19, 9) }, "critical active", "6 boots"},
	{"one_of_two_recovers", func(s *scene) {
		s.pod(chatPod).fails(30, 20, 10)
		s.pod(siblingPod).fails(29, 19, 9).comesUp(5)
	}, "critical active", "6 failed"},
	{"same_pod_recovers", func(s *scene) { s.pod(chatPod).fails(30, 20, 10).comesUp(5) }, "critical over", "3 failed"},
	{"same_file_recovers", func(s *scene) { s.file("a", "x.log", "").fails(30, 20, 10).comesUp(5) }, "critical over", "3 failed"},
	{"same_host_recovers", func(s *scene) { s.host("a").fails(30, 20, 10).comesUp(5) }, "critical over", "3 failed"},
	{"rolled_out", func(s *scene) { s.pod(chatPod).fails(15, 10, 5); s.pod(upgradedPod).comesUp(3) }, "critical over", "3 failed"},
	{"fails_on_after_roll_out", func(s *scene) { s.pod(chatPod).fails(30, 20, 10, 3); s.pod(upgradedPod).comesUp(8) }, "critical active", "4 failed"},
	{"rolled_back", func(s *scene) {
		s.pod(chatPod).comesUp(300)
		s.pod(upgradedPod).fails(25, 20, 15)
		s.pod(siblingPod).comesUp(12)
	}, "critical over", "3 failed"},
	{"old_revision_scaled_up", func(s *scene) {
		s.pod(chatPod).comesUp(300)
		s.pod(upgradedPod).fails(15, 10, 5)
		s.pod(siblingPod).comesUp(3)
	}, "critical active", "3 failed"},
	{"new_pod_each_time", func(s *scene) { s.jobPods() }, "critical active", "3 failed"},
	{"new_pod_comes_up", func(s *scene) { s.jobPods(); s.pod("eval-zzzzz").comesUp(5) }, "critical over", "3 failed"},
	{"slurm_job_comes_up_elsewhere", func(s *scene) {
		for _, age := range []time.Duration{30, 20, 10} {
			s.file("a", fmt.Sprintf("job=%d/out.log", age), "").fails(age)
		}
		s.file("b", "job=5/out.log", "").comesUp(5)
	}, "critical over", "3 failed"},
	{"healthy_in_another_team", func(s *scene) {
		for i, host := range []string{"a", "b", "c"} {
			s.file(host, "team=search/x.log", "").fails(time.Duration(30 - 10*i))
		}
		s.file("a", "team=ads/x.log", "").comesUp(5)
	}, "critical active", "3 failed"},
	{"once_in_each_team", func(s *scene) {
		for i, team := range []string{"ads", "search", "chat"} {
			s.file("a", "team="+team+"/x.log", "").fails(time.Duration(30 - 10*i))
		}
	}, "", ""},
	{"each_replica_stumbles", func(s *scene) {
		for i := range time.Duration(4) {
			s.pod(fmt.Sprintf("chat-%d", i)).fails(50-10*i, 48-10*i).comesUp(45 - 10*i)
		}
	}, "", ""},
	{"pods_loading_quietly", func(s *scene) {
		for i := range time.Duration(4) {
			s.pod(fmt.Sprintf("chat-%d", i))((9 - 2*i) * m)
		}
	}, "", ""},
}

func (s *scene) jobPods() {
	s.pod("eval-x2x9z").fails(30)
	s.pod("eval-k8m4q").fails(20)
	s.pod("eval-w7tnp").fails(10)
}

var silentRestarts = []example{
	{"container_killed", func(s *scene) { s.pod(chatPod).comesUp(25, 20, 15, 10, 5) }, "critical active",
		"4 boots in a row went wrong in 16 minutes: 4 came up and then died without a word. Their logs stop without an error.\n" +
			"Something outside the engine ended them. Look for an out-of-memory kill"},
	{"killed_in_one_file", func(s *scene) { s.file("a", "x.log", "").comesUp(25, 20, 15, 10, 5) }, "critical active", "4 came up and then died"},
	{"killed_beside_a_healthy_pod", func(s *scene) {
		s.pod(chatPod).comesUp(25, 20, 15, 10, 5)
		s.pod(siblingPod).comesUp(17)
	}, "critical active", "4 came up and then died"},
	{"killed_and_failing", func(s *scene) { s.pod(chatPod).fails(25).comesUp(20).fails(15) }, "critical active", "2 failed, 1 came up and then died"},
	{"killed_then_lasts", func(s *scene) { s.pod(chatPod).comesUp(40, 35, 30, 25, 20) }, "critical over", "4 came up and then died"},
	{"killed_twice", func(s *scene) { s.pod(chatPod).comesUp(15, 10, 5) }, "", ""},
	{"killed_hours_apart", func(s *scene) { s.pod(chatPod).comesUp(400, 300, 200, 100, 5) }, "", ""},
	{"replicas_minutes_apart", func(s *scene) {
		for i := range time.Duration(5) {
			s.pod(fmt.Sprintf("chat-%d", i)).comesUp(25 - 5*i)
			s.host("a").comesUp(25 - 5*i)
			s.file("b", fmt.Sprintf("replica%d.log", i), "").comesUp(24 - 5*i)
		}
	}, "", ""},
	{"rolling_update", func(s *scene) {
		for i := range time.Duration(5) {
			s.pod(fmt.Sprintf("chat-%d", i)).comesUp(50-i, 25-5*i)
		}
	}, "", ""},
	{"side_by_side_in_one_file", func(s *scene) {
		for i := range time.Duration(5) {
			s.file("a", "x.log", fmt.Sprintf(", 'port': 800%d", i)).comesUp(25 - 5*i)
		}
	}, "", ""},
	{"offline_runs", func(s *scene) {
		for i := range time.Duration(5) {
			(&boot{s, "a", "x.log", (25 - 5*i) * m}).
				say(0, fmt.Sprintf("Initializing a V1 LLM engine (v0.11.0) with config: model='%s'", s.name)).
				say(m, "init engine (profile, create kv cache, warmup model) took 9.00 seconds")
		}
	}, "", ""},
	{"stopped_and_started", func(s *scene) {
		pod := s.pod(chatPod)
		for i := range time.Duration(5) {
			pod((25-5*i)*m).ready(m, 1000).say(m, "Shutting down FastAPI HTTP server.")
		}
	}, "", ""},
}

// A loop's id is its first boot's, so it is kept as the loop grows and as other replicas come and go.
func TestCrashLoopKeepsItsID(t *testing.T) {
	db := tachotest.DB(t)
	now := time.Now().Truncate(time.Second)
	s := &scene{t, t.TempDir(), "tenants", now}
	billing := s.container("billing", chatPod, "vllm").fails(40, 30, 20, 10)

	check := func(when string) {
		t.Helper()
		importInto(t, db, pathLabels, s.root)
		first := tachotest.Rows(t, db, `SELECT lower(hex(reinterpretAsFixedString(sipHash64('crash_loop', boot_id))))
			FROM boots WHERE outcome = 'failed' ORDER BY started_at LIMIT 1`)[0]
		got := tachotest.Rows(t, db, "SELECT finding_id, subject, toString(active) FROM findings WHERE kind = 'crash_loop'")
		if diff := cmp.Diff([][]string{slices.Concat(first, []string{"billing/chat", "true"})}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", when, diff)
		}
	}
	check("at first")

	s.container("playground", chatPod, "vllm").comesUp(5)
	s.container("billing", siblingPod, "vllm").comesUp(35)
	check("with healthy pods in both namespaces")

	billing.fails(2)
	check("after another failure")
}
