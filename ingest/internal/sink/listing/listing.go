// Package listing is the sink that stores nothing: it lists what one piece yields, for a person to read.
package listing

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
)

// A Fact is one thing that was found. Package ingest describes its fields.
type Fact struct {
	Line                            int64
	Time                            time.Time
	Rule, Subject, Kind, Name, Text string
	Value                           float64
}

// A Sink implements pipeline.Sink, for a pipeline with Config.Numbered.
type Sink struct {
	Logs *logs.Options
	// EveryLine also lists each record of a log, as a fact of kind "line".
	EveryLine bool

	facts   []Fact
	begun   map[string]int
	records logs.Records
	last    *pipeline.LogChunk
}

// Write implements pipeline.Sink.
func (s *Sink) Write(_ context.Context, batch *pipeline.Batch) error {
	for i, entry := range batch.Usage.Entries {
		s.usageRecord(&batch.Usage, entry, batch.UsageLines[i])
	}
	for _, sample := range batch.Samples {
		fact := Fact{Line: sample.Line, Time: sample.Time, Subject: sample.UUID, Kind: "gpu_sample", Name: "memory_used_bytes", Text: sample.Name, Value: math.NaN()}
		if sample.MemoryUsedBytes != nil {
			fact.Value = float64(*sample.MemoryUsedBytes)
		}
		s.facts = append(s.facts, fact)
	}
	for _, scrape := range batch.Scrapes {
		s.scrape(scrape)
	}
	for _, document := range batch.Documents {
		for _, object := range document.Objects {
			for _, entry := range object.Entries {
				s.addValues(Fact{Line: object.Line, Time: entry.Time, Subject: s.begin(entry.Kind)}, entry.Texts, entry.Numbers)
			}
		}
	}
	for i, job := range batch.Jobs {
		s.job(job, batch.JobLines[i])
	}
	for _, reject := range batch.Rejects {
		s.facts = append(s.facts, Fact{Line: reject.LineNumber, Kind: "rejected", Text: reject.Reason, Value: math.NaN()})
	}
	// A log is interpreted at its end, because a late line may give away its format or its year.
	var r logs.Record
	for i := range batch.Records.Len() {
		batch.Records.Load(i, &r)
		s.records.Append(&r)
	}
	for _, chunk := range batch.Logs {
		s.last = chunk
	}
	return nil
}

// Result gives the facts in the order of their lines. For a log it also counts its lines, and those that gave a fact.
func (s *Sink) Result() (facts []Fact, lines, matched int64, err error) {
	if s.last != nil {
		var list *logFacts
		if list, err = s.interpret(); err != nil {
			return nil, 0, 0, err
		}
		s.facts, lines, matched = append(s.facts, list.facts...), list.lines, list.matched
	}
	slices.SortStableFunc(s.facts, func(a, b Fact) int { return cmp.Compare(a.Line, b.Line) })
	return s.facts, lines, matched, nil
}

// begin names the next subject of its kind.
func (s *Sink) begin(kind string) string {
	if s.begun == nil {
		s.begun = map[string]int{}
	}
	s.begun[kind]++
	return kind + " " + strconv.Itoa(s.begun[kind])
}

func (s *Sink) addValues(of Fact, texts map[string]string, numbers map[string]float64) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		of.Kind, of.Name, of.Text, of.Value = "text", name, texts[name], math.NaN()
		s.facts = append(s.facts, of)
	}
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		of.Kind, of.Name, of.Text, of.Value = "number", name, "", numbers[name]
		s.facts = append(s.facts, of)
	}
}

func (s *Sink) usageRecord(batch *usage.Batch, entry usage.Entry, line int64) {
	fact := Fact{Line: line, Time: time.Unix(0, entry.Time).UTC(), Subject: string(batch.UUIDs.Value(entry.UUID)), Kind: "heartbeat", Value: math.NaN()}
	if entry.ConfigID != 0 {
		fact.Kind = "start"
	}
	config, texts, numbers := batch.Configs[entry.ConfigID], map[string]string{}, map[string]float64{}
	for i, value := range config.Values() {
		switch field := usage.Fields[i]; {
		case !value.Set:
		case field.Type == usage.Text:
			texts[field.Name] = value.Text
		case field.Type == usage.Flag:
			texts[field.Name] = strconv.FormatBool(value.Integer != 0)
		default:
			numbers[field.Name] = value.Real + float64(value.Integer)
		}
	}
	for _, pair := range config.Extra {
		texts[pair.Key] = pair.Value
	}
	if entry.Extra != 0 {
		_ = json.Unmarshal(batch.Extras.Value(entry.Extra), &texts) // the batch wrote it
	}
	s.facts = append(s.facts, fact)
	s.addValues(fact, texts, numbers)
}
