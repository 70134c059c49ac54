package derive

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// SetRoundUnits makes a little data take many rounds.
func SetRoundUnits(units uint64) { roundUnits = units }

// Weight is that of all the units that the pending marks give a step.
func (r Refresher) Weight(ctx context.Context, name string) (weight uint64, err error) {
	plan, err := r.plan(ctx)
	if err != nil {
		return 0, err
	}
	waiting, err := readPending(ctx, r.DB, plan, 0)
	if err != nil {
		return 0, err
	}
	next := round{Refresher: r, plan: plan, marks: waiting.marks}
	if _, err := next.bind(ctx); err != nil {
		return 0, err
	}
	units, err := next.changedUnits(ctx, plan.steps[slices.IndexFunc(plan.steps, func(s *step) bool { return s.name == name })])
	for _, u := range units {
		weight += u.weight
	}
	return weight, err
}

// Races names each step that reads, itself or through views, a table of a step that may run at the same time.
func (r Refresher) Races(ctx context.Context, views map[string]string) (races []string, err error) {
	plan, err := r.plan(ctx)
	if err != nil {
		return nil, err
	}
	var precedes func(a, b *step) bool
	precedes = func(a, b *step) bool {
		return a == b || slices.ContainsFunc(plan.steps, func(next *step) bool { return slices.Contains(next.after, a.name) && precedes(next, b) })
	}
	tableRead := regexp.MustCompile(`\b(?:FROM|(?:INNER|LEFT|RIGHT|FULL|CROSS) JOIN)\s+(?:\w+\.)?(\w+)`)
	for _, s := range plan.steps {
		sql, err := plan.Expand(s.changed + "\n" + s.rows)
		if err != nil {
			return nil, err
		}
		read := map[string]bool{}
		for texts := []string{sql}; len(texts) > 0; texts = texts[1:] {
			for _, match := range tableRead.FindAllStringSubmatch(texts[0], -1) {
				if isAlias := strings.Contains(texts[0], match[1]+" AS ("); !isAlias && !read[match[1]] {
					read[match[1]], texts = true, append(texts, views[match[1]])
				}
			}
		}
		for _, other := range plan.steps {
			ownRows := other.table != nil && other.table == s.table && s.table.scope != ""
			if read[other.into] && !ownRows && !precedes(other, s) && !precedes(s, other) {
				races = append(races, fmt.Sprintf("%s reads %s while %s may write it", s.name, other.into, other.name))
			}
		}
	}
	return races, nil
}

// Marks returns $__marks of a round that has marks of usage with these ids.
func (r Refresher) Marks(ctx context.Context, ids ...uint64) (func(args []string) (string, error), error) {
	marked := &round{Refresher: r}
	for _, id := range ids {
		marked.marks = append(marked.marks, mark{kind: "usage", id: id})
	}
	_, err := marked.bind(ctx)
	return marked.macros["marks"], err
}
