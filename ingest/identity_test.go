package ingest

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tachograph/tacho/internal/tachotest"
)

func numberedLines(word string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "%s %d %s\n", word, n, strings.Repeat("-", 90))
	}
	return text.String()
}

func TestALogIsOneSourceHoweverItArrives(t *testing.T) {
	db, content := tachotest.DB(t), numberedLines("line", 30_000)
	importText(t, db, content[:len(content)/3+5])
	importText(t, db, tachotest.Gzipped(content))
	importPaths(t, db, Options{Stdin: strings.NewReader(content)}, "-")
	importText(t, db, content[:len(content)/2+5])
	tachotest.Expect(t, db, "SELECT count(), uniqExact(message), uniqExact(source_id), min(length(message)) > 90 FROM logs", "30000|30000|1|1")
}

func TestLogsThatBeginAlikeAreBothReadWhole(t *testing.T) {
	db := tachotest.DB(t)
	for name, c := range map[string]struct {
		shared int
		ending string
	}{
		"a banner":                  {3, "%s end\n"},
		"more than one window":      {15_000, "%s end\n"},
		"all but an unfinished end": {3, "%s end"},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				for _, word := range []string{"aa", "b", "ccc"} {
					content := numberedLines(name, c.shared) + fmt.Sprintf(c.ending, word)
					importPaths(t, db, Options{Host: word, Labels: map[string]string{"case": name}, Stdin: strings.NewReader(content)}, "-")
				}
			}
			lines := fmt.Sprint(c.shared + 1)
			tachotest.Expect(t, db, "SELECT host, count(), argMax(message, offset) FROM logs WHERE labels['case'] = '"+name+"' GROUP BY host ORDER BY host",
				"aa|"+lines+"|aa end", "b|"+lines+"|b end", "ccc|"+lines+"|ccc end")
		})
	}
}

// More logs than get the careful treatment, so that most rely on what this process remembers.
func TestAFloodOfLikeLogsIsKeptApart(t *testing.T) {
	db, dir := tachotest.DB(t), t.TempDir()
	for n := range 120 {
		content := numberedLines(fmt.Sprint("banner", n/4), 2) + fmt.Sprint("own ", n, "\n")
		if err := os.WriteFile(fmt.Sprintf("%s/%03d.log", dir, n), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		importPaths(t, db, Options{}, dir)
		tachotest.Expect(t, db, "SELECT count(), uniqExact(path), uniqExactIf(message, message LIKE 'own%') FROM logs", "360|120|120")
	}
}

func TestProcessesThatRaceWithLikeLogsKeepThemApart(t *testing.T) {
	db := tachotest.DB(t)
	var racers sync.WaitGroup
	var want []string
	for n := range 6 {
		host := fmt.Sprint("host", n)
		want = append(want, host+"|15|10")
		racers.Go(func() {
			importPaths(t, db, Options{Host: host, Stdin: strings.NewReader(numberedLines("banner", 5) + numberedLines(host, 10))}, "-")
		})
	}
	racers.Wait()
	tachotest.Expect(t, db, "SELECT host, count(), countIf(startsWith(message, host)) FROM logs GROUP BY host ORDER BY host", want...)
}

func TestAFirstLineThatGrowsIsStoredOnce(t *testing.T) {
	db, path := tachotest.DB(t), tachotest.File(t, "grows.log", "")
	for _, step := range []struct {
		content string
		want    []string
	}{
		{"Load", []string{"Load"}},
		{"Loading wei", []string{"Loading wei"}},
		{"Loading weights\ndo", []string{"Loading weights", "do"}},
		{"Loading weights\ndone\n", []string{"Loading weights", "done"}},
		{"other", []string{"Loading weights", "done", "other"}},
	} {
		if err := os.WriteFile(path, []byte(step.content), 0o600); err != nil {
			t.Fatal(err)
		}
		importPaths(t, db, Options{}, path)
		tachotest.Expect(t, db, "SELECT message FROM logs ORDER BY offset, message", step.want...)
	}
}

func TestAnOverlongLogLineIsOneReject(t *testing.T) {
	db := tachotest.DB(t)
	importText(t, db, "before\n"+strings.Repeat("x", 20<<20)+"\nafter\n")
	tachotest.Expect(t, db, "SELECT message FROM logs ORDER BY offset", "before", "after")
	tachotest.Expect(t, db, "SELECT line_number, kind FROM rejects", "2|too_long")
}
