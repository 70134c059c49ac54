package logs

import "bytes"

const escape = 0x1b

// escapeSpellings are what becomes of the ESC byte on its way through syslog, a pager or a web page.
var escapeSpellings = [][]byte{[]byte("#033"), []byte("^["), []byte("ESC"), []byte("␛"), []byte("\uFFFD")}

// noBreakSpace stands for some of the spaces in a log copied from a web page.
const noBreakSpace = "\u00a0"

// appendVisible appends line without NULs and terminal codes, also those whose ESC byte was lost.
func appendVisible(dst, line []byte) []byte {
	if isCursorMoves(line) {
		return dst
	}
	if bytes.Contains(line, []byte(noBreakSpace)) {
		line = bytes.ReplaceAll(line, []byte(noBreakSpace), []byte(" "))
	}
	start := len(dst)
	if bytes.IndexByte(line, escape) < 0 && bytes.IndexByte(line, 0) < 0 {
		dst = append(dst, line...)
	} else {
		for i := 0; i < len(line); i++ {
			switch line[i] {
			case 0:
			case escape:
				i += escapeLength(line[i:]) - 1
			default:
				dst = append(dst, line[i])
			}
		}
	}
	return dst[:start+len(withoutBareColours(dst[start:]))]
}

// escapeLength measures the escape sequence that code starts with.
func escapeLength(code []byte) int {
	switch {
	case hasPrefix(code[1:], "["):
		end := 2
		for end < len(code) && code[end] >= 0x20 && code[end] < 0x40 {
			end++
		}
		return min(end+1, len(code))
	case hasPrefix(code[1:], "]"): // a title or a link
		if end := bytes.IndexAny(code[1:], "\a\x1b"); end >= 0 && code[1+end] == '\a' {
			return end + 2
		} else if end >= 0 {
			return end + 1
		}
	case hasPrefix(code[1:], `\`):
		return 2
	case hasPrefix(code[1:], "(B"):
		return 3
	}
	return 1
}

// withoutBareColours removes codes such as [38;20m, in place.
func withoutBareColours(text []byte) []byte {
	kept, from := 0, 0
	for at := 0; ; {
		next := bytes.IndexByte(text[at:], '[')
		if next < 0 {
			break
		}
		at += next
		length := bareColourLength(text[at:])
		if length == 0 {
			at++
			continue
		}
		before := text[from:at]
		for _, spelling := range escapeSpellings {
			before = bytes.TrimSuffix(before, spelling)
		}
		kept += copy(text[kept:], before)
		at += length
		from = at
	}
	if from == 0 {
		return text
	}
	return text[:kept+copy(text[kept:], text[from:])]
}

// bareColourLength is 0 for what is more likely a duration, such as [5m] or [30ms].
func bareColourLength(code []byte) int {
	end := 1
	for end < len(code) && (isDigit(code[end]) || code[end] == ';') {
		end++
	}
	if end == 1 || end == len(code) || code[end] != 'm' {
		return 0
	}
	if bytes.IndexByte(code[:end], ';') >= 0 || code[1] == '0' && end <= 3 {
		return end + 1
	}
	rest := code[end+1:]
	if end > 3 || hasPrefix(rest, "]") || hasPrefix(rest, "s]") || hasPrefix(rest, "s ") || hasPrefix(rest, "in]") {
		return 0
	}
	if n, _ := digits(code[1:], end-1); n <= 4 || n == 22 || n >= 30 && n <= 49 || n >= 90 && n <= 97 {
		return end + 1
	}
	return 0
}

// isCursorMoves recognises a line such as [K[F, which a redrawn status block leaves behind.
func isCursorMoves(line []byte) bool {
	line = bytes.TrimSuffix(line, []byte("\r"))
	for len(line) >= 2 && line[0] == '[' && (line[1] == 'K' || line[1] == 'F' || line[1] == 'A') {
		line = line[2:]
	}
	return len(line) == 0
}

func isProgressBar(frame []byte) bool {
	percent := bytes.IndexByte(frame, '%')
	return percent > 0 && isDigit(frame[percent-1]) || bytes.Contains(frame, []byte("/s]"))
}

// isRedrawnBy reports whether next, which follows a carriage return, is the next frame of a progress display.
func isRedrawnBy(frame, next []byte) bool {
	if isProgressBar(frame) {
		return true
	}
	const changing = "0123456789., |/-\\"
	for {
		frame, next = bytes.TrimLeft(frame, changing), bytes.TrimLeft(next, changing)
		if len(frame) == 0 {
			return true
		}
		if len(next) == 0 || frame[0] != next[0] {
			return false
		}
		frame, next = frame[1:], next[1:]
	}
}
