package tail

import (
	"cmp"
	"context"
	"time"
)

// apart says with which others a file is flushed, once a flush that held it has failed. First those of its
// kind are tried together, then each by itself, so that a file which cannot be stored holds up no other.
type apart struct {
	kind  string
	since time.Time // set when it is by itself
	path  string
}

// compare puts the files without trouble first, and of those by themselves the one that has waited longest.
func (a apart) compare(b apart) int {
	return cmp.Or(a.since.Compare(b.since), cmp.Compare(a.path, b.path), cmp.Compare(a.kind, b.kind))
}

// flush makes what was fed durable, or else takes it back. It fails only when ctx ends.
func (t *Tailer) flush(ctx context.Context) error {
	if len(t.fed) == 0 {
		return nil
	}
	err := t.unlocked(func() error { return t.consumer.Flush(ctx) })
	if ctx.Err() != nil {
		return ctx.Err()
	}
	defer clear(t.fed)
	if err == nil {
		for f := range t.fed {
			f.apart, f.unstored, f.durable = apart{}, nil, f.progress
		}
		return nil
	}
	// A place that was handed on may lie beyond what is stored.
	clear(t.orphans)
	for f, before := range t.fed {
		for i, lost := range t.lost {
			if lost.ID == f.ID {
				t.lost[i] = before
			}
		}
		switch {
		case len(t.fed) == 1:
			if f.unstored == nil {
				t.cfg.Log.Error("cannot store a file; it waits, and the others go on", "path", f.Path, "error", err)
			}
			f.unstored, f.retryAt = err, t.now().Add(retryAfter)
			fallthrough
		case f.apart != apart{}:
			f.apart = apart{since: t.now(), path: f.Path}
		default:
			f.apart = apart{kind: cmp.Or(f.Kind, "unknown")}
		}
		f.resumeFrom(before)
		f.readTo, f.progress = unread, f.durable
	}
	return nil
}
