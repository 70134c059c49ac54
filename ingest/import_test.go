package ingest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"

	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/internal/tachotest"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func afterNoon(seconds int) time.Time { return noon.Add(time.Duration(seconds) * time.Second) }

func importPaths(t testing.TB, db *store.DB, options Options, paths ...string) Summary {
	t.Helper()
	options.Patience = 5 * time.Second
	in, err := New(db, options)
	if err != nil {
		t.Fatal(err)
	}
	summary, err := in.Import(t.Context(), paths...)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func importText(t testing.TB, db *store.DB, content string) Summary {
	t.Helper()
	return importPaths(t, db, Options{}, tachotest.File(t, "input", content))
}

func clearUsage(t testing.TB, db *store.DB) {
	t.Helper()
	for _, table := range []string{"usage_records", "usage_configs", "stored_engines", "rejected_records"} {
		if err := db.Exec(t.Context(), "TRUNCATE TABLE "+table); err != nil {
			t.Fatal(err)
		}
	}
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestUsageCorpus(t *testing.T) {
	db := tachotest.DB(t)
	importPaths(t, db, Options{PathLabels: `/(?P<file>[^/]+)\.jsonl$`}, tachotest.Corpus(t, "usage"))
	tachotest.Expect(t, db, `SELECT labels['file'] AS file, count(), uniqExact(uuid), sum(heartbeats), countIf(heartbeats = 0),
		toString(round(max(lifetime_min_s), 1)), toString(round(sum(lifetime_min_s), 1)), round(sum(gpu_hours), 2), min(start_seen) FROM engines GROUP BY file ORDER BY file`,
		"a100-workstation|328|317|800|256|150049.1|480170|133.38|true",
		"docker-blackwell|2|2|0|2|0|0|0|true",
		"duplicate-starts|148|148|5757|53|150713.4|3484706.2|971.84|true",
		"heartbeats-only|1|1|5|0|2401.2|2401.2|NULL|false",
		"tp2-one-visible-gpu|4|4|0|4|0|0|0|true",
		"two-machines|66|66|2104|46|218571.2|1274294.1|353.97|true")

	const a100 = " FROM engines WHERE labels['file'] = 'a100-workstation' "
	tachotest.Expect(t, db, "SELECT heartbeats, floor(lifetime_min_s)"+a100+"AND uuid LIKE 'b27f1637%'", "6|3601", "6|3601", "6|3601")
	tachotest.Expect(t, db, "SELECT vllm_version, count()"+a100+"GROUP BY 1 ORDER BY 1", "0.13.0|21", "0.15.1|253", "0.16.0|41", "0.16.0rc2.dev331+gb1c4f0b26|13")
	tachotest.Expect(t, db, "SELECT uniqExact(model_architecture), countIf(model_architecture = 'Qwen2ForCausalLM'), countIf(block_size IS NULL), countIf(gpu_memory_utilization = 0.09999999999999999)"+a100, "12|153|13|13")
	tachotest.Expect(t, db, "SELECT round(gpu_memory_utilization, 3) AS u, count()"+a100+"AND u IN (0.85, 0.25, 0.9, 0.1) GROUP BY u ORDER BY u", "0.1|18", "0.25|93", "0.85|134", "0.9|33")
	tachotest.Expect(t, db, "SELECT count(), count(engine_id) FROM heartbeats", "8666|8666")
	tachotest.Expect(t, db, "SELECT count() FROM rejects", "0")
}

func TestEveryWayOfSavingGivesTheSameEngines(t *testing.T) {
	var lines []string
	for n := range 12 {
		lines = append(lines, tachotest.Start(tachotest.UUID(n/2), afterNoon(n*7), fmt.Sprintf(`"gpu_type": "H100 \"ü\" 😀 {", "block_size": %d, "future": {"a": [1, {"b": null}]}`, n%3)))
		for beat := 1; beat <= n%4; beat++ {
			lines = append(lines, tachotest.Heartbeat(tachotest.UUID(n/2), afterNoon(n*7+600*beat)))
		}
	}
	clean := strings.Join(lines, "")
	array := "[" + strings.Join(lines, ",") + "]"
	indent := func(text, by string) string {
		var pretty bytes.Buffer
		if err := json.Indent(&pretty, []byte(text), "", by); err != nil {
			t.Fatal(err)
		}
		return pretty.String()
	}
	var pretty, torn, shuffled string
	for i, line := range lines {
		pretty += indent(line, "  ")
		torn += line[:len(`{"uuid"`)+i*37%(len(line)-9)] + line
	}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(lines)) {
		shuffled += lines[i]
	}
	encoder, _ := zstd.NewWriter(nil)

	db := tachotest.DB(t)
	const everything = "SELECT * EXCEPT path FROM engines ORDER BY engine_id"
	importText(t, db, clean)
	want := tachotest.Lines(t, db, everything)
	if len(want) != 12 {
		t.Fatalf("the clean file gives %d engines, want 12", len(want))
	}
	for name, form := range map[string]struct {
		files   []string
		rejects int
	}{
		"BOM and CRLF":      {files: []string{"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")}},
		"CR alone":          {files: []string{strings.ReplaceAll(clean, "\n", "\r")}},
		"blank lines":       {files: []string{"\n \n" + strings.ReplaceAll(clean, "\n", "\n\n")}},
		"no final newline":  {files: []string{strings.TrimSpace(clean)}},
		"UTF-16LE":          {files: []string{inUTF16(binary.LittleEndian, "\uFEFF"+clean)}},
		"UTF-16BE, no mark": {files: []string{inUTF16(binary.BigEndian, clean)}},
		"compact":           {files: []string{strings.NewReplacer(`": `, `":`, `, "`, `,"`).Replace(clean)}},
		"pretty objects":    {files: []string{pretty}},
		"array on one line": {files: []string{strings.ReplaceAll(array, "\n", "")}},
		"pretty array":      {files: []string{indent(array, "\t")}},
		"array, no indent":  {files: []string{indent(array, "")}},
		"leading NULs":      {files: []string{strings.Repeat("\x00", 3<<20) + clean}},
		"gzip members":      {files: []string{tachotest.Gzipped(clean[:300]) + tachotest.Gzipped(clean[300:])}},
		"zstd":              {files: []string{string(encoder.EncodeAll([]byte(clean), nil))}},
		"twice":             {files: []string{clean, clean + clean}},
		"shuffled":          {files: []string{shuffled}},
		"pieces, backwards": {files: []string{strings.Join(lines[20:], ""), strings.Join(lines[9:20], ""), strings.Join(lines[:9], "")}},
		"title line":        {files: []string{"usage of gpu-7\n" + clean}, rejects: 1},
		"torn records":      {files: []string{torn}, rejects: len(lines)},
	} {
		t.Run(name, func(t *testing.T) {
			clearUsage(t, db)
			for _, content := range form.files {
				importText(t, db, content)
			}
			tachotest.Expect(t, db, everything, want...)
			tachotest.Expect(t, db, "SELECT count() FROM rejects", fmt.Sprint(form.rejects))
		})
	}
	t.Run("a pipe, a byte at a time", func(t *testing.T) {
		clearUsage(t, db)
		importPaths(t, db, Options{Stdin: iotest.OneByteReader(strings.NewReader(tachotest.Gzipped(pretty)))}, "-")
		tachotest.Expect(t, db, everything, want...)
	})
}

