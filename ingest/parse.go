package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/stream"
)

// A Fact is something that Parse found in a file.
type Fact struct {
	Line    int64
	Time    time.Time // zero if unknown
	Rule    string    // the rule's file and line
	Subject string    // the boot or run, such as "vllm 2"
	Kind    string
	Name    string
	Text    string
	Value   float64 // NaN if there is none
}

// Parsed is what a file yields.
type Parsed struct {
	Facts []Fact
	// Lines counts a log's lines, and Matched those that gave a fact.
	Lines, Matched int64
}

// Parse reads a file as an import would, and stores nothing. Of the options
// it uses FormatsDir and Zone. With everyLine, each cleaned line is listed too, as a fact of kind "line".
func Parse(path string, file io.ReadSeeker, modified time.Time, options Options, everyLine bool) (Parsed, error) {
	rules, err := logs.LoadRules(options.FormatsDir)
	if err != nil {
		return Parsed{}, fmt.Errorf("--formats: %w", err)
	}
	parser, err := logs.NewParser(&logs.Options{Rules: rules, Zone: options.Zone}, modified, nil)
	for err == nil {
		list := &factList{parser: parser, zone: options.Zone, everyLine: everyLine, subjects: map[uint64]string{}, begun: map[string]int{}}
		if err = list.walk(file); err != nil {
			break
		}
		if !list.rewind {
			return list.Parsed, nil
		}
		parser.Rewind()
		_, err = file.Seek(0, io.SeekStart)
	}
	return Parsed{}, describe(path, err)
}

// factList is the stream.Walker and logs.Sink behind Parse.
type factList struct {
	Parsed
	parser            *logs.Parser
	zone              *time.Location
	everyLine, rewind bool
	subjects          map[uint64]string
	begun             map[string]int
	lastMatched       int64
}

func (l *factList) walk(file io.Reader) error {
	content, _, err := stream.Decompress(file)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	kind, err := stream.Walk(content, l)
	if kind == "" && err == nil {
		return errors.New("the file is empty")
	}
	return err
}

func (l *factList) Line(number, offset int64, text []byte) bool {
	l.Lines = number
	l.rewind = l.parser.Line(l, offset, uint64(offset), text)
	return !l.rewind
}

// begin names the next subject of its kind.
func (l *factList) begin(kind string) string {
	l.begun[kind]++
	return kind + " " + strconv.Itoa(l.begun[kind])
}

func (l *factList) add(milliseconds int64, fact Fact) {
	if fact.Line = l.Lines; milliseconds != 0 {
		fact.Time = time.UnixMilli(milliseconds).UTC()
	}
	if fact.Rule != "" && l.lastMatched != l.Lines {
		l.lastMatched, l.Matched = l.Lines, l.Matched+1
	}
	l.Facts = append(l.Facts, fact)
}

func (l *factList) Record(r *logs.Record) {
	if l.everyLine {
		l.add(r.Time, Fact{Kind: "line", Name: string(r.Process), Text: string(r.Message), Value: math.NaN()})
	}
}

func (l *factList) Fact(f *logs.Fact) {
	if f.Kind == "begin" {
		l.subjects[f.Subject] = l.begin(string(f.Name))
	}
	text := cmp.Or(string(f.Text), string(f.Settings))
	if !f.OfRun {
		text = cmp.Or(text, string(f.Evidence))
	}
	if !math.IsNaN(f.Threshold) {
		text = strings.TrimSpace(fmt.Sprintf("%s (threshold %v)", text, f.Threshold))
	}
	l.add(f.Record.Time, Fact{Rule: f.Rule, Subject: l.subjects[f.Subject], Kind: f.Kind, Name: string(f.Name), Text: text, Value: f.Value})
}

func (l *factList) Stats(s *logs.Stats) {
	var readings []string
	for i, name := range logs.StatNames {
		if s.Known&(1<<i) != 0 {
			readings = append(readings, fmt.Sprintf("%s=%v", name, s.Values[i]))
		}
	}
	l.add(s.Time, Fact{Rule: s.Rule, Subject: l.subjects[s.Boot], Kind: "stats", Text: strings.Join(readings, " "), Value: math.NaN()})
}

func (*factList) Extent(*logs.Extent) {}
