package tail

import "time"

// restAfter is how long an unchanged file keeps its Reader in memory.
const restAfter = time.Minute

// scan learns which files exist and which have changed, for one stat each. It reads nothing.
func (t *Tailer) scan() {
	now := t.now()
	t.scans++
	var arrivals []found
	t.finder.walk(t.cfg.Log, func(at found) {
		f := t.files[at.id]
		switch {
		case f == nil:
			arrivals = append(arrivals, at)
		case f.scan != t.scans || at.path == f.Path:
			t.update(f, at, now)
		}
	})
	if len(arrivals) > 0 {
		t.admit(arrivals, now)
	}
	for _, f := range t.files {
		if f.scan != t.scans && f != t.feeding {
			t.missed(f, now)
		}
		if f.reader != nil && f != t.feeding && f.drained() && now.Sub(f.changedAt) > restAfter {
			f.reader = nil
		}
	}
	t.findLost(now)
	t.expireOrphans(now)
	t.scannedAt, t.scanCost = now, t.now().Sub(now)
}

func (t *Tailer) update(f *file, at found, now time.Time) {
	if f.scan != t.scans && f.Path != at.path {
		t.unsaved = true
	}
	f.Path, f.name, f.scan, f.unlisted, f.Stray = at.path, at.name, t.scans, false, false
	f.observe(at.stat, now)
	// A handle taken early keeps the content readable if the file is deleted.
	if f.handle == nil && f.err == nil && len(t.open) < t.cfg.MaxOpen && (!f.Compressed || !f.drained()) {
		if err := t.openFile(f); err != nil {
			t.fail(f, err)
		}
	}
}

// admit starts following files with unknown ids.
func (t *Tailer) admit(arrivals []found, now time.Time) {
	unseen := map[string]*file{}
	for _, f := range t.files {
		if f.scan != t.scans && f != t.feeding {
			unseen[f.Path] = f
		}
	}
	for _, at := range arrivals {
		if t.files[at.id] != nil {
			continue // a second link to it
		}
		f := unseen[at.path]
		if f != nil && f.ID.Inode == at.id.Inode {
			// A remount changed the device number.
			t.closeFile(f)
			delete(t.files, f.ID)
			f.ID = at.id
			t.files[f.ID] = f
		} else {
			f = t.add(at, now)
		}
		t.update(f, at, now)
	}
}

func (t *Tailer) add(at found, now time.Time) *file {
	f := &file{cursor: cursor{ID: at.id, Path: at.path}, name: at.name, stamp: at.stamp, foundAt: now, changedAt: now}
	if modified := time.Unix(0, at.stamp.Modified); modified.Before(now) {
		f.changedAt = modified
	}
	t.files[f.ID] = f
	return f
}

// missed deals with a file that no pattern leads to: it is followed through
// its handle if it has one, and else looked for.
func (t *Tailer) missed(f *file, now time.Time) {
	if f.handle != nil {
		if st, err := statOpen(f.handle); err == nil {
			if !f.unlisted {
				f.unlisted, f.changedAt = true, now
				t.lost = append(t.lost, f.cursor)
			}
			f.observe(st, now)
			return
		}
	}
	if !f.unlisted || !f.drained() {
		t.lost = append(t.lost, f.cursor)
	}
	t.forget(f, f.cursor)
}