func TestConfigurationsReachEveryBatchOfALongImport(t *testing.T) {
	const records = 330_000
	var content strings.Builder
	for n := range records {
		if n%100 == 0 {
			content.WriteString(tachotest.Start(tachotest.UUID(n/100), noon, fmt.Sprintf(`"block_size": %d`, n/100%7)))
		} else {
			content.WriteString(tachotest.Heartbeat(tachotest.UUID(n/100), afterNoon(600*(n%100))))
		}
	}
	db := tachotest.DB(t)
	importText(t, db, content.String())
	tachotest.Expect(t, db, "SELECT count(block_size), uniqExact(block_size), count() + sum(heartbeats) FROM engines", fmt.Sprintf("%d|7|%d", records/100, records))
}

func TestAnImportOfVeryManyEnginesMarksTheirRanges(t *testing.T) {
	const engines = 120_000
	db, content := tachotest.DB(t), new(strings.Builder)
	importText(t, db, tachotest.Start("x", noon, ""))
	for n := range engines {
		content.WriteString(tachotest.Start(tachotest.UUID(n), noon, ""))
	}
	tachotest.Must(t, db.Exec(t.Context(), "SYSTEM STOP MERGES changes"))
	importText(t, db, content.String()+tachotest.Heartbeat("x", afterNoon(600)))
	tachotest.Expect(t, db, "SELECT count(), sum(heartbeats) FROM engines", fmt.Sprint(engines+1, "|1"))
	tachotest.Expect(t, db, "SELECT max(length(arrayJoin(units))) FROM changes WHERE notEmpty(starts)", "2")
}

