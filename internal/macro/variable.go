package macro

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// All is a variable's first value when "All" is chosen. The values that it stands for may follow.
const All = "$__all"

const (
	conditionalAll = "conditionalAll"
	maxValues      = 1000
)

var (
	referencePattern = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)(?::(\w+))?\})`)
	bareValuePattern = regexp.MustCompile(`^(?:\d+(?:\.\d+)?|[A-Za-z_]\w*)$`)
	stringEscaper    = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\n", `\n`, "\r", `\r`)
)

// Quote returns s as a ClickHouse string literal.
func Quote(s string) string { return "'" + stringEscaper.Replace(s) + "'" }

// reference is $name, ${name} or ${name:format}.
type reference struct {
	name, format string
	values       []string
	all          bool
	length       int
}

// reference reads a reference to a known variable at the start of sql.
func (e *expander) reference(sql string) (reference, bool) {
	match := referencePattern.FindStringSubmatch(sql)
	if match == nil {
		return reference{}, false
	}
	ref := reference{name: match[1] + match[2], format: match[3], length: len(match[0])}
	values, known := e.variables[ref.name]
	if ref.all = len(values) > 0 && values[0] == All; ref.all {
		values = values[1:]
	}
	ref.values = values
	return ref, known
}

func (r reference) unrestricted() bool {
	return r.all || len(r.values) == 0 || slices.Equal(r.values, []string{""})
}

// list gives the values as literals: 'a', 'b'. The formats raw and csv leave out the quotes, where that is safe.
func (r reference) list() (string, error) {
	if len(r.values) == 0 {
		return "NULL", nil
	}
	items := slices.Clone(r.values)
	for i, value := range items {
		switch r.format {
		case "", "singlequote", "sqlstring":
			items[i] = Quote(value)
		case "raw", "csv":
			if !bareValuePattern.MatchString(value) {
				return "", fmt.Errorf("${%s:%s} takes only numbers and plain names, not %q; write $%s to have it quoted", r.name, r.format, value, r.name)
			}
		default:
			return "", fmt.Errorf("${%s:%s}: the formats are singlequote, sqlstring, raw and csv", r.name, r.format)
		}
	}
	return strings.Join(items, ", "), nil
}

// expandInString puts variables into a string literal, escaped, for the common '$host' and '%${text}%'.
func (e *expander) expandInString(literal string) string {
	if len(e.variables) == 0 {
		return literal
	}
	var out strings.Builder
	for literal != "" {
		n := 1
		if literal[0] == '\\' {
			n = min(2, len(literal))
		} else if ref, ok := e.reference(literal); ok {
			out.WriteString(stringEscaper.Replace(strings.Join(ref.values, ",")))
			literal = literal[ref.length:]
			continue
		}
		out.WriteString(literal[:n])
		literal = literal[n:]
	}
	return out.String()
}

// conditionalAll expands $__conditionalAll(condition, $variable) to the condition, or to 1=1 when the variable is
// "All", empty or not defined at all, as in an alert.
func (e *expander) conditionalAll(args []string, depth int) (string, error) {
	if len(args) != 2 || referencePattern.FindString(args[1]) != args[1] || args[1] == "" {
		return "", fmt.Errorf("%s%s: takes (condition, $variable)", prefix, conditionalAll)
	}
	if ref, _ := e.reference(args[1]); ref.unrestricted() {
		return "1=1", nil
	}
	condition, err := e.expand(args[0], depth+1)
	return "(" + condition + ")", err
}

// Values puts variables into plain text, such as a report's filter host=$host. It gives one text for each value of a
// variable, and none when a variable is "All" or empty.
func Values(text string, variables map[string][]string) ([]string, error) {
	e := expander{variables: variables}
	texts := []string{""}
	for text != "" {
		values, n := []string{text[:1]}, 1
		if ref, ok := e.reference(text); ok {
			if ref.unrestricted() {
				return nil, nil
			}
			values, n = ref.values, ref.length
		}
		if len(texts)*len(values) > maxValues {
			return nil, fmt.Errorf("the variables give more than %d values; choose fewer, or All", maxValues)
		}
		longer := make([]string, 0, len(texts)*len(values))
		for _, head := range texts {
			for _, value := range values {
				longer = append(longer, head+value)
			}
		}
		texts, text = longer, text[n:]
	}
	return texts, nil
}
