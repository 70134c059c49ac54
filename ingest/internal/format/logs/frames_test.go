package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// framings are logs and their records: time|level|process|pid|location|message.
var framings = map[string]struct {
	log  string
	want []string
}{
	"vLLM": {"INFO 03-04 05:06:07 [core.py:12] up\nWARNING 03-04 05:06:08 old_style.py:3] careful\n", []string{
		"2026-03-04 05:06:07|I||0|core.py:12|up", "2026-03-04 05:06:08|W||0|old_style.py:3|careful"}},
	"a line without a time": {"first\nERROR 03-04 05:06:07 [a.py:1] x\nINFO:     Started\n\n  indented\n", []string{
		"-|-||0||first", "2026-03-04 05:06:07|E||0|a.py:1|x", "2026-03-04 05:06:07 carried|I||0||Started",
		"2026-03-04 05:06:07 carried|-||0||", "2026-03-04 05:06:07 carried|-||0||  indented"}},
	"SGLang": {"[2025-03-04 05:06:07 DP1 TP0] hello\n[2025-03-04 05:06:08] INFO:     GET\n", []string{
		"2025-03-04 05:06:07|-|DP1 TP0|0||hello", "2025-03-04 05:06:08|I||0||GET"}},
	"torch": {"[rank1]:[W304 05:06:07.322712359 Alloc.cpp:39] low\n[rank0]:E0304 05:06:08.500000 77 torch/x.py:5] bad\n", []string{
		"2026-03-04 05:06:07.322|W|rank1|0|Alloc.cpp:39|low", "2026-03-04 05:06:08.5|E|rank0|0|torch/x.py:5|bad"}},
	"Python's logging": {"2025-03-04 05:06:07,250 - ERROR - broke\n[2025-03-04 05:06:08] [WARN] hm\n", []string{
		"2025-03-04 05:06:07.25|E||0||broke", "2025-03-04 05:06:08|W||0||hm"}},
	"process prefixes": {"\x1b[1;36m(EngineCore_DP0 pid=5)\x1b[0;0m \x1b[36m(RayWorkerWrapper pid=9, ip=10.0.0.2)\x1b[0m a\n" +
		"(VllmWorker rank=1 pid=6) b\n(not a process) c\n", []string{
		"-|-|RayWorkerWrapper|9||a", "-|-|VllmWorker rank=1|6||b", "-|-||0||(not a process) c"}},
	"colours without ESC": {"[38;20mgrey[0m\n#033[32mgreen#033[0m\n[K[F\nrate(x[5m]) [30ms] [10min]\n", []string{
		"-|-||0||grey", "-|-||0||green", "-|-||0||", "-|-||0||rate(x[5m]) [30ms] [10min]"}},
	"CRLF and NULs":    {"\x00\x00INFO:     a\x00b\r\n", []string{"-|I||0||ab"}},
	"other characters": {"INFO:\u00a0caf\xe9\u00a0open", []string{"-|I||0||caf\uFFFD open"}},
	"redraws": {"(Worker pid=2) \rShards:  0% | 0/2\rShards: 50% | 1/2\rShards: 100% | 2/2\nstep 1\rstep 2\n", []string{
		"-|-|Worker|2||Shards: 100% | 2/2", "-|-||0||step 2"}},
	"records among redraws": {"\rShards:  0% [00:00<?][2025-03-04 05:06:07] kept\rShards: 100%\n", []string{
		"2025-03-04 05:06:07|-||0||kept", "2025-03-04 05:06:07 carried|-||0||Shards: 100%"}},
	"bare CR as line end": {"one thing\ranother\r", []string{"-|-||0||one thing", "-|-||0||another"}},
	"docker logs -t": {"2024-03-04T05:06:07.123456789Z (APIServer pid=1) INFO 03-04 14:06:07 [a.py:1] x\n", []string{
		"2024-03-04 05:06:07.123|I|APIServer|1|a.py:1|x"}},
	"Docker json-file": {`{"log":"\u001b[32mINFO\u001b[0m:     x\r\n","stream":"stderr","time":"2024-03-04T05:06:07.5Z"}`, []string{
		"2024-03-04 05:06:07.5|I||0||x"}},
	"CRI": {"2024-03-04T05:06:07+01:00 stdout P INFO:     prompt: 'a lo\n2024-03-04T05:06:07+01:00 stdout P ng se\n" +
		"2024-03-04T05:06:07+01:00 stdout F cret' done\n2024-03-04T05:06:08Z stderr F\n", []string{
		"2024-03-04 04:06:07|I||0||prompt: '<dropped>' done", "2024-03-04 05:06:08|-||0||"}},
	"journald": {"Mar  4 05:06:07 node-1 vllm[42]: INFO 03-04 13:06:07 [a.py:1] x\n2024-03-04T05:06:08+0000 node-1 vllm[42]: y\n", []string{
		"2024-03-04 05:06:07|I|vllm|42|a.py:1|x", "2024-03-04 05:06:08|-|vllm|42||y"}},
	"journald JSON": {`{"__REALTIME_TIMESTAMP":"1709528767000000","_PID":"42","SYSLOG_IDENTIFIER":"vllm","MESSAGE":[27,91,48,109,104,105]}`, []string{
		"2024-03-04 05:06:07|-|vllm|42||hi"}},
	"compose": {"vllm  | INFO:     x\nweb-1 | 2024-03-04T05:06:07Z y\nname | value\n", []string{
		"-|I|vllm|0||x", "2024-03-04 05:06:07|-|web-1|0||y", "2024-03-04 05:06:07 carried|-||0||name | value"}},
	"kubectl":      {"[pod/llm-0/server] 2024-03-04T05:06:07Z INFO:     x\n", []string{"2024-03-04 05:06:07|I|llm-0/server|0||x"}},
	"srun --label": {" 3: (APIServer pid=1) INFO:     x\n12: ValueError: y\n12:\n", []string{"-|I|APIServer|1||x", "-|-|12|0||ValueError: y", "-|-|12|0||"}},
	"a launcher's tags": {"[worker_2] INFO:     x\n[2025-03-04 05:06:07] [manager] [INFO] [worker_3]   File\n[layer_3] y\n", []string{
		"-|I|worker_2|0||x", "2025-03-04 05:06:07|-|worker_3|0||  File", "2025-03-04 05:06:07 carried|-||0||[layer_3] y"}},
	"an unknown prefix": {"job-7: INFO 03-04 05:06:07 [a.py:1] x\n", []string{
		"2026-03-04 05:06:07|I||0|a.py:1|job-7: INFO 03-04 05:06:07 [a.py:1] x"}},
	"a quoted time": {"INFO:     due 2020-01-01T00:00:00Z or 2020-01-02T00:00:00Z then\n", []string{
		"-|I||0||due 2020-01-01T00:00:00Z or 2020-01-02T00:00:00Z then"}},
	"newlines that became spaces": {"intro (APIServer pid=1) INFO 03-04 05:06:07 [a.py:1] one (Worker pid=2) bare " +
		"[rank1]:[W304 05:06:08.1 b.cpp:2] two INFO:     three [2026-03-04 05:06:09 TP0] four", []string{
		"-|-||0||intro", "2026-03-04 05:06:07|I|APIServer|1|a.py:1|one", "2026-03-04 05:06:07 carried|-|Worker|2||bare",
		"2026-03-04 05:06:08.1|W|rank1|0|b.cpp:2|two", "2026-03-04 05:06:08.1 carried|I||0||three", "2026-03-04 05:06:09|-|TP0|0||four"}},
	"a log line inside a prompt": {"INFO 03-04 05:06:07 [a.py:1] prompt: 'INFO 01-01 00:00:00 [b.py:2] private'\n", []string{
		"2026-03-04 05:06:07|I||0|a.py:1|prompt: '<dropped>'"}},
}