func TestFieldsKeepNullApartAndLoseNothing(t *testing.T) {
	db := tachotest.DB(t)
	importText(t, db, tachotest.Start("a", noon, `"block_size": 0, "enforce_eager": false, "quantization": ""`)+
		tachotest.Start("b", noon, `"block_size": null, "enforce_eager": null, "quantization": null`)+
		tachotest.Start("c", noon, `"block_size": 16.0, "enforce_eager": "yes", "gpu_memory_utilization": Infinity, "new": [NaN, "x"], "num_cpu": 99999999999999999999`)+
		tachotest.Start("d", noon, `"gpu_type": "A", "gpu_count": 8, "tensor_parallel_size": 2, "pipeline_parallel_size": 3, "data_parallel_size": 4, "gpu_memory_per_device": 1000, "gpu_memory_utilization": 0.5`)+
		tachotest.Start("e", noon, `"gpu_type": "A", "gpu_memory_per_device": 1000, "gpu_memory_utilization": 0.5, "kv_cache_memory_bytes": 7`)+
		`{"uuid": "e", "log_time": `+fmt.Sprint(afterNoon(1800).UnixNano())+`, "load": 3}`)
	tachotest.Expect(t, db, "SELECT uuid, block_size, enforce_eager, quantization, gpus, reserved_bytes, gpu_hours, lifetime_max_s, extra FROM engines ORDER BY uuid",
		"a|0|false||NULL|NULL|NULL|600|map[]",
		"b|NULL|NULL|NULL|NULL|NULL|NULL|600|map[]",
		`c|16|NULL|NULL|NULL|NULL|NULL|600|map[enforce_eager:yes gpu_memory_utilization:inf new:[NaN,"x"] num_cpu:99999999999999999999]`,
		"d|NULL|NULL|NULL|6|3000|0|600|map[]",
		"e|NULL|NULL|NULL|1|NULL|0.5|2400|map[]")
	tachotest.Expect(t, db, "SELECT uuid, extra FROM heartbeats", "e|map[load:3]")
}

func TestEveryKnownFieldReachesTheView(t *testing.T) {
	var members, names, want []string
	for i, field := range usage.Fields {
		value := map[usage.Type]string{usage.Text: fmt.Sprintf(`"t%d"`, i), usage.Integer: fmt.Sprint(i), usage.Real: "0.25", usage.Flag: "true"}[field.Type]
		members, names, want = append(members, fmt.Sprintf("%q: %s", field.Name, value)), append(names, field.Name), append(want, strings.Trim(value, `"`))
	}
	db := tachotest.DB(t)
	importText(t, db, tachotest.Start("a", noon, strings.Join(members, ", ")))
	tachotest.Expect(t, db, "SELECT "+strings.Join(names, ", ")+" FROM engines", strings.Join(want, "|"))
}

