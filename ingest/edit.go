package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tachograph/tacho/ingest/internal/edit"
)

const unfinishedEdit = "cannot look for or finish an interrupted relabel, purge or mask; it will be tried again"

// A Selection is some of what is stored.
type Selection struct {
	// Where has, by host, path or the name of a label, the values of which a row must have one. An empty one means none.
	Where map[string][]string
	// From and To are a range that includes only From. A zero end is open.
	From, To time.Time
}

// Matches is what a Selection finds.
type Matches struct {
	Sources []Sources
	// Counts are by engine, boot, log_file, log_line, gpu, gpu_sample, scrape, scraped_hour, job, benchmark, reject, finding and followed_file.
	// shared_log_file counts the log files that were also read with a host or labels that do not match.
	Counts map[string]int64
}

// Sources counts the files and senders that share a host and labels.
type Sources struct {
	Host   string
	Labels map[string]string
	Count  int64
}

func (s Selection) edit() (*edit.Edit, error) {
	if len(s.Where) == 0 {
		return nil, errors.New("name a host, a path or a label to match")
	}
	for key, values := range s.Where {
		if len(values) == 0 {
			return nil, fmt.Errorf("name a value of %q to match", key)
		}
	}
	return edit.New(s.Where, s.From, s.To), nil
}

// Match says what Relabel or Purge would change. It first waits for those that have begun.
func (in *Ingester) Match(ctx context.Context, selection Selection) (matches Matches, err error) {
	e, err := selection.edit()
	if err != nil {
		return matches, err
	}
	found, counts, err := in.sink.Editor().Survey(ctx, e)
	for _, sources := range found {
		matches.Sources = append(matches.Sources, Sources{sources.Host, sources.Labels, int64(len(sources.Origins))})
	}
	matches.Counts = counts
	return matches, err
}

// Relabel gives what matches other values of its host or labels. An empty value removes one.
// Whatever comes later from the same path, with the same old values, gets them too.
func (in *Ingester) Relabel(ctx context.Context, where map[string][]string, values map[string]string) error {
	e, err := Selection{Where: where}.edit()
	if err != nil {
		return err
	} else if _, ofPath := values[edit.Path]; ofPath || len(values) == 0 {
		return fmt.Errorf("name a host or a label to change; a %s cannot be", edit.Path)
	}
	e.Values = values
	return in.sink.Editor().Apply(ctx, e)
}

// Purge deletes what matches, and returns once it is off the disk. Reading it again with the same values stores nothing.
func (in *Ingester) Purge(ctx context.Context, selection Selection) error {
	e, err := selection.edit()
	if err != nil {
		return err
	}
	e.Purge = true
	return in.sink.Editor().Apply(ctx, e)
}

// Unmasked counts, by the name of their table, the stored texts that Mask would change.
func (in *Ingester) Unmasked(ctx context.Context) (map[string]int64, error) {
	return in.sink.Editor().SurveyMask(ctx, edit.NewMask(in.config.Logs.Rules.Masks))
}

// Mask applies the built-in patterns and those of FormatsDir to all stored text, and returns once the old text is off the disk.
func (in *Ingester) Mask(ctx context.Context) error {
	return in.sink.Editor().Apply(ctx, edit.NewMask(in.config.Logs.Rules.Masks))
}

// finishEdits sees to those whose command was killed. Closing stop cuts it short, and the next start goes on.
func (in *Ingester) finishEdits(ctx context.Context, stop <-chan struct{}) {
	ctx, cancel := until(ctx, stop)
	defer cancel()
	in.repeat(ctx, stop, checkEvery, unfinishedEdit, func() error { return in.sink.Editor().Finish(ctx, false) })
}
