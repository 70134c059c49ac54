// Package sqlfile reads .sql files that are divided by comment lines of the form "-- KEY: VALUE".
package sqlfile

import (
	"slices"
	"strconv"
	"strings"
)

// Section is a line "-- KEY: VALUE" or "-- KEY", and the text up to the next such line.
type Section struct {
	Key, Value, Text string
}

// Sections cuts text at the lines that have one of the keys. The first section has no key: it is what precedes them.
func Sections(text string, keys ...string) []Section {
	sections, from, to := []Section{{}}, 0, 0
	for line := range strings.Lines(text) {
		to += len(line)
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "-- ")
		if key, value, _ := strings.Cut(comment, ": "); isComment && slices.Contains(keys, key) {
			sections, from = append(sections, Section{Key: key, Value: value}), to
		} else {
			sections[len(sections)-1].Text = text[from:to]
		}
	}
	return sections
}

// Query is the statement under a line "-- query: NAME", without its closing semicolon. Its comment lines are dropped,
// because drivers and datasources look for placeholders and macros in comments too.
type Query struct {
	Name, SQL string
}

// List returns the queries of text in order.
func List(text string) []Query {
	var queries []Query
	for _, section := range Sections(text, "query")[1:] {
		var sql strings.Builder
		for line := range strings.Lines(section.Text) {
			if !strings.HasPrefix(strings.TrimSpace(line), "--") {
				sql.WriteString(line)
			}
		}
		queries = append(queries, Query{section.Value, strings.TrimSuffix(strings.TrimSpace(sql.String()), ";")})
	}
	return queries
}

// Queries returns the SQL of each query of text, by name.
func Queries(text string) map[string]string {
	queries := map[string]string{}
	for _, query := range List(text) {
		queries[query.Name] = query.SQL
	}
	return queries
}

// Fill puts arguments, which are SQL, in place of $1, $2…
func Fill(sql string, arguments ...string) string {
	var pairs []string
	for i, argument := range arguments {
		pairs = append(pairs, "$"+strconv.Itoa(i+1), argument)
	}
	return strings.NewReplacer(pairs...).Replace(sql)
}
