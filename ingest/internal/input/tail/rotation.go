package tail

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tachograph/tacho/ingest/internal/source"
)

const (
	// orphanLife is how long a place is kept for content that may turn up in another file.
	orphanLife = 10 * time.Minute
	// copyWait bounds the wait for a rotated copy to stop growing.
	copyWait = 5 * time.Second
)

var digits = regexp.MustCompile(`\d+`)

// orphan is a cursor whose file was truncated, replaced or deleted.
type orphan struct {
	cursor
	since time.Time
}

func (t *Tailer) orphan(c cursor) {
	if c.started() && !c.Whole {
		key := source.Family(c.Path)
		t.orphans[key] = append(t.orphans[key], orphan{c, t.now()})
	}
	t.unsaved = true
}

func (t *Tailer) expireOrphans(now time.Time) {
	for key, orphans := range t.orphans {
		t.orphans[key] = slices.DeleteFunc(orphans, func(o orphan) bool { return now.Sub(o.since) > orphanLife })
		if len(t.orphans[key]) == 0 {
			delete(t.orphans, key)
		}
	}
}

// forget stops following f and keeps its place, c, for a file that goes on with its content.
func (t *Tailer) forget(f *file, c cursor) {
	t.closeFile(f)
	delete(t.files, f.ID)
	t.orphan(c)
}

// startOver deals with a file whose content is not what was read from it.
func (t *Tailer) startOver(f *file) {
	if !f.Compressed {
		t.cfg.Log.Debug("a file was truncated or replaced; reading it from its start", "path", f.Path)
		t.orphan(f.cursor)
		t.lost = append(t.lost, f.cursor)
	}
	f.resumeFrom(cursor{})
	f.progress, f.durable = 0, 0
}

// awaitsOriginal holds a new rotation back until the file it was made from has
// had its turn and given up its place. That saves reading the content again.
func (f *file) awaitsOriginal(now time.Time) bool {
	age := now.Sub(f.foundAt)
	if f.name != f.Path && !f.quiet(now) {
		return age < copyWait
	}
	return age < minScanInterval && source.Family(f.Path) != f.Path
}

// inherit lets a new file go on where an earlier file of its family stopped, if
// it starts with the same content: a copy, an archive, a file replaced by rsync.
// A place goes to one file only, and a listed file never gives its place away, since
// two files that begin alike may go on differently.
func (t *Tailer) inherit(f *file, content io.ReaderAt) {
	continues := func(c *cursor) bool {
		if f.Compressed {
			// Its tail is far to reach. The first read checks that.
			ok, _ := c.Head.holds(content)
			return ok
		}
		ok, _ := c.fits(content)
		return ok
	}
	key := source.Family(f.Path)
	for i, o := range t.orphans[key] {
		if continues(&o.cursor) {
			f.resumeFrom(o.cursor)
			t.orphans[key] = slices.Delete(t.orphans[key], i, i+1)
			return
		}
	}
	for old := range t.open {
		if old.deleted && old.drained() && old.started() && !old.Whole && source.Family(old.Path) == key && continues(&old.cursor) {
			f.resumeFrom(old.cursor)
			old.resumeFrom(cursor{})
			old.Settled = old.stamp
			return
		}
	}
}

// findLost looks beside their old paths for files that were renamed or copied
// to names that no pattern covers, such as app.1.log or app-old.log.
func (t *Tailer) findLost(now time.Time) {
	unmatched := map[string][]found{} // by folder
	for _, c := range t.lost {
		folder := filepath.Dir(c.Path)
		if _, listed := unmatched[folder]; !listed {
			unmatched[folder] = t.unmatchedIn(folder)
		}
		t.findAmong(unmatched[folder], c, now)
	}
	t.lost = nil
}

// unmatchedIn lists the files of a folder that no pattern leads to.
func (t *Tailer) unmatchedIn(folder string) (unmatched []found) {
	entries, _ := os.ReadDir(folder) // a folder that is gone hides nothing
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if st, err := statPath(path); err == nil && st.regular && (t.files[st.id] == nil || t.files[st.id].unlisted) {
			unmatched = append(unmatched, found{path: path, stat: st})
		}
	}
	return unmatched
}

func (t *Tailer) findAmong(unmatched []found, c cursor, now time.Time) {
	stem, _, _ := strings.Cut(filepath.Base(c.Path), ".")
	related := func(at found) bool {
		return strings.HasPrefix(filepath.Base(at.path), stem) && at.stamp.Modified >= c.Modified
	}
	i := slices.IndexFunc(unmatched, func(at found) bool {
		// Still at its path, it was dropped from the patterns on purpose.
		dropped := at.path == c.Path && !c.Stray
		return !dropped && (at.id.Inode == c.ID.Inode || related(at)) && continuesIn(at.path, &c)
	})
	if i < 0 {
		return
	}
	if f := t.adopt(unmatched[i], c.Name, now); f != nil {
		f.resumeFrom(c)
		t.orphans[source.Family(c.Path)] = slices.DeleteFunc(t.orphans[source.Family(c.Path)], func(o orphan) bool { return o.Tail == c.Tail })
	}
	if unmatched[i].path == c.Path {
		return
	}
	// Files numbered like it, and no older, are rotations that were never seen at the path.
	shape := digits.ReplaceAllString(unmatched[i].path, "0")
	for _, at := range unmatched {
		if related(at) && digits.ReplaceAllString(at.path, "0") == shape {
			t.adopt(at, c.Name, now)
		}
	}
}

func continuesIn(path string, c *cursor) bool {
	if !c.started() {
		return false
	}
	handle, err := openForReading(path)
	if err != nil {
		return false
	}
	defer handle.Close()
	ok, _ := c.fits(wholeFile(handle, padding(handle)))
	return ok
}

// adopt follows a file that no pattern leads to until it has rested. It gives nil if it is followed already.
func (t *Tailer) adopt(at found, name string, now time.Time) *file {
	if f := t.files[at.id]; f != nil {
		f.Path, f.Stray = at.path, true
		return nil
	}
	at.name = name
	f := t.add(at, now)
	f.unlisted, f.Stray, f.scan = true, true, t.scans
	if err := t.openFile(f); err != nil {
		t.fail(f, err)
	}
	return f
}
