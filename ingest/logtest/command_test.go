package logtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tachograph/tacho/internal/tachotest"
)

// shell runs commands in dir, with the real binary on the path and a database of the test's own.
func shell(t *testing.T, dir, database, commands string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", commands)
	command.Dir = dir
	command.Env = append(os.Environ(), "TACHO_DATA_DIR="+tachotest.DataDir(), "TACHO_DATABASE="+database,
		"PATH="+filepath.Dir(tachotest.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestTheWalkThroughInTheDocs(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(tachotest.Root(), "docs", "formats.md"))
	if err != nil {
		t.Fatal(err)
	}
	blocks := map[string][]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks[block[1]] = append(blocks[block[1]], block[2])
	}
	rules := blocks["yaml"][0]
	dir := writeFiles(t, map[string]string{"nightly.log": blocks["log"][0], "formats/nightly.yaml": rules, "formats/vllm.yaml": blocks["yaml"][1]})
	db := tachotest.DB(t)

	output, err := shell(t, dir, db.Name(), "tacho import nightly.log\n"+blocks["sh"][0])
	if err != nil || !strings.Contains(output, "nightly.yaml:7") || !strings.HasSuffix(strings.ReplaceAll(output, "\r", ""), blocks["csv"][0]) {
		t.Fatalf("%v\n%s", err, output)
	}
	tachotest.Expect(t, db, `SELECT kind, status, seconds FROM runs`, "nightly|failed|2403")
	tachotest.Expect(t, db, `SELECT name, verdict, value, threshold FROM gates`, "accuracy|fail|0.81|0.85")

	t.Run("reparsing drops the facts of a removed rule", func(t *testing.T) {
		writeFile(t, filepath.Join(dir, "formats/nightly.yaml"), strings.Replace(rules, "^check", "^never", 1))
		if output, err := shell(t, dir, db.Name(), "tacho import --formats formats --reparse nightly.log"); err != nil {
			t.Fatal(output)
		}
		tachotest.Expect(t, db, `SELECT stages, gates, (SELECT count() FROM measurements), (SELECT count() FROM logs) FROM runs`, "2|0|0|7")
	})
	t.Run("a mistake is reported as shown", func(t *testing.T) {
		writeFile(t, filepath.Join(dir, "formats/nightly.yaml"), strings.Replace(rules, "stage: {name: $1}", "stage: {label: $1}", 1))
		if output, err := shell(t, dir, db.Name(), "tacho parse --formats formats nightly.log"); err == nil || !strings.Contains(output, blocks["text"][0]) {
			t.Errorf("%v\n%s", err, output)
		}
	})
}

func TestParse(t *testing.T) {
	log := script(starting + "I GPU KV cache size: 1,024 tokens")
	var wide bytes.Buffer
	for _, unit := range utf16.Encode([]rune("\uFEFF" + log)) {
		wide.Write([]byte{byte(unit), byte(unit >> 8)})
	}
	dir := writeFiles(t, map[string]string{
		"zipped": tachotest.Gzipped(log), "wide": wide.String(), "deployment": deployments, "plan": plan(),
		"prose": "nothing to see\n", "other": `{"name": "package"}`, "usage": `{"uuid": "a", "log_time": 1772366400000000000}` + "\n",
	})
	for command, want := range map[string]string{
		"tacho parse --format csv zipped":           "vllm 1,number,kv_cache_tokens,1024,",
		"tacho parse --format csv wide":             "vllm 1,number,kv_cache_tokens,1024,",
		"cat deployment|tacho parse --format csv -": "deployment 2,attribute,developer_uid,,platform",
		"tacho parse --format csv plan":             "cell 10,text,cell,,plain-5",
		"tacho parse --lines prose":                 "nothing to see\nLines read: 1. None gave a fact",
		"! tacho parse other":                       "other: unsupported content: JSON of no known kind",
		"tacho parse usage":                         "heartbeat",
	} {
		if output, err := shell(t, dir, "unused", command); err != nil || !strings.Contains(output, want) {
			t.Errorf("%s: %v\n%s", command, err, output)
		}
	}
}
