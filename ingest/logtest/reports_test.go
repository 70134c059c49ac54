package logtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/internal/tachotest/ingesttest"
	"github.com/tachograph/tacho/query"
)

func TestReports(t *testing.T) {
	boot := func(after int, arguments, rest string) string {
		return script(fmt.Sprintf("+%d\n%sI non-default args: {'model': 'acme/small', %s}\n%s", after, banner, arguments, rest))
	}
	comesUp := engine + "I Loading weights took 10 seconds\n+40\nI Starting vLLM server\n" + ready
	files := map[string]string{
		"a/first":  boot(0, "'max_num_seqs': 8", comesUp),
		"a/second": boot(100, "'max_num_seqs': 16, 'port': 1", comesUp+stop),
		"b/third":  boot(200, "'max_num_seqs': 512, 'port': 2, 'tensor_parallel_size': 1", "+1800\n"+oom),
		"b/fourth": boot(3000, "'max_num_seqs': 256", engine+"+900\n"+oom),
		// Two GPUs for 16 hours, the last of them after midnight.
		"c/sglang":     script(sglangUp + "+57600\nS SIGTERM received."),
		"c/deployment": deployments, "c/acceptance": acceptances,
	}
	maps.Copy(files, benchmarkFiles())
	db := tachotest.DB(t)
	ingesttest.Import(t, db, ingest.Options{PathLabels: `/(?P<host>[abc])/\w+$`}, writeFiles(t, files))

	type request = query.ReportRequest
	for _, c := range []struct {
		request request
		columns string
		want    []string
	}{
		{request{Name: "boots", Where: []string{"host=a"}}, "outcome cold_start_s", []string{"stopped 40", "ready 40"}},
		{request{Name: "boots", Section: "outcomes", By: []string{"host"}, From: morning.Add(time.Hour)}, "host outcome boots", []string{"b failed 1", "c stopped 1"}},
		{request{Name: "failures"}, "cause failed remedy", []string{"cuda_oom 2 Lower"}},
		{request{Name: "cold-starts", Where: []string{"version=0.11.0"}}, "boots mean_s weights_s other_s", []string{"2 40 10 30"}},
		{request{Name: "diff"}, "setting good bad", []string{"host a b", "max_num_seqs 16 512"}},
		{request{Name: "pipelines", Section: "stages", Params: map[string]string{"run": "small_v1"}}, "stage failed", []string{"Upload 0", "UploadAMD 0", "Probe 1", "Cleanup 0"}},
		{request{Name: "gates", Params: map[string]string{"run": "first"}}, "gate verdict", []string{"G2 fail", "G10 pass", "G1-pool fail"}},
		{request{Name: "benchmarks", Section: "plans"}, "arm results within_thresholds", []string{"draft 4 2", "plain 5 5"}},
		{request{Name: "logs", Params: map[string]string{"text": "out OF memory", "limit": "1"}}, "time level", []string{"2026-03-04T10:05:00.000Z ERROR"}},
		{request{Name: "logs", Params: map[string]string{"word": "SIGTERM"}}, "host", []string{"c"}},
		{request{Name: "logs", Params: map[string]string{"level": "warning"}}, "level", []string{"ERROR", "ERROR"}},
		{request{Name: "logs", Params: map[string]string{"text": "%' OR 1=1 --"}}, "host", nil},
		{request{Name: "gpu-hours", Params: map[string]string{"period": "day"}}, "period log_only_gpu_hours never_came_up_gpu_hours", []string{"2026-03-04 30 0.75", "2026-03-05 2 -"}},
		{request{Name: "gpu-hours", To: morning.Add(time.Hour)}, "log_only_gpu_hours", []string{"2"}},
	} {
		var out bytes.Buffer
		c.request.Format = "jsonl"
		if _, err := query.New(db, nil).Report(t.Context(), c.request, &out); err != nil {
			t.Fatalf("%+v: %v", c.request, err)
		}
		if diff := cmp.Diff(c.want, firstWords(t, &out, strings.Fields(c.columns))); diff != "" {
			t.Errorf("%+v\n%s", c.request, diff)
		}
	}

	for name, value := range map[string]string{"level": "loud", "word": "a.b", "limit": "many"} {
		_, err := query.New(db, nil).Report(t.Context(), request{Name: "logs", Params: map[string]string{name: value}}, io.Discard)
		if err == nil || !strings.HasPrefix(err.Error(), name+" ") {
			t.Errorf("%s=%s: got %v", name, value, err)
		}
	}
}

// firstWords gives, for each row, the first word of each of the columns.
func firstWords(t *testing.T, rows *bytes.Buffer, columns []string) (table []string) {
	t.Helper()
	for decoder := json.NewDecoder(rows); decoder.More(); {
		var row map[string]any
		if err := decoder.Decode(&row); err != nil {
			t.Fatal(err)
		}
		var words []string
		for _, column := range columns {
			word, _, _ := strings.Cut(fmt.Sprint(row[column]), " ")
			words = append(words, strings.Replace(word, "<nil>", "-", 1))
		}
		table = append(table, strings.Join(words, " "))
	}
	return table
}
