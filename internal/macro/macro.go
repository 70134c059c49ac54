// Package macro expands the $__macros and $variables of Grafana-style SQL.
//
// Macros keep the names and meanings that the official ClickHouse datasource gives them. They are left alone inside
// literals, quoted names and comments, and an expansion is never read again, so a user's text always stays text.
package macro

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tachograph/tacho/internal/sqltoken"
)

const (
	prefix = "$__"

	// Some macros repeat their argument, so nesting them doubles the text at each level.
	maxDepth = 8
	maxBytes = 4 << 20
)

// Func turns a macro's arguments, already expanded and trimmed, into SQL.
type Func func(args []string) (string, error)

// Scope is what the macros and variables of one query stand for.
type Scope struct {
	// From and To bound the time range. A zero value leaves that side open.
	From, To time.Time
	// Interval is the width of a time bucket. Zero derives it from the range.
	Interval time.Duration
	// Macros adds to, or replaces, the built-in macros. Names have no "$__".
	Macros map[string]Func
	// Variables holds the values chosen for each variable; see All.
	Variables map[string][]string
}

// Expand replaces every macro and variable in sql.
func Expand(sql string, s Scope) (string, error) {
	macros := s.builtins()
	maps.Copy(macros, s.Macros)
	return (&expander{macros: macros, variables: s.Variables}).expand(sql, 0)
}

// Rewrite expands only the given macros. All others, and all variables, are left for Expand or for Grafana.
func Rewrite(sql string, macros map[string]Func) (string, error) {
	return (&expander{macros: macros, partial: true}).expand(sql, 0)
}

// Portable rewrites Tacho's own macros, so that the official ClickHouse datasource can run sql.
func Portable(sql string) (string, error) {
	return Rewrite(sql, map[string]Func{
		"overlaps":     overlaps(prefix+"fromTime_ms", prefix+"toTime_ms"),
		"versionOrder": versionOrder,
	})
}

type expander struct {
	macros    map[string]Func
	variables map[string][]string
	partial   bool // an unknown macro is kept rather than refused
}

func (e *expander) expand(sql string, depth int) (string, error) {
	if depth > maxDepth {
		return "", fmt.Errorf("macros are nested more than %d deep", maxDepth)
	}
	var out strings.Builder
	for sql != "" {
		text, consumed, err := e.next(sql, depth)
		if err != nil {
			return "", err
		}
		if out.Len()+len(text) > maxBytes {
			return "", fmt.Errorf("the query is over %d MiB with its macros expanded", maxBytes>>20)
		}
		out.WriteString(text)
		sql = sql[consumed:]
	}
	return out.String(), nil
}

// next expands the first token of sql and says how many bytes that took.
func (e *expander) next(sql string, depth int) (text string, consumed int, err error) {
	token := sqltoken.First(sql)
	n := len(token.Text)
	switch {
	case token.Kind == sqltoken.String:
		return e.expandInString(sql[:n]), n, nil
	case token.Text != "$":
		return sql[:n], n, nil
	case strings.HasPrefix(sql, prefix):
		return e.call(sql, depth)
	}
	if ref, ok := e.reference(sql); ok {
		text, err = ref.list()
		return text, ref.length, err
	}
	return sql[:n], n, nil
}

func (e *expander) call(sql string, depth int) (text string, consumed int, err error) {
	nameEnd := 1 + sqltoken.WordLength(sql[1:])
	name := sql[len(prefix):nameEnd]
	if _, known := e.macros[name]; !known && e.partial {
		return sql[:nameEnd], nameEnd, nil
	}
	args, n, err := splitArguments(sql[nameEnd:])
	if err != nil {
		return "", 0, fmt.Errorf("%s%s: %w", prefix, name, err)
	}
	text, err = e.apply(name, args, depth)
	return text, nameEnd + n, err
}

func (e *expander) apply(name string, args []string, depth int) (string, error) {
	if name == conditionalAll {
		return e.conditionalAll(args, depth)
	}
	macro, ok := e.macros[name]
	if !ok {
		known := append(slices.Collect(maps.Keys(e.macros)), conditionalAll)
		slices.Sort(known)
		return "", fmt.Errorf("unknown macro %s%s; the macros are %s%s", prefix, name, prefix, strings.Join(known, ", "+prefix))
	}
	for i, arg := range args {
		var err error
		if args[i], err = e.expand(arg, depth+1); err != nil {
			return "", err
		}
	}
	text, err := macro(args)
	if err != nil {
		return "", fmt.Errorf("%s%s: %w", prefix, name, err)
	}
	return text, nil
}

// splitArguments reads a parenthesised list at the start of sql, if there is one. Comments are dropped, as one at the
// end of an argument would swallow the rest of the expansion.
func splitArguments(sql string) (args []string, consumed int, err error) {
	if !strings.HasPrefix(sql, "(") {
		return nil, 0, nil
	}
	var arg strings.Builder
	for i, depth := 1, 0; i < len(sql); {
		next := sqltoken.First(sql[i:])
		token := next.Text
		i += len(token)
		switch {
		case next.Kind == sqltoken.Comment:
			token = " "
		case depth == 0 && (token == "," || token == ")"):
			args = append(args, strings.TrimSpace(arg.String()))
			arg.Reset()
			if token == "," {
				continue
			}
			if len(args) == 1 && args[0] == "" {
				args = nil
			}
			return args, i, nil
		case token == "(" || token == "[" || token == "{":
			depth++
		case token == ")" || token == "]" || token == "}":
			depth--
		}
		arg.WriteString(token)
	}
	return nil, 0, errors.New("the closing parenthesis is missing")
}
