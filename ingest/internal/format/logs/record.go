package logs

import (
	"bytes"
	"slices"
)

// frames reads a line whose parts, between carriage returns, may draw over each other.
func (p *Parser) frames(text []byte) {
	shared := header{process: p.line.name, pid: p.line.pid}
	for position := 0; ; {
		frame, rest, more := bytes.Cut(text[position:], []byte("\r"))
		var h header
		message := h.read(frame)
		if h.process == nil {
			h.process, h.pid = shared.process, shared.pid
		} else if position == 0 {
			shared = h
		}
		redrawn := false
		if more && !h.present() {
			next, _, _ := bytes.Cut(rest, []byte("\r"))
			redrawn = isRedrawnBy(message, next)
		}
		p.split(&h, message, position, position+len(frame)-len(message), redrawn)
		if !more {
			return
		}
		position += len(frame) + 1
	}
}

// split reads a message that may hold further records, as in a log whose newlines became spaces.
// The positions say where in the line the header and the message start.
func (p *Parser) split(h *header, message []byte, position, messagePosition int, redrawn bool) {
	if p.line.unfinished {
		p.read(h, message, message, position, redrawn)
		return
	}
	starts, prefixed := recordStarts(message, h.present())
	if prefixed {
		var w wrapper
		inner := h.read(w.unwrap(message[starts[0]:]))
		p.read(h, message, inner, position, false)
		return
	}
	if len(starts) > 0 || len(message) >= flattenedLength {
		starts = p.addFormatStarts(starts, message)
	}
	if len(starts) == 0 {
		p.read(h, message, message, position, redrawn)
		return
	}
	if first := bytes.TrimRight(message[:starts[0]], " "); len(first) > 0 || h.present() {
		p.read(h, first, first, position, !h.present() && isRedrawnBy(first, nil))
	}
	starts = append(starts, len(message))
	for bounds := starts; len(bounds) > 1; bounds = bounds[1:] {
		start := bounds[0]
		var w wrapper
		var h header
		text := h.read(w.unwrap(bytes.TrimRight(message[start:bounds[1]], " ")))
		if w.stamp.known() {
			p.line.stamp = w.stamp
		}
		inner := text
		// A lone "name:" is the prefix or key of what follows, not a record.
		if len(bounds) > 2 && bounds[1]-start == len(text)+1 && span(text, isName) == len(text)-1 && text[len(text)-1] == ':' {
			bounds = bounds[1:]
			text = bytes.TrimRight(message[start:bounds[1]], " ")
			if inner = h.read(text[min(len(text), bounds[0]-start):]); h.level == 0 {
				h, inner = header{}, text
			}
		}
		p.read(&h, text, inner, messagePosition+start, false)
	}
}

func (p *Parser) addFormatStarts(starts []int, message []byte) []int {
	p.recognise(p.matcher.candidates(p.options.Rules, message), message)
	for _, format := range p.options.Rules.formats {
		if p.state.recognises(format) {
			starts = format.appendStarts(starts, message)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// read applies the rules to one record and hands it on. inner is the message without an unknown
// prefix and the header behind it. A record that was drawn over is kept only if it is no bar and matches a rule.
func (p *Parser) read(h *header, message, inner []byte, position int, redrawn bool) {
	l, r := &p.line, &p.record
	*r = Record{
		Offset: l.offsetAt(position), Level: h.level, Process: h.process, PID: h.pid, Location: h.location, Message: message,
		Pass: p.state.Pass, Partial: l.unfinished,
	}
	switch {
	case l.stamp.known():
		r.Time = p.clock.resolve(&l.stamp)
	case h.stamp.known():
		r.Time = p.clock.resolve(&h.stamp)
	default:
		r.Time, r.Carried = p.clock.Last, p.clock.Last != 0
	}

	var result outcome
	if !l.unfinished {
		result = p.applyRules(inner)
	}
	if redrawn && (!result.matched || isProgressBar(message)) {
		return
	}
	l.next = r.Offset + 1

	if b := l.writer.Boot; b != nil {
		r.Boot = b.Extent.Subject
		b.reach(r, result.matched)
		p.sink.Extent(&b.Extent)
	}
	if len(l.writer.Runs) > 0 {
		run := l.writer.Runs[0]
		run.reach(r)
		p.sink.Extent(&run.Extent)
	}
	if p.options.MatchedOnly {
		p.state.Context.filter(p.sink, r, result)
	} else {
		p.sink.Record(r)
	}
}

// offsetAt gives the first record its line's offset, and each later one an offset inside the line.
func (l *line) offsetAt(position int) int64 {
	if l.next == l.offset {
		return l.offset
	}
	if l.clean > l.raw {
		position = int(int64(position) * int64(l.raw) / int64(l.clean))
	}
	return max(l.next, l.offset+int64(position))
}

// newExtent starts a boot or run at the current record. Its id is never 0.
func (p *Parser) newExtent(f *format) Extent {
	const odd = 0x9e3779b97f4a7c15
	id := (p.line.id + uint64(p.record.Offset-p.line.offset)*odd) ^ f.hash
	return Extent{Subject: max(1, id), Pass: p.state.Pass}
}
