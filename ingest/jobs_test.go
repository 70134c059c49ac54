package ingest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/scheduler"
	"github.com/tachograph/tacho/ingest/internal/source"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/internal/tachotest"
)

const (
	cudaOOM    = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
	workerDied = "Worker proc VllmWorker-0 died unexpectedly, shutting down executor."
	shutDown   = "Shutting down FastAPI HTTP server."
	cameUp     = "Application startup complete."
)

// bootLog starts some seconds after noon, and has each further line a minute after the one before.
func bootLog(start, port int, further ...string) string {
	var log strings.Builder
	for i, line := range slices.Concat([]string{"vLLM API server version 0.11.0", fmt.Sprintf("non-default args: {'model': 'acme/chat', 'port': %d}", port)}, further) {
		at, level := afterNoon(start+60*max(0, i-1)), "INFO"
		if line == cudaOOM || line == workerDied {
			level = "ERROR"
		}
		fmt.Fprintf(&log, "%s %s %s [core.py:1] %s\n", at.Format(time.RFC3339), level, at.Format("01-02 15:04:05"), line)
	}
	return log.String()
}

// A jobStory is the logs of one case, what the scheduler says, and the boots that they give.
type jobStory struct {
	name    string
	logs    map[string]string
	reports []scheduler.Report
	// sacct has lines of ID|STATE|EXIT|START|END[|NODES[|CLUSTER]], with times in seconds after noon.
	sacct []string
	want  []string // outcome|cause|exit code|end
}

func podRun(name string, restarts int, end, state string, code int64, ended int) scheduler.Report {
	return scheduler.Report{
		Origin:    source.Origin{Host: "gpu01", Labels: map[string]string{"namespace": "shop", "pod": name + "-x", "container": "vllm", "team": "search"}},
		Scheduler: scheduler.Kubernetes, Job: scheduler.PodRun(name+"-uid", "vllm", restarts), Name: name, OwnerKind: "Deployment", Nodes: []string{"gpu01"},
		GPUs: 2, Started: afterNoon(restarts * 700), Ended: afterNoon(ended), End: end, State: state, Exited: true, ExitCode: code, Seen: afterNoon(ended),
	}
}

func podLog(name string, restarts int) string {
	return fmt.Sprintf("pods/shop_%[1]s-x_%[1]s-uid/vllm/%d.log", name, restarts)
}

func podStory(name, end string, code int64, want string, lines ...string) jobStory {
	return jobStory{name: name, logs: map[string]string{podLog(name, 0): bootLog(1, 8000, lines...)}, reports: []scheduler.Report{podRun(name, 0, end, "Error", code, 300)}, want: []string{want}}
}

func slurmStory(name, id, log string, sacct []string, want ...string) jobStory {
	return jobStory{name: name, logs: map[string]string{"slurm-" + id + ".out": log}, sacct: sacct, want: want}
}

