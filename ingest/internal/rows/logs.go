package rows

import (
	"cmp"
	"math"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/internal/store"
)

// LogTables hold what is read from text logs, by source_id.
var LogTables = []string{"log_facts", "log_extents", "log_stats", "log_lines"}

// Logs collects what a logs.Parser reads. The zero value is ready.
type Logs struct {
	source  logSource
	lines   lineColumns
	facts   factColumns
	stats   statsColumns
	extents []sourceExtent
}

type logSource struct{ id, tailEnd uint64 }

// version ranks the rows of one key: the one that says more, then the longer or finished line, then
// the later pass. So the order in which they are inserted does not matter.
func (s logSource) version(revision, pass uint8) uint64 {
	const finished = 1<<52 - 1
	return uint64(revision)<<60 | cmp.Or(s.tailEnd, finished)<<8 | uint64(pass)
}

type sourceExtent struct {
	source logSource
	logs.Extent
}

// SetSource says whose rows follow. tailEnd is the source's length while its last line has no newline, else 0.
func (l *Logs) SetSource(sourceID uint64, tailEnd int64) {
	l.source = logSource{sourceID, uint64(tailEnd)}
}

// Record implements logs.Sink.
func (l *Logs) Record(r *logs.Record) {
	c := &l.lines
	var revision uint8
	if !r.Partial {
		revision = 1
	}
	c.place.append(l.source, r.Offset, r.Time, l.source.version(revision, r.Pass))
	c.writer.append(r)
	c.level.Append(uint8(r.Level))
	c.location.AppendBytes(r.Location)
	c.message.AppendBytes(r.Message)
	c.boot.Append(r.Boot)
}

// Fact implements logs.Sink.
func (l *Logs) Fact(f *logs.Fact) {
	c := &l.facts
	c.place.append(l.source, f.Record.Offset, f.Record.Time, l.source.version(0, f.Record.Pass))
	c.writer.append(f.Record)
	c.ofRun.Append(f.OfRun)
	c.ordinal.Append(f.Ordinal)
	c.subject.Append(f.Subject)
	c.kind.Append(f.Kind)
	c.name.AppendBytes(f.Name)
	c.text.AppendBytes(f.Text)
	c.value.Append(f.Value)
	c.threshold.Append(f.Threshold)
	c.step.Append(f.Step)
	c.evidence.AppendBytes(f.Evidence)
	c.settings.AppendBytes(f.Settings)
}

// Stats implements logs.Sink.
func (l *Logs) Stats(s *logs.Stats) {
	c := &l.stats
	c.place.append(l.source, s.Offset, s.Time, l.source.version(s.Revision, s.Pass))
	c.boot.Append(s.Boot)
	for i, value := range s.Values {
		if s.Known&(1<<i) == 0 {
			value = math.NaN()
		}
		c.readings[i].Append(value)
	}
}

// Extent implements logs.Sink. It comes with every line, so it overwrites a recent row of its subject.
func (l *Logs) Extent(e *logs.Extent) {
	const recent = 128
	for i := len(l.extents) - 1; i >= max(0, len(l.extents)-recent); i-- {
		if row := &l.extents[i]; row.Subject == e.Subject && row.source == l.source {
			row.Extent = *e
			return
		}
	}
	l.extents = append(l.extents, sourceExtent{l.source, *e})
}

// Counts tells how many lines and facts are waiting; a line of statistics counts as a fact.
func (l *Logs) Counts() (lines, facts int) {
	return l.lines.boot.Rows(), l.facts.subject.Rows() + l.stats.boot.Rows()
}

// Blocks gives the inserts, which are valid until Reset.
func (l *Logs) Blocks() []store.Block {
	var blocks []store.Block
	for i, input := range []proto.Input{l.facts.input(), extentInput(l.extents), l.stats.input(), l.lines.input()} {
		if input[0].Data.Rows() > 0 {
			blocks = append(blocks, store.Block{Table: LogTables[i], Input: input, KeepDuplicates: LogTables[i] == "log_lines"})
		}
	}
	return blocks
}

// Reset empties l and keeps its memory.
func (l *Logs) Reset() {
	l.facts.input().Reset()
	l.stats.input().Reset()
	l.lines.input().Reset()
	l.extents = l.extents[:0]
}
