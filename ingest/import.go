package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/ingest/internal/stream"
	"github.com/tachograph/tacho/internal/derive"
)

const stdinPath = "-"

// Summary is what an import read, whether or not it was stored before.
type Summary struct {
	Files    int              `json:"files"` // that gave at least one record or reject
	Bytes    int64            `json:"bytes"` // after decompression
	Records  map[string]int64 `json:"records"`
	Rejected int64            `json:"rejected"`
	// Rejects describes the first few, each as "path:line: reason".
	Rejects []string `json:"rejects,omitempty"`
	// Skipped has an error for each file of no kind that Tacho reads.
	Skipped []error `json:"-"`
	// Failed has one for each path that could not be read to its end.
	Failed []error `json:"-"`
}

type input struct {
	path string
	size int64
}

// Import reads files, folders and globs once; "-" is standard input. A path
// that cannot be read goes in the summary and does not stop the others. The
// error is for a failure to store.
func (in *Ingester) Import(ctx context.Context, paths ...string) (Summary, error) {
	run, setAside := in.newImportRun(ctx), in.writer.Stats().SetAside
	var inputs []input
	for _, path := range paths {
		found, problems := in.expand(path)
		inputs, run.summary.Failed = append(inputs, found...), append(run.summary.Failed, problems...)
	}
	if len(inputs) > 0 {
		// The engine starts while the first batch is parsed. A failure shows when that is written.
		go func() { _ = in.db.Ping(ctx) }()
	}
	for _, file := range inputs {
		run.total += file.size
	}
	for _, file := range inputs {
		err := run.readFile(file.path)
		if run.ctx.Err() != nil {
			break
		}
		if errors.Is(err, stream.ErrUnsupported) {
			run.summary.Skipped = append(run.summary.Skipped, fmt.Errorf("%s: %w", file.path, err))
		} else if err != nil {
			run.summary.Failed = append(run.summary.Failed, describe(file.path, err))
		}
	}
	summary, err := run.finish()
	if refused := in.writer.Stats().SetAside - setAside; refused > 0 {
		summary.Failed = append(summary.Failed, fmt.Errorf("ClickHouse refused %d rows, which are saved in %s", refused, in.writer.AsideDir))
	}
	if err != nil || summary.Records["start"]+summary.Records["heartbeat"] == 0 {
		return summary, err
	}
	if err := derive.Refresh(ctx, in.db); err != nil {
		return summary, fmt.Errorf("the records are stored, but the engine cache could not be refreshed: %w", err)
	}
	return summary, nil
}

// importReader reads one source, compressed or not, and leaves the cache to Maintain.
func (in *Ingester) importReader(ctx context.Context, r io.Reader, source stream.Source) (Summary, error) {
	run := in.newImportRun(ctx)
	readErr := run.read(r, source)
	summary, err := run.finish()
	return summary, cmp.Or(err, readErr)
}

func (run *importRun) readFile(path string) error {
	in := run.ingester
	if path == stdinPath {
		return run.read(cmp.Or[io.Reader](in.options.Stdin, os.Stdin), stream.Source{Origin: in.origin(path)})
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		path = stdinPath // a name such as /dev/fd/63 says nothing about the content
	}
	return run.read(file, stream.Source{Origin: in.origin(path), ModTime: info.ModTime()})
}

// expand takes a path as it is if it exists, and as a glob otherwise.
func (in *Ingester) expand(pattern string) (inputs []input, problems []error) {
	if pattern == stdinPath {
		return []input{{path: stdinPath}}, nil
	}
	matches := []string{pattern}
	if _, err := os.Lstat(pattern); err != nil && strings.ContainsAny(pattern, "*?[{") {
		if matches, err = doublestar.FilepathGlob(pattern, doublestar.WithNoFollow()); err != nil || len(matches) == 0 {
			return nil, []error{describe(pattern, cmp.Or(err, errors.New("no file matches")))}
		}
	}
	seen := map[string]bool{}
	dataDir, _ := filepath.Abs(in.options.DataDir)
	for _, match := range matches {
		root, err := filepath.Abs(match)
		if err != nil {
			return nil, []error{err}
		}
		walkRoot := root
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			walkRoot += string(filepath.Separator) // follows a link to a folder, if it was named
		}
		_ = filepath.WalkDir(walkRoot, func(path string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = os.Stat(path)
			}
			switch {
			case err != nil:
				problems = append(problems, describe(path, err))
			case entry.IsDir() && (entry.Name() == ".git" || in.options.DataDir != "" && path == dataDir):
				return filepath.SkipDir
			case !seen[path] && (info.Mode().IsRegular() || path == root && !info.IsDir()):
				seen[path] = true
				inputs = append(inputs, input{path, info.Size()})
			}
			return nil
		})
	}
	return inputs, problems
}

// describe names the path once, though the system's error may hold it too.
func describe(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (s *Summary) add(batch *rows.Batch) {
	const rejectsShown = 5
	for kind, n := range batch.Counts.Records {
		s.Records[kind] += n
	}
	_, rejected := batch.Counts.Totals()
	s.Rejected += rejected
	for _, reject := range batch.Rejects.List[:min(len(batch.Rejects.List), rejectsShown-len(s.Rejects))] {
		s.Rejects = append(s.Rejects, fmt.Sprintf("%s:%d: %s", rows.PathOf(reject.Origin), reject.LineNumber, reject.Reason))
	}
}
