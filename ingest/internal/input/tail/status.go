package tail

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"time"
)

// Status describes a followed file, a path that cannot be followed, or a
// pattern that matches nothing yet.
type Status struct {
	Path string
	// Name is the path that the file's content is attributed to.
	Name string
	Kind string
	// Exists is false unless it is a regular file.
	Exists bool
	// Removed says that it is read through its handle. Another file may be at Path.
	Removed bool
	// Size and Read count bytes on disk. Read counts only what is durable.
	Size, Read int64
	ReadAt     time.Time
	Open       bool
	Err        error
}

// Behind is what is still to be stored of a file that can be read.
func (s Status) Behind() int64 {
	if s.Err != nil {
		return 0
	}
	return s.Size - s.Read
}

// Status lists everything followed, by path. It may be called during Run.
func (t *Tailer) Status() []Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := make([]Status, 0, len(t.files))
	for _, f := range t.files {
		all = append(all, Status{
			Path: f.Path, Name: cmp.Or(f.Name, f.name), Kind: f.Kind, Exists: true, Removed: f.unlisted && !f.Stray,
			Size: f.stamp.Size, Read: min(f.durable, f.stamp.Size), ReadAt: f.ReadAt, Open: f.handle != nil, Err: cmp.Or(f.err, f.unstored),
		})
	}
	for path, err := range t.finder.problems {
		all = append(all, Status{Path: path, Name: path, Err: err})
	}
	for _, pattern := range t.finder.unmatched {
		all = append(all, Status{Path: pattern, Name: pattern})
	}
	slices.SortFunc(all, func(a, b Status) int { return cmp.Compare(a.Path, b.Path) })
	return all
}

// A File is a regular file that a pattern leads to.
type File struct {
	Path string
	// Name is the path that its content is attributed to: its own, or that of the file it is a rotation of.
	Name string
	Size int64
}

// Find lists the files that a Tailer would follow for a pattern now, and the paths that it could not.
func Find(pattern string, excludes []string) (files []File, problems []Status, err error) {
	f, err := newFinder([]string{pattern}, excludes)
	if err != nil {
		return nil, nil, err
	}
	f.walk(slog.New(slog.DiscardHandler), func(at found) { files = append(files, File{at.path, at.name, at.stamp.Size}) })
	for _, path := range slices.Sorted(maps.Keys(f.problems)) {
		problems = append(problems, Status{Path: path, Err: f.problems[path]})
	}
	return files, problems, nil
}

// Survey reports what a Tailer would find now, without reading any file.
func Survey(paths, excludes []string) ([]Status, error) {
	t, err := New(Config{Paths: paths, Excludes: excludes, Log: slog.New(slog.DiscardHandler)}, nil)
	if err != nil {
		return nil, err
	}
	t.scan()
	for _, f := range t.files {
		if err := t.openFile(f); err != nil {
			t.fail(f, err)
		}
	}
	t.closeAll()
	return t.Status(), nil
}
