package gpu

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const fullLine = `{"format":"tacho.gpu/v1","time":"2026-03-01T11:00:00.25+01:00","gpu_index":2,"gpu_uuid":"GPU-a",
"gpu_name":"H100","memory_used_bytes":0,"memory_total_bytes":80,"utilization":0.5,"power_w":null,"fan":3,
"processes":[{"pid":7,"name":"python","started_at":"2026-03-01T09:00:00Z","memory_used_bytes":6},{"pid":8}]}`

func TestParseKeepsUnknownApartFromZero(t *testing.T) {
	got, err := Parse([]byte(fullLine))
	if err != nil {
		t.Fatal(err)
	}
	want := Sample{
		Format: Format, Time: time.Date(2026, 3, 1, 10, 0, 0, 250e6, time.UTC), Index: 2, UUID: "GPU-a", Name: "H100",
		MemoryUsedBytes: new(uint64(0)), MemoryTotalBytes: new(uint64(80)), Utilization: new(0.5),
		Processes: []Process{
			{PID: 7, Name: "python", StartedAt: new(time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)), MemoryUsedBytes: new(uint64(6))},
			{PID: 8},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

var faults = []struct{ from, to, reason string }{
	{`"GPU-a"`, `""`, "gpu_uuid is missing"},
	{`"time"`, `"when"`, "time is missing"},
	{`2026-03-01T11`, `9026-03-01T11`, "not between the years"},
	{`2026-03-01T09`, `1970-03-01T09`, "started_at of process 7"},
	{`"2026-03-01T09:00:00Z"`, `"yesterday"`, `a time is "yesterday"`},
	{`0.5`, `50`, "expected a share from 0 to 1"},
	{`:80`, `:-80`, "memory_total_bytes cannot be a JSON number -80"},
	{`"pid":8`, `"pid":"8"`, "processes.pid cannot be a JSON string"},
	{`/v1`, `/v2`, `format is "tacho.gpu/v2"`},
	{`}]}`, `}]`, "not a GPU sample"},
}

func TestParseNamesTheFault(t *testing.T) {
	for _, fault := range faults {
		_, err := Parse([]byte(strings.Replace(fullLine, fault.from, fault.to, 1)))
		if err == nil || !strings.Contains(err.Error(), fault.reason) {
			t.Errorf("with %s: error %v, want %q", fault.to, err, fault.reason)
		}
	}
}

func TestRecognize(t *testing.T) {
	for object, want := range map[string]bool{
		fullLine: true,
		`{"gpu_uuid":7,"format":"tacho.gpu\/v1"}`:   true, // a faulty sample is a reject, not another kind
		`{"log":"format is tacho.gpu/v1"}`:          false,
		`{"uuid":"a","log_time":1,"gpu_count":1}`:   false,
		`{"inner":{"format":"tacho.gpu/v1"},"a":1}`: false,
	} {
		if got := Recognize([]byte(object)); got != want {
			t.Errorf("Recognize(%s) = %v", object, got)
		}
	}
}

// Whatever parses must come back unchanged from the line the sampler would print for it.
func FuzzParse(f *testing.F) {
	f.Add([]byte(fullLine))
	for _, fault := range faults {
		f.Add([]byte(strings.Replace(fullLine, fault.from, fault.to, 1)))
	}
	f.Fuzz(func(t *testing.T, object []byte) {
		sample, err := Parse(object)
		if err != nil {
			return
		}
		line, err := json.Marshal(sample)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(line)
		if err != nil || !Recognize(line) {
			t.Fatalf("%s is not read back: %v", line, err)
		}
		if diff := cmp.Diff(sample, again); diff != "" {
			t.Error(diff)
		}
	})
}