func jobStories() []jobStory {
	up := bootLog(5, 8000, cameUp)
	loop := jobStory{name: "loop", logs: map[string]string{}}
	for i := range 3 {
		running := podRun("loop", i, "", "", 0, 0)
		running.Ended, running.Exited = time.Time{}, false
		loop.logs[podLog("loop", i)] = bootLog(i*700+1, 8000, cameUp)
		loop.reports = append(loop.reports, podRun("loop", i, scheduler.OutOfMemory, "OOMKilled", 137, i*700+600), running)
		loop.want = append(loop.want, fmt.Sprint("crashed|host_oom|137|", i*700+600))
	}
	byContainer, containerID := podRun("linked", 0, scheduler.Evicted, "Evicted", 0, 300), strings.Repeat("ab", 32)
	byContainer.Alias = containerID
	// A token forces the label story, to the boot's own value or to another.
	tenant, rival := podStory("tenant", scheduler.OutOfMemory, 137, "failed|host_oom|137|300"), podStory("rival", scheduler.Completed, 0, "stopped|NULL|0|300")
	rival.reports = append(rival.reports, podRun("rival", 0, scheduler.OutOfMemory, "OOMKilled", 137, 400))
	for _, report := range []*scheduler.Report{&tenant.reports[0], &rival.reports[1]} {
		report.Origin.Labels["story"], report.Origin.Forced = "tenant", []string{"story"}
	}
	return []jobStory{
		loop, tenant, rival,
		podStory("loading", scheduler.OutOfMemory, 137, "failed|host_oom|137|300"),
		podStory("worker", scheduler.OutOfMemory, 1, "crashed|host_oom|1|121", cameUp, workerDied),
		podStory("stated", scheduler.OutOfMemory, 137, "crashed|cuda_oom|137|121", cameUp, cudaOOM),
		podStory("liveness", scheduler.LivenessProbe, 0, "crashed|hang|0|121", cameUp, shutDown),
		podStory("startup", scheduler.StartupProbe, 137, "failed|killed|137|300"),
		podStory("rollout", scheduler.Deleted, 143, "stopped|job_ended|143|300"),
		podStory("segfault", scheduler.Failed, 139, "crashed|native_crash|139|300", cameUp),
		podStory("exited", scheduler.Failed, 3, "crashed|other|3|300", cameUp),
		podStory("done", scheduler.Completed, 0, "stopped|NULL|0|300", cameUp),
		{name: "linked", logs: map[string]string{"containers/linked-x_shop_vllm-" + containerID + ".log": up}, reports: []scheduler.Report{byContainer}, want: []string{"stopped|job_ended|0|300"}},
		{
			name: "piped", logs: map[string]string{"namespace=shop/pod=piped-x/container=vllm/a.log": bootLog(701, 8000, cameUp)},
			reports: []scheduler.Report{podRun("piped", 0, scheduler.Failed, "Error", 1, 695), podRun("piped", 1, scheduler.OutOfMemory, "OOMKilled", 137, 900)},
			want:    []string{"crashed|host_oom|137|900"},
		},

		slurmStory("timeout", "1", up, []string{"1|RUNNING|0:0|0|", "1|TIMEOUT|0:0|0|200000", "1.batch|CANCELLED|0:15|0|200001"}, "stopped|job_ended|NULL|200000"),
		slurmStory("running", "2", up, []string{"2|RUNNING|0:0|0|"}, "ready|NULL|NULL|NULL"),
		slurmStory("script", "3", up, []string{"3|FAILED|2:0|0|600"}, "stopped|job_ended|2|600"),
		slurmStory("early", "4", bootLog(5, 8000, cameUp, cudaOOM), []string{"4|FAILED|7:0|0|9000"}, "crashed|cuda_oom|NULL|125"),
		slurmStory("sequence", "5", up+bootLog(900, 8000, cameUp), []string{"5|NODE_FAIL|0:0|0|2000"}, "ready|NULL|NULL|NULL", "stopped|job_ended|NULL|2000"),
		slurmStory("together", "6", up+bootLog(900, 8001, cameUp), []string{"6|CANCELLED by 1000|0:0|0|2000"}, "stopped|job_ended|NULL|2000", "stopped|job_ended|NULL|2000"),
		slurmStory("requeued", "7", up+bootLog(905, 8000, cameUp), []string{"7|PREEMPTED|0:0|0|600", "7|OUT_OF_MEMORY|0:125|900|1500"},
			"stopped|job_ended|NULL|600", "crashed|host_oom|NULL|1500"),
		slurmStory("forgotten", "8", up+bootLog(905, 8001, cameUp), []string{"8|OUT_OF_MEMORY|0:125|900|1500"}, "ready|NULL|NULL|NULL", "crashed|host_oom|NULL|1500"),
		slurmStory("overtaken", "9", up+bootLog(905, 8000, cameUp), []string{"9|RUNNING|0:0|0|", "9|RUNNING|0:0|900|"}, "stopped|job_ended|NULL|NULL", "ready|NULL|NULL|NULL"),
		slurmStory("reused", "10", up, []string{"10|FAILED|1:0|-9000000|-8000000"}, "ready|NULL|NULL|NULL"),
		slurmStory("array", "11_2", up, []string{"11_1|COMPLETED|0:0|0|500", "11_2|FAILED|0:11|0|600", "11_[3-9]|PENDING|0:0||"}, "crashed|native_crash|-11|600"),
		slurmStory("mixed", "12", up, []string{"12+0|COMPLETED|0:0|0|500", "12+1|FAILED|1:0|0|500"}, "stopped|NULL|0|500"),
		slurmStory("steps", "14", up+bootLog(905, 8000, cameUp), []string{"14|COMPLETED|0:0|0|2000", "14.0|OUT_OF_MEMORY|0:125|2|600", "14.1|COMPLETED|0:0|900|1990"},
			"crashed|host_oom|NULL|600", "stopped|NULL|0|2000"),
		slurmStory("client", "15", up, []string{"15|COMPLETED|0:0|0|2000", "15.0|OUT_OF_MEMORY|0:125|300|600"}, "stopped|NULL|0|2000"),
		slurmStory("ambiguous", "16", up, []string{"16|TIMEOUT|0:0|0|500|a1|east", "16|COMPLETED|0:0|1|700|b1|west"}, "ready|NULL|NULL|NULL"),
		{name: "cluster", logs: map[string]string{"cluster=east/slurm-17.out": up}, sacct: []string{"17|TIMEOUT|0:0|0|500|a1|east", "17|COMPLETED|0:0|0|700|b1|west"}, want: []string{"stopped|job_ended|NULL|500"}},
		{name: "node", logs: map[string]string{"host=a2/slurm-18.out": up}, sacct: []string{"18|TIMEOUT|0:0|0|500|a[1-2]|east", "18|COMPLETED|0:0|1|700|b1|west"}, want: []string{"stopped|job_ended|NULL|500"}},
	}
}

