package query

import (
	"bytes"
	"encoding/json"
	"strings"
)

// splitCells appends the elements of a JSON array that ClickHouse wrote.
func splitCells(cells [][]byte, array []byte) [][]byte {
	start, depth, inString := 0, 0, false
	for i := 0; i < len(array); i++ {
		c := array[i]
		switch {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			if depth++; depth == 1 {
				start = i + 1
			}
		case c == ',' && depth == 1, c == ']' && depth == 1:
			if cell := bytes.TrimSpace(array[start:i]); len(cell) > 0 {
				cells = append(cells, cell)
			}
			start = i + 1
		case c == ']' || c == '}':
			depth--
		}
	}
	return cells
}

// cellText is a string's content, and the JSON of any other value.
func cellText(cell []byte) string {
	if cell[0] != '"' {
		return string(cell)
	}
	text := string(cell[1 : len(cell)-1])
	if strings.IndexByte(text, '\\') >= 0 {
		_ = json.Unmarshal(cell, &text) // if it fails, the escaped text is the best there is
	}
	return text
}

func isNull(cell []byte) bool { return cell[0] == 'n' }

func jsonString(text string) []byte {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSpace(quoted.Bytes())
}

// baseType drops the wrappers that do not change how a value reads.
func baseType(name string) string {
	for _, wrapper := range []string{"LowCardinality(", "Nullable("} {
		if inner, ok := strings.CutPrefix(name, wrapper); ok {
			name = strings.TrimSuffix(inner, ")")
		}
	}
	return name
}

func isNumeric(typeName string) bool {
	base := baseType(typeName)
	for _, prefix := range []string{"Int", "UInt", "Float", "BFloat", "Decimal"} {
		if strings.HasPrefix(base, prefix) {
			return true
		}
	}
	return false
}

func isTime(typeName string) bool { return strings.HasPrefix(baseType(typeName), "DateTime") }