func TestRejectsNameTheirPlaceAndSpareTheirNeighbours(t *testing.T) {
	bad := []struct{ line, kind, reason string }{
		{`{"uuid": "x", "log_time": "yesterday"}`, "bad_field", `log_time is "yesterday", expected nanoseconds since 1970`},
		{`{"uuid": "x", "log_time": 1772366400}`, "bad_field", "log_time is 1772366400, expected nanoseconds since 1970"},
		{`{"uuid": "x", "log_time": 1.7723664e+18}`, "bad_field", "log_time is 1.7723664e+18, expected nanoseconds since 1970"},
		{`{"uuid": "x", "log_time": 1772366400000000000, }`, "invalid_json", "not valid JSON: it has a trailing comma, before a closing } or ]"},
		{`{"log_time": 1772366400000000000}`, "bad_field", "uuid is missing"},
		{`{"uuid": "x", "log_time": 1772366400000000000, "n": 1.2.3}`, "invalid_json", "not valid JSON: missing ',' after object value"},
		{`{"uuid": "x", "api_key": "sk-verysecretvalue12345", "log_ti`, "invalid_json", "the record is cut short"},
		{`{"uuid": "x", "gpu_count":`, "invalid_json", "the record is cut short"},
		{`[1, 2]`, "not_json", "not a JSON object"},
		{`{"uuid": "x", "a": ` + strings.Repeat("[", 70) + strings.Repeat("]", 70) + `}`, "too_deep", "nested deeper than the limit of 64"},
		{`{"uuid": "x", "a": "` + strings.Repeat("x", 9<<20) + `"}`, "too_long", "longer than the limit of 8 MiB"},
	}
	content, want := tachotest.Start("first", noon, ""), []string{}
	for i, b := range bad {
		want = append(want, fmt.Sprintf("%d|%d|%s|%s", len(content), 2*i+2, b.kind, b.reason))
		content += b.line + "\n" + tachotest.Start(tachotest.UUID(i), noon, "")
	}
	db := tachotest.DB(t)
	importText(t, db, content)
	summary := importText(t, db, content)
	tachotest.Expect(t, db, "SELECT offset, line_number, kind, reason FROM rejects ORDER BY offset", want...)
	tachotest.Expect(t, db, "SELECT count() FROM engines", fmt.Sprint(len(bad)+1))
	tachotest.Expect(t, db, "SELECT countIf(line LIKE '%verysecret%'), max(length(line)) FROM rejects", "0|2048")
	if summary.Rejected != int64(len(bad)) || !strings.HasSuffix(summary.Rejects[0], "input:2: "+bad[0].reason) {
		t.Errorf("summary: %+v", summary)
	}
}

func TestEditingAFileRejectsNothingTwice(t *testing.T) {
	db := tachotest.DB(t)
	lines := []string{`{"uuid": "torn` + "\n", tachotest.Start("a", noon, ""), "junk\n", "other junk\n", "junk\n", tachotest.Start("b", noon, ""), "junk\n"}
	path := tachotest.File(t, "usage.json", "")
	read := func(lines ...string) {
		tachotest.Must(t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0o644))
		importPaths(t, db, Options{}, path)
	}
	const counts, times = "SELECT count(), countIf(line = 'junk') FROM rejects", "SELECT max(time) FROM rejects"
	read(lines...)
	tachotest.Expect(t, db, counts, "5|3")
	firstRead := tachotest.Lines(t, db, times)

	read(lines[1:]...) // The first line names the file, and every other moves.
	tachotest.Expect(t, db, counts, "5|3")
	read(slices.Delete(slices.Clone(lines), 2, 3)[1:]...)
	tachotest.Expect(t, db, counts, "5|3")
	tachotest.Expect(t, db, "SELECT line_number FROM rejects WHERE line = 'other junk'", "2")
	tachotest.Expect(t, db, times, firstRead...)

	read(append(lines, "junk\n")...)
	tachotest.Expect(t, db, counts, "6|4")
	importPaths(t, db, Options{}, tachotest.File(t, "another.json", tachotest.Start("c", noon, "")+"junk\n"))
	tachotest.Expect(t, db, counts, "7|5")
}

func TestAFloodOfJunkIsCountedButNotAllKept(t *testing.T) {
	db := tachotest.DB(t)
	summary := importText(t, db, tachotest.Start("a", noon, "")+strings.Repeat("junk\n", 30_000)+tachotest.Start("b", noon, ""))
	if summary.Rejected != 30_000 {
		t.Errorf("counted %d rejects", summary.Rejected)
	}
	tachotest.Expect(t, db, "SELECT (SELECT count() FROM rejects), (SELECT count() FROM engines)", "5000|2")
}

