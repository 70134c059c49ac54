package logs

import (
	"bytes"
	"slices"
)

// frames reads a line whose parts, between carriage returns, may draw over each other.
func (p *Reader) frames(text []byte) {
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
func (p *Reader) split(h *header, message []byte, position, messagePosition int, redrawn bool) {
	if p.line.truncated {
		p.emit(h, message, Bare, position, redrawn)
		return
	}
	starts, prefixed := recordStarts(message, h.present())
	if prefixed {
		var w wrapper
		h.read(w.unwrap(message[starts[0]:]))
		p.emit(h, message, 0, position, false)
		return
	}
	if len(starts) > 0 || len(message) >= flattenedLength {
		starts = p.addFormatStarts(starts, message)
	}
	if len(starts) == 0 {
		p.emit(h, message, Bare, position, redrawn)
		return
	}
	if first := bytes.TrimRight(message[:starts[0]], " "); len(first) > 0 || h.present() {
		p.emit(h, first, Bare, position, !h.present() && isRedrawnBy(first, nil))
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
		traits := Bare
		// A lone "name:" is the prefix or key of what follows, not a record.
		if len(bounds) > 2 && bounds[1]-start == len(text)+1 && span(text, isName) == len(text)-1 && text[len(text)-1] == ':' {
			bounds = bounds[1:]
			text = bytes.TrimRight(message[start:bounds[1]], " ")
			if h.read(text[min(len(text), bounds[0]-start):]); h.level == 0 {
				h = header{}
			} else {
				traits = 0
			}
		}
		p.emit(&h, text, traits, messagePosition+start, false)
	}
}

// addFormatStarts adds the record starts of each pipeline that the message gives away.
func (p *Reader) addFormatStarts(starts []int, message []byte) []int {
	for _, index := range p.matcher.candidates(p.rules, message) {
		if r := p.rules.rules[index]; r.recognises && r.pattern.Match(message) {
			starts = r.format.appendStarts(starts, message)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// inner is the message without an unknown prefix and the header behind it.
func (r *Record) inner() []byte {
	if r.Traits&Bare == 0 {
		if starts, prefixed := recordStarts(r.Message, false); prefixed {
			return new(header).read(new(wrapper).unwrap(r.Message[starts[0]:]))
		}
	}
	return r.Message
}
