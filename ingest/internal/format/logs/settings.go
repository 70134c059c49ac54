package logs

import "bytes"

// deepestSetting bounds how far nested settings are flattened into dotted names.
const deepestSetting = 4

// A settingsWriter turns Python's repr of arguments, a=1, b={'c': 2}, into {"a":"1","b.c":"2"}.
// It takes what it can from a line that was cut off or lost its <…>.
type settingsWriter struct {
	json, prefix []byte
	top          [][2][]byte // the outermost names and values
}

// write gives JSON that is valid until the next call.
func (w *settingsWriter) write(text []byte) []byte {
	w.json, w.prefix, w.top = append(w.json[:0], '{'), w.prefix[:0], w.top[:0]
	w.pairs(text, 0)
	w.json = append(bytes.TrimSuffix(w.json, []byte(",")), '}')
	return w.json
}

func (w *settingsWriter) lookUp(name string) []byte {
	for _, pair := range w.top {
		if string(pair[0]) == name {
			return pair[1]
		}
	}
	return nil
}

// pairs writes the pairs at the start of text, up to the bracket that closes them.
func (w *settingsWriter) pairs(text []byte, depth int) {
	for len(text) > 0 {
		end := endOfItem(text)
		if name, value, ok := cutName(text[:end]); ok {
			w.pair(name, value, depth)
		}
		if end == len(text) || text[end] != ',' {
			return
		}
		text = text[end+1:]
	}
}

func (w *settingsWriter) pair(name, value []byte, depth int) {
	if open := span(value, isName); depth < deepestSetting && open < len(value) && (value[open] == '(' || value[open] == '{') {
		if _, _, named := cutName(value[open+1:]); named {
			outer := len(w.prefix)
			w.prefix = append(append(w.prefix, name...), '.')
			w.pairs(value[open+1:], depth+1)
			w.prefix = w.prefix[:outer]
			return
		}
	}
	if n := len(value); n >= 2 && (value[0] == '\'' || value[0] == '"') && value[n-1] == value[0] {
		value = value[1 : n-1]
	}
	if depth == 0 {
		w.top = append(w.top, [2][]byte{name, value})
	}
	w.json = append(append(append(w.json, '"'), w.prefix...), name...)
	w.json = append(w.json, `":"`...)
	for _, c := range clip(value, longestText) {
		if c == '"' || c == '\\' {
			w.json = append(w.json, '\\')
		}
		w.json = append(w.json, max(c, ' '))
	}
	w.json = append(w.json, `",`...)
}

// cutName splits name=value and 'name': value.
func cutName(item []byte) (name, value []byte, ok bool) {
	for len(item) > 0 && item[0] == ' ' {
		item = item[1:]
	}
	quotes, separator := 0, byte('=')
	if len(item) > 0 && (item[0] == '\'' || item[0] == '"') {
		quotes, separator = 1, ':'
	}
	end := quotes + span(item[quotes:], isName)
	if end == quotes || end+quotes >= len(item) || item[end+quotes] != separator {
		return nil, nil, false
	}
	return item[quotes:end], bytes.TrimSpace(item[end+quotes+1:]), true
}

var structural = [256]bool{',': true, '\'': true, '"': true, '(': true, ')': true, '[': true, ']': true, '{': true, '}': true, '<': true, '>': true}

// endOfItem finds the first comma or closing bracket that is outside all brackets and strings.
func endOfItem(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case !structural[c]:
		case c == '\'' || c == '"':
			for i++; i < len(text) && text[i] != c; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '(' || c == '[' || c == '{' || c == '<':
			depth++
		case depth == 0 && c != '>':
			return i
		case depth > 0 && c != ',':
			depth--
		}
	}
	return len(text)
}
