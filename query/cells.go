package query

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
)

// splitter cuts JSON arrays that ClickHouse wrote into their elements, spelled as they were. It reuses its memory,
// so the cells are valid until the next call.
type splitter struct {
	parser fastjson.Parser
	cells  [][]byte
}

func (s *splitter) split(array string) ([][]byte, error) {
	parsed, err := s.parser.Parse(array)
	if err != nil {
		return nil, err
	}
	elements := parsed.GetArray()
	s.cells = slices.Grow(s.cells[:0], len(elements))[:len(elements)]
	for i, element := range elements {
		s.cells[i] = element.MarshalTo(s.cells[i][:0])
	}
	return s.cells, nil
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
