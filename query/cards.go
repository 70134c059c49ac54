package query

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const cardWidth = 100

// cardEncoder shows rows of prose, which no table could fit on a screen. Each
// column named in body is a wrapped paragraph, those before the first make a
// headline, and the rest are left to the other formats.
type cardEncoder struct {
	w    *bufio.Writer
	body []string

	columns    []tableColumn
	names      []string
	labelWidth int
	rows       int
}

func (e *cardEncoder) begin(columns []Column) error {
	for _, column := range columns {
		e.columns, e.names = append(e.columns, readableColumn(column)), append(e.names, column.Name)
	}
	for _, name := range e.body {
		if !slices.Contains(e.names, name) {
			return fmt.Errorf("the section has no column %q for its cards", name)
		}
		if len(e.body) > 1 {
			e.labelWidth = max(e.labelWidth, len(name)+2)
		}
	}
	return nil
}

func (e *cardEncoder) row(cells [][]byte) error {
	var headline, lines []string
	if e.rows++; e.rows > 1 {
		lines = append(lines, "")
	}
	for i, cell := range cells[:slices.Index(e.names, e.body[0])] {
		if !isNull(cell) {
			headline = append(headline, e.columns[i].show(cell))
		}
	}
	lines = append(lines, strings.Join(headline, " · "))
	for _, label := range e.body {
		i := slices.Index(e.names, label)
		if isNull(cells[i]) {
			continue
		}
		for _, line := range wrap(e.columns[i].show(cells[i]), cardWidth-2-e.labelWidth) {
			lines = append(lines, fmt.Sprintf("  %-*.*s%s", e.labelWidth, e.labelWidth, label, line))
			label = ""
		}
	}
	_, err := e.w.WriteString(strings.Join(lines, "\n") + "\n")
	return err
}

func (*cardEncoder) end(error) {}

// wrap breaks text between words. A longer word, such as a path, stays whole.
func wrap(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && runewidth.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
