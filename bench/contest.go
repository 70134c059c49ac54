package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// result is how one daemon answered one question, run after run.
type result struct {
	times timings
	// size is that of the last answer. It shows a question that is quick only because it finds nothing.
	size    int
	failure error
}

var errTooSlow = errors.New("over the limit")

// ask adds a run, unless an earlier one failed.
func (r *result) ask(ctx context.Context, c *client, q question, s span, limit time.Duration) {
	if r.failure != nil {
		return
	}
	request, err := q.request(ctx, c, s)
	if r.failure = err; err != nil {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w of %s", errTooSlow, limit))
	defer cancel()
	began := time.Now()
	answer, err := c.send(ctx, request)
	if err != nil {
		r.failure = cmp.Or(context.Cause(ctx), err)
		return
	}
	r.times, r.size = append(r.times, time.Since(began)), len(answer)
}

func (r result) String() string {
	switch {
	case r.failure == nil:
		return r.times.inMilliseconds()
	case errors.Is(r.failure, errTooSlow) || errors.Is(r.failure, errAbsent):
		return r.failure.Error()
	}
	return fmt.Sprintf("fails: %.110s", strings.Join(strings.Fields(strings.ReplaceAll(r.failure.Error(), "|", " ")), " "))
}

// ratio says how many times as long r took as other.
func (r result) ratio(other result) string {
	if r.failure != nil || other.failure != nil {
		return ""
	}
	return fmt.Sprintf("%.1f×", r.times.against(other.times))
}

// entry is a question with a result for each daemon.
type entry struct {
	question
	results []result
}

func (q question) String() string { return q.name + ", " + q.period.name }

// contest has the daemons take turns at each question, so that a slow minute of the machine falls on all of them.
// A round gives them the same range. A failure of today's binary fails the run.
func (b *bench) contest(ctx context.Context, clients []*client, questions []question) ([]entry, error) {
	entries := make([]entry, len(questions))
	for i, q := range questions {
		entries[i] = entry{q, make([]result, len(clients))}
	}
	for round := range b.runs {
		for _, c := range clients {
			if err := c.catchUp(ctx); err != nil {
				return nil, err
			}
		}
		spans := map[period]span{}
		for _, e := range entries {
			if _, drawn := spans[e.period]; !drawn {
				spans[e.period] = e.period.draw()
			}
			for turn := range clients {
				i := (round + turn) % len(clients)
				e.results[i].ask(ctx, clients[i], e.question, spans[e.period], b.limit)
			}
		}
	}
	for _, e := range entries {
		for i, r := range e.results {
			if r.failure != nil && !clients[i].released {
				b.failures = append(b.failures, fmt.Errorf("%s: %w", e.question, r.failure))
			}
		}
	}
	return entries, ctx.Err()
}

// chosen leaves the questions that -only names.
func (b *bench) chosen(questions []question) ([]question, error) {
	questions = slices.DeleteFunc(questions, func(q question) bool { return !b.only.MatchString(q.String()) })
	if len(questions) == 0 {
		return nil, fmt.Errorf("no question matches -only %s", b.only)
	}
	return questions, nil
}

// besideRelease gives the release's time, and how many times as fast today's binary is.
func (e entry) besideRelease() []any {
	if len(e.results) < 2 {
		return []any{"", ""}
	}
	return []any{e.results[1], e.results[1].ratio(e.results[0])}
}