func TestFraming(t *testing.T) {
	for name, c := range framings {
		for _, restart := range []bool{false, true} {
			if diff := cmp.Diff(c.want, parse(t, defaultOptions(t), midsummer, c.log, restart).records); diff != "" {
				t.Errorf("%s (restart: %v):\n%s", name, restart, diff)
			}
		}
	}
}

func TestRecognizeJSON(t *testing.T) {
	for object, want := range map[string]bool{
		framings["Docker json-file"].log: true, framings["journald JSON"].log: true, `{"log": {"version": 1}, "time": 2}`: false,
	} {
		if RecognizeJSON([]byte(object)) != want {
			t.Errorf("%s: want %v", object, want)
		}
	}
}

func TestALongLineIsKeptWhole(t *testing.T) {
	message := strings.Repeat("layer.weight, ", 32_000) + "end"
	if got := parse(t, defaultOptions(t), midsummer, "INFO 03-04 05:06:07 [a.py:1] "+message, false).messages; len(got) != 1 || got[0] != message {
		t.Errorf("got %d records", len(got))
	}
}

func TestYears(t *testing.T) {
	for name, c := range map[string]struct{ fileTime, stamps, want string }{
		"the file's year":              {"2026-07-01", "INFO 06-30", "2026-06-30"},
		"not after the file's time":    {"2026-07-01", "INFO 11-02", "2025-11-02"},
		"New Year":                     {"2026-01-01", "INFO 12-31,INFO 01-01", "2025-12-31,2026-01-01"},
		"ranks disagree at New Year":   {"2026-01-01", "INFO 01-01,INFO 12-31,INFO 01-01", "2026-01-01,2025-12-31,2026-01-01"},
		"an earlier dated line":        {"2026-07-01", "2023-12-31,INFO 01-01", "2023-12-31,2024-01-01"},
		"a later dated line":           {"2026-07-01", "INFO 12-31,INFO 01-01,2024-01-01", "2023-12-31,2024-01-01,2024-01-01"},
		"running past the file's time": {"2026-07-01", "INFO 06-30,INFO 07-10", "2025-06-30,2025-07-10"},
		"a long silence":               {"2026-10-01", "INFO 01-05,INFO 09-20", "2026-01-05,2026-09-20"},
		"a leap day":                   {"2026-07-01", "INFO 02-29", "2024-02-29"},
	} {
		fileTime, _ := time.Parse(time.DateOnly, c.fileTime)
		log := strings.ReplaceAll(c.stamps+",", ",", " 10:00:00 text\n")
		for _, restart := range []bool{false, true} {
			var days []string
			for _, record := range parse(t, defaultOptions(t), fileTime, log, restart).records {
				days = append(days, record[:10])
			}
			if got := strings.Join(days, ","); got != c.want {
				t.Errorf("%s (restart: %v): got %s, want %s", name, restart, got, c.want)
			}
		}
	}
}

