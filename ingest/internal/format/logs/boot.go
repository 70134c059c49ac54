package logs

import (
	"bytes"
	"math"
	"slices"
)

// A restart is a silence of at least restartSilence milliseconds, and then a boot within restartPreamble.
const (
	restartSilence  = 30_000
	restartPreamble = 120_000
	// statsTogether is how many milliseconds after a stats line another can add to it.
	statsTogether = 5_000
	maxBeginners  = 64
)

// A boot is what must be remembered of a boot to tell which lines are still its own.
type boot struct {
	Engine    string
	Extent    Extent
	Begin     begin    // the latest kind of first line seen
	Beginners []string `json:",omitempty"` // who wrote which line of that kind
	Phase     string   `json:",omitempty"`
	Events    []string `json:",omitempty"`
	Ended     bool     `json:",omitempty"`
	Stats     Stats    `json:",omitzero"`
	// The times around the last silence, while no line since has matched a rule.
	SilentFrom, SilentTo int64 `json:",omitempty"`

	Processes  []process  `json:",omitempty"`
	Model      string     `json:",omitempty"`
	Order      [2]int64   // among the boots of its stream
	ProgressAt int64      `json:",omitempty"`
	Output     *otherHalf `json:",omitempty"` // set if it began in the job's other half
}

func (b *boot) up() bool {
	return slices.Contains(b.Events, "ready") || slices.Contains(b.Events, "serving")
}

func (p *Interpreter) reach(b *boot, matched bool) {
	r, at := p.record, p.record.Time
	if last := b.Extent.LastTime; matched {
		b.SilentFrom, b.SilentTo = 0, 0
	} else if last != 0 && at-last >= restartSilence {
		b.SilentFrom, b.SilentTo = last, at
	}
	if matched && r.PID != 0 && len(b.Processes) < maxProcesses && !b.has(r.PID) {
		b.Processes = append(b.Processes, process{r.PID, string(clip(r.Process, longestName))})
	}
	if b.Output != nil && at < b.Output.BeganAt {
		at = 0 // a line from before the boot, which the output would not count either
	}
	b.Extent.reach(r.Offset, at)
	p.sink.Extent(&b.Extent)
}

func (r *rule) fails() bool { return r.Fail != "" || r.Exception }

// bootAccepts reports whether a rule can say anything about the current record.
func (p *Interpreter) bootAccepts(r *rule) bool {
	if r.fails() && isHarmless(p.record) {
		return false
	}
	b := p.writer.Boot
	if b != nil && b.Engine == r.format.name {
		return true
	}
	return r.Begin != notBegin && (b == nil || r.Begin != impliedBegin)
}

// isHarmless is true of a warning, and of the source code that a traceback quotes.
func isHarmless(r *Record) bool {
	return r.Level == Debug || r.Level == Warning || hasPrefix(r.Message, "  ") || hasPrefix(r.Message, "raise ")
}

// beginsAnother reports whether a first line starts a new boot. One boot has several such lines, in
// the order of their numbers, and data-parallel engines each write the last.
func (b *boot) beginsAnother(r *rule, beginner string) bool {
	switch {
	case b == nil || b.Engine != r.format.name:
		return true
	case r.Begin == impliedBegin:
		return false
	case r.Begin == fallbackBegin:
		return b.up() || b.Begin == fallbackBegin
	case r.Begin == b.Begin:
		return b.up() || slices.Contains(b.Beginners, beginner)
	}
	return b.up() || b.Ended || r.Begin < b.Begin || b.Begin < 0
}

func (p *Interpreter) beginBoot(r *rule) {
	w := p.writer
	beginner := ""
	if r.Begin > 0 {
		beginner = r.origin + " " + string(clip(p.record.Process, longestName))
	}
	continues := func(b *boot) bool { return !b.beginsAnother(r, beginner) }
	switch {
	case len(w.Others) == 0 || r.Begin <= 0:
	case p.state.Stderr && !continues(w.Boot):
		w.turnTo(w.nextInOutput())
	case p.state.Stderr || p.record.PID == 0:
	case !w.Boot.has(p.record.PID):
		w.turnTo(p.parent(func(b *boot) bool { return continues(b) && (b == w.Boot || p.awaitsProcess(b)) }))
	case !continues(w.Boot):
		p.reusePID(func(b *boot) bool { return continues(b) && p.awaitsProcess(b) })
	}
	if b := w.Boot; !continues(b) {
		// The lines just before a boot's first are its own, and no sign of life from the one before.
		if b != nil && b.SilentTo != 0 && p.record.Time-b.SilentTo < restartPreamble {
			b.Extent.LastTime = b.SilentFrom
			p.sink.Extent(&b.Extent)
		}
		extent := p.newExtent(r.format)
		p.start(&boot{Engine: r.format.name, Extent: extent, Begin: r.Begin, Order: [2]int64{p.state.LastBegin, int64(p.state.Repeats)}})
		fact := p.newFact(w.Boot.Extent.Subject, "begin", r.format.name)
		if r.Begin == impliedBegin {
			fact.Text = []byte("implied")
		}
		p.sink.Fact(fact)
	}
	if b := w.Boot; r.Begin > b.Begin && r.Begin > 0 {
		b.Begin, b.Beginners = r.Begin, []string{beginner}
	} else if r.Begin > 0 && len(b.Beginners) < maxBeginners {
		b.Beginners = append(b.Beginners, beginner)
	}
}