func TestTheWinningOriginDoesNotDependOnOrder(t *testing.T) {
	path := tachotest.File(t, "usage.json", tachotest.Start("a", noon, "")+tachotest.Heartbeat("a", afterNoon(600)))
	ways := []Options{{}, {Host: "zeta"}, {Host: "o'hara", Labels: map[string]string{"team": `a"b`}}}
	db := tachotest.DB(t)
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}} {
		clearUsage(t, db)
		for _, way := range order {
			importPaths(t, db, ways[way], path)
		}
		for _, view := range []string{"engines", "heartbeats"} {
			tachotest.Expect(t, db, "SELECT host, labels, path FROM "+view, `o'hara|map[team:a"b]|`+path)
		}
	}
}

func TestPathsGiveHostAndLabels(t *testing.T) {
	in, err := New(nil, Options{Host: "stated", Labels: map[string]string{"team": "all"}, PathLabels: `/fleet/(?P<host>[^/]+)/(?P<team>[^/]+)/`})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"/fleet/gpu-1/search/a.log": "gpu-1 map[team:search]",
		"/var/log/pods/serving_llama-0_0f1e2d3c-aaaa-bbbb-cccc-000000000000/vllm/3.log.20260301-120000.gz": "stated map[container:vllm namespace:serving pod:llama-0 team:all]",
		"/var/log/containers/llama-0_serving_my-vllm-" + strings.Repeat("ab", 32) + ".log":                 "stated map[container:my-vllm namespace:serving pod:llama-0 team:all]",
	} {
		if origin := in.labeller.Local(path); fmt.Sprint(origin.Host, " ", origin.Labels) != want {
			t.Errorf("%s gives %v, want %s", path, origin, want)
		}
	}
}

func TestOnePathsProblemDoesNotStopTheOthers(t *testing.T) {
	var long strings.Builder
	for n := range 2000 {
		long.WriteString(tachotest.Start(tachotest.UUID(n), noon, `"source": "cut"`))
	}
	cut := tachotest.Gzipped(long.String())
	dir := filepath.Dir(tachotest.File(t, "good", tachotest.Start("a", noon, `"source": "good"`)))
	for name, content := range map[string]string{"binary": "\x7fELF\x02\x01\x01\x00\x03\x00\x01\x02", "config.json": "{\n \"a\": 1\n}", "empty": "", "comma.json": "{\n \"duration\": 1,\n}", "cut.gz": cut[:len(cut)-8]} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	db := tachotest.DB(t)
	summary := importPaths(t, db, Options{}, dir+"/missing", dir+"/*.nothing", dir)
	problems := fmt.Sprint(summary.Skipped, summary.Failed)
	for _, want := range []string{"binary data", "JSON of no known kind", "it is empty", "damaged JSON", "missing: no such file", "no file matches", "cut.gz: damaged or cut short"} {
		if !strings.Contains(problems, want) {
			t.Errorf("no %q in %s", want, problems)
		}
	}
	tachotest.Expect(t, db, "SELECT source, count() FROM engines GROUP BY 1 ORDER BY 1", "cut|2000", "good|1")
}

func TestRefusedRowsAreSetAsideAndTheRestStored(t *testing.T) {
	db, dataDir := tachotest.DB(t), t.TempDir()
	if err := db.Exec(t.Context(), "ALTER TABLE usage_records ADD CONSTRAINT picky CHECK uuid != 'poison'"); err != nil {
		t.Fatal(err)
	}
	content := tachotest.Start("poison", noon, "")
	for n := range 20 {
		content += tachotest.Start(tachotest.UUID(n), noon, "")
	}
	summary := importPaths(t, db, Options{DataDir: dataDir}, tachotest.File(t, "usage", content))
	tachotest.Expect(t, db, "SELECT count() FROM engines", "20")
	saved, _ := filepath.Glob(dataDir + "/refused/usage_records-*.native")
	if len(saved) != 1 || len(summary.Failed) != 1 {
		t.Fatalf("set aside %v, and reported %v", saved, summary.Failed)
	}
	readable := filepath.Join(tachotest.DataDir(), "engine", "refused.native")
	if err := os.Rename(saved[0], readable); err != nil {
		t.Fatal(err)
	}
	tachotest.Expect(t, db, "SELECT countIf(uuid = 'poison') FROM file('"+readable+"', Native)", "1")
}