func (s jobStory) export() string {
	text := "JobID|State|ExitCode|Start|End|NodeList|Cluster|JobName|User|Account|AllocTRES\n"
	for _, line := range s.sacct {
		fields := strings.Split(line, "|")
		fields = append(fields, []string{"gpu07", ""}[len(fields)-5:]...)
		for i := 3; i <= 4; i++ {
			var seconds int
			if _, err := fmt.Sscan(fields[i], &seconds); err == nil {
				fields[i] = afterNoon(seconds).Format("2006-01-02T15:04:05")
			} else {
				fields[i] = "Unknown"
			}
		}
		text += strings.Join(fields, "|") + "|" + s.name + "|u1|nlp|cpu=8,gres/gpu:h100=4,gres/gpu=4\n"
	}
	return text
}

const storyLabels = `/story=(?P<story>\w+)/(?:host=(?P<host>\w+)/|cluster=(?P<cluster>\w+)/|namespace=(?P<namespace>\w+)/pod=(?P<pod>[\w-]+)/container=(?P<container>\w+)/)?`

func storeLogs(t *testing.T, db *store.DB, dir string, stories []jobStory) {
	for _, s := range stories {
		for name, log := range s.logs {
			path := filepath.Join(dir, "story="+s.name, name)
			tachotest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			tachotest.Must(t, os.WriteFile(path, []byte(log), 0o600))
		}
	}
	if summary := importPaths(t, db, Options{PathLabels: storyLabels}, dir); len(summary.Failed) > 0 {
		t.Fatal(summary.Failed)
	}
}

func storeReports(t *testing.T, db *store.DB, stories []jobStory) {
	in, err := New(db, Options{})
	tachotest.Must(t, err)
	var exports string
	for _, s := range stories {
		exports += s.export()
	}
	var reports []scheduler.Report
	for _, s := range stories {
		reports = append(reports, s.reports...)
	}
	tachotest.Must(t, in.newPipeline(in.config).Report(t.Context(), reports...))
	if summary := importText(t, db, exports); len(summary.Failed) > 0 || summary.Rejected > 0 {
		t.Fatal(summary.Failed, summary.Rejects)
	}
}