func (p *Interpreter) applyToBoot(r *rule, result *outcome) {
	if r.Exception && result.failure {
		return
	}
	if w := p.writer; p.state.Stderr {
		p.followRule(r)
	} else if len(w.Others) > 0 && r.Begin <= 0 && r.Phase == "weights" && (w.Boot.up() || w.Boot.Ended) && w.Boot.has(p.record.PID) {
		p.reusePID(p.awaitsProcess)
	}
	if r.Begin != notBegin {
		p.beginBoot(r)
	}
	b, m := p.writer.Boot, &p.matcher
	id := b.Extent.Subject
	result.matched = true
	for _, field := range r.texts {
		fact := p.newFact(id, "text", field.name)
		if fact.Text = m.expand(field.template); len(fact.Text) > 0 {
			p.emitText(fact)
		}
	}
	for _, field := range r.numbers {
		fact := p.newFact(id, "number", field.name)
		if fact.Value = parseNumber(m.expand(field.template)); !math.IsNaN(fact.Value) {
			p.sink.Fact(fact)
		}
	}
	if r.Settings != nil {
		p.readSettings(r, id)
	}
	if r.Phase != "" && !b.up() {
		b.ProgressAt = p.record.Time
	}
	// The output tells how far a boot got. Where a line of the other half falls in that is unknown.
	if r.Phase != "" && r.Phase != b.Phase && b.Output == nil {
		b.Phase = r.Phase
		p.sink.Fact(p.newFact(id, "phase", r.Phase))
	}
	if r.Event != "" && !slices.Contains(b.Events, r.Event) {
		b.Events, b.Ended = append(b.Events, r.Event), b.Ended || r.Event == "stop"
		fact := p.newFact(id, "event", r.Event)
		if b.Output != nil && r.Event == "ready" && fact.Time == 0 {
			fact.Time = b.Output.ProgressAt
		}
		p.emitWithEvidence(fact)
	}
	if r.Fail != "" {
		b.Ended, result.failure = true, true
		p.emitWithEvidence(p.newFact(id, "failure", r.Fail))
	}
	if r.Exception {
		result.failure = true
		p.emitWithEvidence(p.newFact(id, "exception", ""))
	}
	if len(r.stats) > 0 {
		p.readStats(r, b)
	}
}

func (p *Interpreter) emitText(fact *Fact) {
	if string(fact.Name) == "model" {
		p.writer.Boot.Model = string(clip(fact.Text, longestName))
	}
	p.sink.Fact(fact)
}

func (p *Interpreter) emitWithEvidence(fact *Fact) {
	fact.Evidence = p.evidence()
	p.sink.Fact(fact)
}

// readSettings records the Python arguments or dictionary that follow the match.
func (p *Interpreter) readSettings(r *rule, id uint64) {
	m := &p.matcher
	fact := p.newFact(id, "settings", "")
	fact.Settings = m.settings.write(m.text[m.groups[1]:])
	p.sink.Fact(fact)
	for _, field := range r.kept {
		if value := m.settings.lookUp(field.name); len(value) > 0 && string(value) != "None" {
			fact := p.newFact(id, "text", field.template)
			fact.Text = clip(value, longestText)
			p.emitText(fact)
		}
	}
}

// readStats takes the number after each label. These lines are most of a log, so no pattern is run.
func (p *Interpreter) readStats(r *rule, b *boot) {
	const maxRevision = 3
	s, record, text := &b.Stats, p.record, p.matcher.text
	if r.Adds && s.Known != 0 && s.FilesAgo < 2 && s.Revision < maxRevision && record.Time-s.Time <= statsTogether {
		s.Revision++
	} else {
		*s = Stats{Offset: record.Offset, Boot: b.Extent.Subject, Time: record.Time}
	}
	for _, reading := range r.stats {
		if _, after, ok := bytes.Cut(text, reading.label); ok {
			if value, ok := leadingNumber(after); ok {
				s.Values[reading.index] = value
				s.Known |= 1 << reading.index
			}
		}
	}
	if s.Known != 0 {
		b.Extent.LastStatsAt, s.Rule = record.Time, r.origin
		p.sink.Stats(s)
	}
}
