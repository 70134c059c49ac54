package redact

import (
	"bytes"
	"regexp"
	"strings"
)

// nextRecord ends an unquoted body in a log whose newlines became spaces.
var nextRecord = regexp.MustCompile(` (\(\w+ pid=\d|(DEBUG|INFO|WARNING|ERROR)[: ] *\d|\[\d{4}-\d\d-\d\d )`)

// value hides the value that starts at line[at], unless it says only that there is none.
func (e *edit) value(line []byte, at int, class class) bool {
	e.text = masked
	if class >= body {
		e.text = dropped
	}
	if at+1 < len(line) && line[at] == 'b' && isQuote(line[at+1]) {
		at++
	}
	switch {
	case at == len(line):
		return false
	case bytes.HasPrefix(line[at:], []byte(`\"`)):
		e.from, e.to = at+2, endOfEscapedString(line, at+2)
	case isQuote(line[at]) || isOpening(line[at]):
		e.from = at + 1
		e.to, e.open = endOfEnclosed(line, at)
	case class == body:
		return false
	default:
		e.from, e.to = at, endOfBare(line, at, class)
	}
	return e.to > e.from
}

// endOfBare finds the end of an unquoted value; it is at itself if the value can stay.
func endOfBare(line []byte, at int, class class) int {
	inValue := func(c byte) bool { return strings.IndexByte(" \t\r\n,;&)]}'\"", c) < 0 }
	end := spanOf(line, at, inValue)
	word := bytes.TrimSuffix(line[at:end], []byte("."))
	switch string(word) {
	case "", "None", "null", "True", "true", "False", "false", "=":
		return at
	}
	switch isNumber := len(bytes.Trim(word, "0123456789.")) == 0; {
	case isNumber && (class == token || class == prose):
		return at
	case class == header:
		return spanOf(line, skip(line, end, " "), inValue)
	case class == prose && line[at-1] == ' ':
		if next := nextRecord.FindIndex(line[at:]); next != nil {
			return at + next[0]
		}
		return len(line)
	}
	return end
}

// endOfEnclosed finds the quote or bracket that closes line[at]. If the line ends first, it also
// returns what was opened inside and is still open.
func endOfEnclosed(line []byte, at int) (end int, open []byte) {
	const deepest = 32
	var openers [deepest]byte
	depth := 0
	for i := at; i < len(line); i++ {
		c := line[i]
		inString := depth > 0 && isQuote(openers[depth-1])
		switch {
		case inString && c == '\\':
			i++
		case inString && c == openers[depth-1], !inString && (c == ']' || c == ')' || c == '}'):
			if depth--; depth == 0 {
				return i, nil
			}
		case !inString && (isQuote(c) || isOpening(c)):
			if depth == deepest {
				return len(line), nil
			}
			openers[depth] = c
			depth++
		}
	}
	return len(line), bytes.Clone(openers[1:depth])
}

// endOfEscapedString finds the \" that closes a JSON string inside a JSON string.
func endOfEscapedString(line []byte, at int) int {
	for i := at; i+1 < len(line); i++ {
		if line[i] != '\\' {
			continue
		}
		switch {
		case line[i+1] == '"':
			return i
		case bytes.HasPrefix(line[i:], []byte(`\\\`)):
			i += 3
		default:
			i++
		}
	}
	return len(line)
}

func isOpening(c byte) bool { return c == '[' || c == '(' || c == '{' }