func TestZoneAppliesOnlyToTimesWithoutOne(t *testing.T) {
	options := defaultOptions(t)
	options.Zone = time.FixedZone("", 9*3600)
	got := parse(t, options, midsummer, "INFO 03-04 09:00:00 a\n[2026-03-04 09:00:01] b\n2026-03-04T09:00:02Z c\n", false).records
	want := []string{"2026-03-04 00:00:00|I||0||a", "2026-03-04 00:00:01|-||0||b", "2026-03-04 09:00:02|-||0||c"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMatchedOnlyKeepsFactsAndTheContextOfFailures(t *testing.T) {
	noise := func(name string) (lines []string) {
		for i := range 100 {
			lines = append(lines, fmt.Sprint(name, i))
		}
		return lines
	}
	banner, failure := []string{"vLLM API server version 0.9.2"}, []string{"RuntimeError: NCCL error: unhandled"}
	options := defaultOptions(t)
	options.MatchedOnly = true
	log := strings.Join(slices.Concat(noise("a"), banner, noise("b"), failure, noise("c")), "\n")
	want := slices.Concat(banner, noise("b")[100-recordsBefore:], failure, noise("c")[:recordsAfter])
	for _, restart := range []bool{false, true} {
		if diff := cmp.Diff(want, parse(t, options, midsummer, log, restart).messages); diff != "" {
			t.Errorf("restart: %v\n%s", restart, diff)
		}
	}
}

func TestSavedStateHoldsNoSecret(t *testing.T) {
	options := defaultOptions(t)
	_, state := read(t, options, midsummer, "2026-03-04T05:06:07Z stdout P api_key='private", false)
	reader := NewReader(options.Rules, options.Zone, midsummer, state)
	for unfinished, want := range map[string]string{
		"\x1b[32mINFO:\x1b[0m --api-key private":                               "INFO: --api-key ***",
		`{"log":"{\"api_key\": \"private\"}\n","time":"2026-03-04T05:06:08Z"}`: `2026-03-04T05:06:08Z stdout F {"api_key": "***"}`,
		"\x1b[32mharmless \x1b[":                                               "\x1b[32mharmless \x1b[",
	} {
		if got := reader.Tail(99, []byte(unfinished)).Text(); got != "2026-03-04T05:06:07Z stdout P api_key='***\n"+want {
			t.Errorf("saved %q", got)
		}
	}
}

func TestSettings(t *testing.T) {
	for text, want := range map[string]string{
		`a='x, y', b=[1, 2], c=None) trailing=1`:                 `{"a":"x, y","b":"[1, 2]","c":"None"}`,
		`'a': <Mode.FAST: (2, 1)>, 'b': {'c': "d\"e", 'f': {}}}`: `{"a":"<Mode.FAST: (2, 1)>","b.c":"d\\\"e","b.f":"{}"}`,
		`spec=Config(method='mtp', n=2),  name=org/model`:        `{"spec.method":"mtp","spec.n":"2","name":"org/model"}`,
		`mode=, cut={'off': 'her`:                                `{"mode":"","cut.off":"'her"}`,
	} {
		if got := string(new(settingsWriter).write([]byte(text))); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
