package console

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tachograph/tacho/query"
)

const queryTimeout = time.Minute

type namedQuery struct{ name, sql string }

// readQueries returns the queries of sql/<file>.sql, each under a line "-- query: NAME".
func readQueries(file string) []namedQuery {
	text, err := files.ReadFile("sql/" + file + ".sql")
	if err != nil {
		panic(err) // The file is part of the binary.
	}
	var queries []namedQuery
	for _, part := range strings.Split(string(text), "-- query: ")[1:] {
		name, sql, _ := strings.Cut(part, "\n")
		queries = append(queries, namedQuery{name, strings.TrimSuffix(strings.TrimSpace(sql), ";")})
	}
	return queries
}

func readQuery(file, name string) string {
	queries := readQueries(file)
	return queries[slices.IndexFunc(queries, func(q namedQuery) bool { return q.name == name })].sql
}

// answer is a query that is under way.
type answer struct {
	done   chan struct{}
	result *query.Result
	err    error
}

// ask starts a query, unless err says that it could not be put together.
func (c *console) ask(ctx context.Context, sql string, err error) *answer {
	a := &answer{done: make(chan struct{}), err: err}
	go func() {
		defer close(a.done)
		if a.err != nil {
			return
		}
		select {
		case c.slots <- struct{}{}:
			defer func() { <-c.slots }()
			ctx, cancel := context.WithTimeout(ctx, queryTimeout)
			defer cancel()
			a.result, a.err = c.service.Select(ctx, sql)
		case <-ctx.Done():
			a.err = ctx.Err()
		}
	}()
	return a
}

func noRows() *answer {
	a := &answer{done: make(chan struct{}), result: &query.Result{}}
	close(a.done)
	return a
}

func (a *answer) wait() (*query.Result, error) {
	<-a.done
	return a.result, a.err
}

// firstColumn returns the texts of a list that a page can do without: none if its query failed.
func (a *answer) firstColumn() []string {
	result, err := a.wait()
	if err != nil {
		return nil
	}
	var texts []string
	for _, row := range result.Rows {
		texts = append(texts, asText(row[0]))
	}
	return texts
}
