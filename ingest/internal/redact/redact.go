// Package redact masks credentials and drops prompt and response bodies from a line of text.
//
// It runs on every log line, so it is one pass without regular expressions. A value that the line
// cuts off is hidden to the end and left open, so redacting the result plus the rest of the value
// hides all of it.
package redact

import "bytes"

const (
	masked  = "***"
	dropped = "<dropped>"
)

// An edit replaces line[from:to] with text, after any brackets and quotes that must stay open.
type edit struct {
	from, to int
	open     []byte
	text     string
}

// triggers marks the bytes at which something to hide can be noticed.
var triggers = [256]bool{':': true, '=': true, '-': true, '_': true, 'B': true, 'b': true, 'A': true, 'J': true}

// Append appends line to dst, without its secrets and bodies.
func Append(dst, line []byte) []byte {
	done := 0
	for i := 0; i < len(line); i++ {
		for i < len(line) && !triggers[line[i]] {
			i++
		}
		if i == len(line) {
			break
		}
		var e edit
		var found bool
		switch line[i] {
		case ':', '=':
			found = e.afterSeparator(line, i)
		case '-':
			found = e.afterFlag(line, i) || e.knownShape(line, i)
		default:
			found = e.knownShape(line, i)
		}
		if found && e.from >= done {
			dst = append(append(append(dst, line[done:e.from]...), e.open...), e.text...)
			done, i = e.to, max(i, e.to-1)
		}
	}
	return append(dst, line[done:]...)
}

// afterSeparator handles key=value, key: value and scheme://user:password@host.
func (e *edit) afterSeparator(line []byte, at int) bool {
	if bytes.HasPrefix(line[at:], []byte("://")) {
		return e.userInfo(line, at+len("://"))
	}
	end := at
	for end > 0 && at-end < 3 && (isQuote(line[end-1]) || line[end-1] == '\\' || line[end-1] == ' ') {
		end--
	}
	class := classify(line[:end])
	return class != harmless && e.value(line, skip(line, at+1, " "), class)
}

// afterFlag handles --api-key VALUE, also as two items of a list.
func (e *edit) afterFlag(line []byte, at int) bool {
	if at+1 == len(line) || line[at+1] != '-' || at > 0 && isWord(line[at-1]) {
		return false
	}
	end := spanOf(line, at, isWord)
	class := classify(line[:end])
	if class == harmless || class >= body {
		return false
	}
	if end+1 < len(line) && isQuote(line[end]) && line[end+1] == ',' {
		end += 2
	}
	start := skip(line, end, " ")
	return start > end && start < len(line) && line[start] != '-' && e.value(line, start, class)
}

func (e *edit) userInfo(line []byte, start int) bool {
	end := spanOf(line, start, func(c byte) bool { return c != '/' && c != ' ' && !isQuote(c) })
	at := bytes.LastIndexByte(line[start:end], '@')
	colon := bytes.IndexByte(line[start:end], ':')
	*e = edit{from: start + colon + 1, to: start + at, text: masked}
	return colon >= 0 && colon < at
}

// knownShape finds credentials that announce themselves, around the trigger byte at line[at].
func (e *edit) knownShape(line []byte, at int) bool {
	for _, shape := range shapesByTrigger[line[at]] {
		start := at - shape.trigger
		if start < 0 || line[start] != shape.prefix[0] || !bytes.HasPrefix(line[start:], []byte(shape.prefix)) {
			continue
		}
		if start > 0 && isWord(line[start-1]) {
			continue
		}
		from := start + len(shape.prefix)
		to := spanOf(line, from, shape.holds)
		if to-from >= shape.shortest || bytes.HasPrefix(line[from:], []byte(masked)) {
			*e = edit{from: from, to: to, text: masked}
			return true
		}
	}
	return false
}

func skip(line []byte, at int, set string) int {
	return len(line) - len(bytes.TrimLeft(line[at:], set))
}

func spanOf(line []byte, at int, holds func(byte) bool) int {
	for at < len(line) && holds(line[at]) {
		at++
	}
	return at
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }
func isAlnum(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 26 }
func isWord(c byte) bool  { return isAlnum(c) || c == '_' || c == '-' }
