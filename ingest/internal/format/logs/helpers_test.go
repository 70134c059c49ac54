package logs

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	builtInRules = sync.OnceValues(func() (*Rules, error) { return LoadRules("") })
	midsummer    = time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)
)

func defaultOptions(t testing.TB) *Options {
	t.Helper()
	rules, err := builtInRules()
	if err != nil {
		t.Fatal(err)
	}
	return &Options{Rules: rules}
}

// recorder keeps, as text, what a parser reads. Like the tables, it holds one record for each offset.
type recorder struct {
	offsets        []int64
	records, facts []string
	messages       []string
}

func (c *recorder) Record(r *Record) {
	moment := "-"
	if r.Time != 0 {
		moment = time.UnixMilli(r.Time).UTC().Format("2006-01-02 15:04:05.999")
	}
	if r.Carried {
		moment += " carried"
	}
	if last := len(c.offsets) - 1; last >= 0 && c.offsets[last] == r.Offset {
		c.offsets, c.records, c.messages = c.offsets[:last], c.records[:last], c.messages[:last]
	}
	c.offsets, c.messages = append(c.offsets, r.Offset), append(c.messages, string(r.Message))
	c.records = append(c.records, fmt.Sprintf("%s|%c|%s|%d|%s|%s", moment, "-DIWEC"[r.Level], r.Process, r.PID, r.Location, r.Message))
}

func (c *recorder) Fact(f *Fact) {
	parts := []string{f.Kind, string(f.Name), string(f.Text), string(f.Settings)}
	if !math.IsNaN(f.Value) {
		parts = append(parts, fmt.Sprint(f.Value))
	}
	c.facts = append(c.facts, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
}

func (c *recorder) Stats(s *Stats) { c.facts = append(c.facts, fmt.Sprint("stats ", s.Values)) }
func (c *recorder) Extent(*Extent) {}

// parse reads a whole log. With restart, a new parser takes over from the saved state after every line.
func parse(t testing.TB, options *Options, fileTime time.Time, log string, restart bool) *recorder {
	t.Helper()
	resume := func(state []byte) *Parser {
		parser, err := NewParser(options, fileTime, state)
		if err != nil {
			t.Fatal(err)
		}
		return parser
	}
	parser := resume(nil)
	for range 2 + len(options.Rules.formats) {
		c, offset, rewind := &recorder{}, 0, false
		for line := range strings.Lines(log) {
			if rewind = parser.Line(c, int64(offset), uint64(offset), []byte(strings.TrimSuffix(line, "\n"))); rewind {
				parser.Rewind()
				break
			}
			if offset += len(line); restart {
				parser = resume(parser.State())
			}
		}
		if !rewind {
			return c
		}
	}
	t.Fatal("the parser keeps asking to rewind")
	return nil
}
