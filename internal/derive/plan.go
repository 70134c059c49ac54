// Package derive keeps the stored tables behind the views equal to what their definitions give from the facts.
//
// A writer marks what it has changed. A refresh takes the marks through the steps of the plan, each of which derives
// the units that they touch and replaces those units' rows. docs/derived.md describes the files of a plan.
package derive

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/sqlfile"
	"github.com/tachograph/tacho/internal/sqltoken"
)

// A Plan is the definitions of all derived tables.
type Plan struct {
	Tables []*Table

	steps     []*step
	fragments map[string]macro.Func
	// due are queries for the units that the clock has changed, and rebuild statements that mark every fact.
	due, rebuild []string
}

// A Table holds derived rows. A later row_version replaces a row, and one with gone set retracts it.
type Table struct {
	Name, Create, ShardKey string

	columns, optional, key []string
	// unit is the condition on the rows of a slice's units, and window that on those of them that a change can reach.
	unit, window string
	// scope tells a step's rows from those of others that share the table.
	scope string
}

// A step replaces rows of a derived table, adds to another table, or only lists units for later steps.
type step struct {
	name, into string
	table      *Table
	// after names the kinds of mark and the steps that can give it work.
	after []string
	// needs are groups of tables. While all of one group are empty, nothing can give it work.
	needs [][]string
	// followers is the length of the longest chain of steps that come after it.
	followers int
	// changed is a query for its units, and rows one for what they now give.
	changed, rows string
	// slice is the weight of units that one statement takes.
	slice uint64
}

const defaultSlice = 100_000

var (
	tableParts  = regexp.MustCompile(`(?s)CREATE TABLE IF NOT EXISTS (\w+) \((.*)\) ENGINE.*ORDER BY \(([^)]*)\)`)
	directives  = []string{"table", "unit", "window", "scope", "shard by", "step", "into", "after", "needs", "slice", "changed", "rows", "fragment", "due", "rebuild"}
	bookkeeping = []string{"gone", "row_version", "changed_at", "INDEX"}
)

// Essence is a file of a plan without its comments and indentation, so that a change of those rebuilds nothing.
func Essence(file string) string {
	var essence strings.Builder
	for _, part := range sqlfile.Sections(file, directives...)[1:] {
		fmt.Fprintln(&essence, strings.TrimSuffix("-- "+part.Key+": "+part.Value, ": "))
		for line := range strings.Lines(withoutComments(part.Text)) {
			if line = strings.TrimSpace(line); line != "" {
				essence.WriteString(line + "\n")
			}
		}
	}
	return essence.String()
}

// WithSteps is the text of a plan with only some of its steps, and nothing for the clock to do.
func WithSteps(text string, names []string) string {
	var kept strings.Builder
	wanted := true
	for _, part := range sqlfile.Sections(text, directives...)[1:] {
		if !slices.Contains([]string{"into", "after", "needs", "slice", "changed", "rows"}, part.Key) {
			wanted = part.Key != "due" && (part.Key != "step" || slices.Contains(names, part.Value))
		}
		if wanted {
			kept.WriteString(strings.TrimSuffix("-- "+part.Key+": "+part.Value, ": ") + "\n" + part.Text)
		}
	}
	return kept.String()
}

// Statements is the SQL of the steps, with the names of the tables that they fill.
func (p *Plan) Statements() (sql string) {
	for _, s := range p.steps {
		sql += s.into + "\n" + s.changed + "\n" + s.rows + "\n"
	}
	return sql
}

// plans holds each plan that was parsed, by the hash of its text.
var plans sync.Map

