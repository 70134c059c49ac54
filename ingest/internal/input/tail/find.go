package tail

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"github.com/tachograph/tacho/ingest/internal/source"
)

const (
	// A folder changed this recently may change again within one tick of a coarse clock.
	racyListing = 2 * time.Second
	// No listing is trusted for longer, whatever its folder's times say.
	staleListing = time.Minute
)

var (
	// everything matches all below a folder, since a matching folder is followed whole.
	everything = []string{"*"}

	// ErrNotRegular is the problem of a FIFO, a socket or a device.
	ErrNotRegular = errors.New("not a regular file; pipe it to `tacho import -` instead")
)

// found is a regular file that a pattern leads to.
type found struct {
	path string
	name string // path, or the matching path of which it is a rotation
	stat
}

// finder turns patterns into files. A matching file brings its rotations
// along, so none is missed however many happen between two scans.
//
// It walks by itself, rather than with doublestar.Glob, to keep each folder's
// listing until the folder changes.
type finder struct {
	patterns []string
	excludes []string
	listings map[string]*listing

	// The outcome of the last walk.
	problems  map[string]error
	unmatched []string

	// The walk in progress.
	walks   uint64
	matches int
	visit   func(found)
}

type listing struct {
	entries  []entry
	err      error
	stat     stat
	listedAt time.Time
	walk     uint64
}

func (l *listing) hasFile(name string) bool {
	at, found := slices.BinarySearchFunc(l.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	return found && !l.entries[at].folder
}

type entry struct {
	path, name, live string
	folder, link     bool
}

func newFinder(paths, excludes []string) (*finder, error) {
	f := &finder{listings: map[string]*listing{}}
	for _, path := range paths {
		pattern, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if _, err := os.Lstat(pattern); err == nil {
			f.patterns = append(f.patterns, pattern)
			continue
		}
		for _, plain := range expandFolderChoices(pattern) {
			for segment := range strings.SplitSeq(plain, "/") {
				if !doublestar.ValidatePattern(segment) {
					return nil, fmt.Errorf("%q is not a valid glob: each [ and { must close before the next /", path)
				}
			}
			f.patterns = append(f.patterns, plain)
		}
	}
	for _, exclude := range excludes {
		if !doublestar.ValidatePattern(exclude) {
			return nil, fmt.Errorf("exclude %q is not a valid glob: each [ and { must close", exclude)
		}
		if !filepath.IsAbs(exclude) {
			exclude = filepath.Join("/**", exclude)
		}
		f.excludes = append(f.excludes, filepath.Clean(exclude))
	}
	return f, nil
}

var folderChoice = regexp.MustCompile(`\{([^{}]*/[^{}]*)\}`)

// expandFolderChoices makes two patterns of {a/b,c}, because a walk matches one name at a time.
func expandFolderChoices(pattern string) (patterns []string) {
	at := folderChoice.FindStringSubmatchIndex(pattern)
	if at == nil {
		return []string{pattern}
	}
	for choice := range strings.SplitSeq(pattern[at[2]:at[3]], ",") {
		patterns = append(patterns, expandFolderChoices(pattern[:at[0]]+choice+pattern[at[1]:])...)
	}
	return patterns
}

func (f *finder) walk(log *slog.Logger, visit func(found)) {
	known := f.problems
	f.visit, f.problems, f.unmatched = visit, map[string]error{}, nil
	f.walks++
	for _, pattern := range f.patterns {
		f.matches = 0
		f.descend("/", strings.Split(pattern[1:], "/"))
		if f.matches == 0 {
			f.unmatched = append(f.unmatched, pattern)
		}
	}
	for path, err := range f.problems {
		if known[path] == nil {
			log.Warn("cannot follow a path; the others go on", "path", path, "error", err)
		}
	}
	for folder, l := range f.listings {
		if l.walk != f.walks {
			delete(f.listings, folder)
		}
	}
}

func (f *finder) descend(folder string, segments []string) {
	segment, rest := segments[0], segments[1:]
	switch {
	case segment == "**":
		if len(rest) == 0 {
			f.descend(folder, everything)
			return
		}
		f.descend(folder, rest)
		for _, e := range f.list(folder).entries {
			if e.folder && !slices.Equal(rest, everything) { // a last "*" descends by itself
				f.descend(e.path, segments)
			}
		}
	case !strings.ContainsAny(segment, `*?[{\`):
		f.descendByName(folder, segment, rest)
	default:
		l := f.list(folder)
		f.report(folder, l.err)
		for _, e := range l.entries {
			matched := matches(segment, e.name)
			switch {
			case matched && len(rest) > 0:
				if e.folder || e.link {
					f.descend(e.path, rest)
				}
			case matched && e.folder:
				f.descend(e.path, everything)
			case matched && e.live != e.name && matches(segment, e.live) && l.hasFile(e.live):
				f.offer(e.path, filepath.Join(folder, e.live))
			case matched:
				f.offer(e.path, e.path) // a link to a folder is left alone: it may be a cycle
			case len(rest) == 0 && e.live != e.name && matches(segment, e.live):
				f.offerRotation(folder, e)
			}
		}
	}
}

// descendByName needs no listing to go on, so it passes folders that may only be searched.
func (f *finder) descendByName(folder, name string, rest []string) {
	path := filepath.Join(folder, name)
	switch {
	case len(rest) > 0:
		f.descend(path, rest)
	case f.excluded(path):
	case f.offer(path, path):
		f.descend(path, everything)
	default:
		for _, e := range f.list(folder).entries {
			if e.live == name && e.name != name {
				f.offerRotation(folder, e)
			}
		}
	}
}

func matches(segment, name string) bool {
	return segment == "*" || segment == name || doublestar.MatchUnvalidated(segment, name)
}

func (f *finder) offerRotation(folder string, e entry) {
	if live := filepath.Join(folder, e.live); !f.excluded(live) {
		f.offer(e.path, live)
	}
}

func (f *finder) offer(path, name string) (isFolder bool) {
	st, err := statPath(path)
	switch {
	case err != nil:
		if target, notLink := os.Readlink(path); notLink == nil && errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("it is a link to %s, which does not exist", target)
		}
		f.report(path, err)
	case st.regular:
		f.matches++
		f.visit(found{path, name, st})
	case !st.folder:
		f.report(path, ErrNotRegular)
	}
	return err == nil && st.folder
}

func (f *finder) report(path string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR) {
		f.matches++
		f.problems[path] = err
	}
}

func (f *finder) excluded(path string) bool {
	for _, exclude := range f.excludes {
		if exclude == path || doublestar.MatchUnvalidated(exclude, path) {
			return true
		}
	}
	return false
}

func (f *finder) list(folder string) *listing {
	l := f.listings[folder]
	if l != nil && l.walk == f.walks {
		return l
	}
	st, err := statPath(folder)
	if err != nil || !st.folder {
		return &listing{err: err}
	}
	if l == nil || l.stat != st || time.Since(l.listedAt) > staleListing || l.listedAt.Sub(time.Unix(0, st.stamp.Changed)) < racyListing {
		l = f.read(folder)
		l.stat = st
		f.listings[folder] = l
	}
	l.walk = f.walks
	return l
}

func (f *finder) read(folder string) *listing {
	l := &listing{listedAt: time.Now()}
	var entries []os.DirEntry
	entries, l.err = os.ReadDir(folder)
	for _, e := range entries {
		if path := filepath.Join(folder, e.Name()); !f.excluded(path) {
			l.entries = append(l.entries, entry{path, e.Name(), source.Family(e.Name()), e.IsDir(), e.Type()&fs.ModeSymlink != 0})
		}
	}
	return l
}