func TestBootsTakeTheEndsOfTheirJobsInAnyOrder(t *testing.T) {
	stories, dir := jobStories(), t.TempDir()
	db, reversed := tachotest.DB(t), tachotest.DB(t)
	storeLogs(t, db, dir, stories)
	storeReports(t, db, stories)

	got := map[string][]string{}
	for _, row := range tachotest.Rows(t, db, fmt.Sprintf("SELECT labels['story'], outcome, cause, exit_code, toInt64(ended_at) - %d FROM boots ORDER BY started_at", noon.Unix())) {
		got[row[0]] = append(got[row[0]], strings.Join(row[1:], "|"))
	}
	for _, s := range stories {
		if !slices.Equal(got[s.name], s.want) {
			t.Errorf("%s gives %q, want %q", s.name, got[s.name], s.want)
		}
	}
	tachotest.Expect(t, db, `SELECT DISTINCT workload, labels['team'], labels['user'], labels['account'], actor, evidence, evidence_offset FROM boots
		WHERE labels['story'] IN ('loop', 'timeout', 'reused') ORDER BY workload`,
		"acme/chat||||NULL|NULL|NULL",
		"shop/loop|search|||environment|Kubernetes reports OOMKilled, exit code 137|NULL",
		"timeout||u1|nlp|scheduler|Slurm reports job 1 as TIMEOUT|NULL")
	tachotest.Expect(t, db, "SELECT kind, subject, labels['team'], summary LIKE '%3 crashed. Cause: host_oom.' FROM findings", "crash_loop|shop/loop|search|1")
	tachotest.Expect(t, db, `SELECT scheduler, id, name, owner_kind, nodes, j.gpus, j.gpu_type, ending, j.exit_code, j.host FROM jobs AS j JOIN boots AS b USING job_id
		WHERE b.labels['story'] IN ('requeued', 'exited') ORDER BY id, j.started_at`,
		"slurm|7|requeued|NULL|[gpu07]|4|h100|preempted|NULL|gpu07",
		"slurm|7|requeued|NULL|[gpu07]|4|h100|out_of_memory|NULL|gpu07",
		"kubernetes|exited-uid/vllm/0|exited|Deployment|[gpu01]|2|NULL|failed|3|gpu01")

	snapshot := func(db *store.DB) []string {
		return tachotest.Lines(t, db, `SELECT * FROM (SELECT toString(tuple(*)) AS row FROM boots UNION ALL SELECT toString(tuple(* EXCEPT reported_at)) FROM jobs
			UNION ALL SELECT toString((finding_id, summary, labels)) FROM findings) ORDER BY row`)
	}
	want := snapshot(db)
	check := func(when string, db *store.DB) {
		if got := snapshot(db); !slices.Equal(got, want) {
			t.Errorf("%s, these rows are new: %q", when, slices.DeleteFunc(got, func(row string) bool { return slices.Contains(want, row) }))
		}
	}

	// The reports come first, and the logs grow.
	storeReports(t, reversed, stories)
	halves := slices.Clone(stories)
	for i, s := range halves {
		halves[i].logs = maps.Clone(s.logs)
		for name, log := range s.logs {
			halves[i].logs[name] = strings.Join(strings.SplitAfter(log, "\n")[:2], "")
		}
	}
	storeLogs(t, reversed, dir, halves)
	storeLogs(t, reversed, dir, stories)
	check("in the other order", reversed)

	for _, table := range []string{"stored_jobs", "stored_boot_jobs", "stored_boots"} {
		tachotest.Must(t, db.Exec(t.Context(), "TRUNCATE TABLE "+table))
	}
	tachotest.Must(t, derive.AskForRebuild(t.Context(), db))
	tachotest.Must(t, derive.Refresher{DB: db}.Refresh(t.Context()))
	check("after a rebuild", db)
}