// Parse reads the Essence of each file of a plan, joined in any order.
func Parse(text string) (*Plan, error) {
	p := &Plan{fragments: map[string]macro.Func{}}
	var (
		t *Table
		s *step
	)
	for _, part := range sqlfile.Sections(text, directives...) {
		switch body := strings.TrimSpace(part.Text); part.Key {
		case "table":
			t = new(Table)
			p.Tables = append(p.Tables, t)
		case "unit":
			t.unit = part.Value
		case "window":
			t.window = part.Value
		case "shard by":
			t.ShardKey = part.Value
		case "scope":
			t.scope = part.Value
		case "step":
			s = &step{name: part.Value, slice: defaultSlice}
			p.steps = append(p.steps, s)
		case "into":
			s.into = part.Value
		case "after":
			s.after = strings.Split(part.Value, ", ")
		case "needs":
			for group := range strings.SplitSeq(part.Value, ", ") {
				s.needs = append(s.needs, strings.Split(group, " or "))
			}
		case "slice":
			s.slice, _ = strconv.ParseUint(part.Value, 10, 64)
		case "changed":
			s.changed = body
		case "rows":
			s.rows = body
		case "fragment":
			p.fragments[part.Value] = p.fragment(body)
		case "due":
			p.due = append(p.due, body)
		case "rebuild":
			p.rebuild = append(p.rebuild, body)
		}
		if t != nil && t.Create == "" {
			t.read(strings.TrimSpace(part.Text))
		}
	}
	if err := p.link(); err != nil {
		return nil, err
	}
	plans.Store(xxh3.HashString(text), p)
	return p, nil
}

// withoutComments also ends a section at its semicolon.
func withoutComments(text string) string {
	var code strings.Builder
	for token := (sqltoken.Token{}); text != ""; text = text[len(token.Text):] {
		if token = sqltoken.First(text); token.Text == ";" {
			break
		} else if token.Kind != sqltoken.Comment {
			code.WriteString(token.Text)
		} else if strings.HasSuffix(token.Text, "\n") {
			code.WriteByte('\n')
		}
	}
	return strings.TrimSpace(code.String())
}

func (t *Table) read(statement string) {
	parts := tableParts.FindStringSubmatch(statement)
	if parts == nil {
		return
	}
	t.Create, t.Name, t.key = statement, parts[1], strings.Split(parts[3], ", ")
	depth, column := 0, ""
	for _, token := range sqltoken.Code(parts[2]) {
		switch text := token.Text; {
		case column == "":
			if column = text; !slices.Contains(bookkeeping, column) {
				t.columns = append(t.columns, column)
			}
		case text == "(":
			depth++
		case text == ")":
			depth--
		case text == "DEFAULT":
			t.optional = append(t.optional, column)
		case text == "," && depth == 0:
			column = ""
		}
	}
}

// link gives each step its table, and checks what it comes after.
func (p *Plan) link() error {
	for _, s := range p.steps {
		if i := slices.IndexFunc(p.Tables, func(t *Table) bool { return t.Name == s.into }); i >= 0 {
			s.table = p.Tables[i]
		}
		for _, name := range s.after {
			if !slices.Contains(kinds, name) && !slices.ContainsFunc(p.steps, func(other *step) bool { return other.name == name }) {
				return fmt.Errorf("the step %q comes after %q, which is no step and no kind of mark", s.name, name)
			}
		}
	}
	for _, s := range p.steps {
		if err := p.follow(s, 1); err != nil {
			return err
		}
	}
	return nil
}

// follow tells the steps before s of a chain of this length behind them.
func (p *Plan) follow(s *step, length int) error {
	if length > len(p.steps) {
		return fmt.Errorf("the step %q comes after itself, or after one that does", s.name)
	}
	for _, before := range p.steps {
		if before.followers < length && slices.Contains(s.after, before.name) {
			before.followers = length
			if err := p.follow(before, length+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// fragment makes a macro of SQL in which $1, $2… stand for the arguments.
func (p *Plan) fragment(body string) macro.Func {
	return func(args []string) (string, error) { return p.Expand(sqlfile.Fill(body, args...)) }
}

// Expand writes out the plan's fragments in sql.
func (p *Plan) Expand(sql string) (string, error) { return macro.Rewrite(sql, p.fragments) }
