// Package files reads files and pipes once, to their ends.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tachograph/tacho/ingest/internal/input/tail"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/source"
)

// An Input is a file or a pipe.
type Input struct {
	tail.File
	// Piped says that it can be read only once.
	Piped bool
}

// Find lists what the paths lead to, as a daemon would, with each file after its older rotations.
func Find(paths, excludes []string) (inputs []Input, problems []error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == source.Pipe || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			// A name such as /dev/fd/63 says nothing about the content.
			inputs = append(inputs, Input{tail.File{Path: path, Name: source.Pipe}, true})
			continue
		}
		found, trouble, findErr := tail.Find(path, excludes)
		for _, problem := range trouble {
			if !errors.Is(problem.Err, tail.ErrNotRegular) {
				problems = append(problems, Describe(problem.Path, problem.Err))
			}
		}
		if strings.ContainsAny(path, "*?[{") && err != nil {
			err = errors.New("no file matches")
		}
		if err = cmp.Or(findErr, err); err != nil && len(found)+len(trouble) == 0 {
			problems = append(problems, Describe(path, err))
		}
		slices.SortStableFunc(found, func(a, b tail.File) int {
			return cmp.Or(cmp.Compare(source.Family(a.Path), source.Family(b.Path)), cmp.Compare(source.Age(b.Path), source.Age(a.Path)))
		})
		for _, file := range found {
			inputs = append(inputs, Input{File: file})
		}
	}
	// A shell that expands app.log* names the rotations that app.log brings along.
	first := map[string]int{}
	var distinct []Input
	for _, in := range inputs {
		if at, seen := first[in.Path]; seen && !in.Piped {
			distinct[at].Name = min(distinct[at].Name, in.Name)
		} else {
			first[in.Path], distinct = len(distinct), append(distinct, in)
		}
	}
	return distinct, problems
}

// Describe names the path once, though the system's error may hold it too.
func Describe(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// A Reader feeds inputs to a pipeline, and counts them.
type Reader struct {
	Pipeline *pipeline.Pipeline
	Labeller *source.Labeller
	Stdin    io.Reader
	// Progress, if set, is told how many bytes of the inputs have been read in all.
	Progress func(done int64)

	Files int   // of a known kind
	Bytes int64 // of their text
	done  int64
}

// ReadInput feeds one input. Its error is about that input; a failed write is the pipeline's.
func (r *Reader) ReadInput(ctx context.Context, in Input) error {
	piece, content := r.Labeller.Piece(in.Name, in.Path), r.Stdin
	if in.Path != source.Pipe {
		file, err := os.Open(in.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		content = file
	}
	if file, ok := content.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			piece.Modified = info.ModTime()
			return r.Read(ctx, piece, file)
		}
	}
	piping, stop := context.WithCancel(ctx)
	defer stop()
	return r.readText(ctx, piece, counter{newPipe(piping, content), r})
}

// Read feeds content that never stalls, compressed or not.
func (r *Reader) Read(ctx context.Context, piece source.Piece, content io.Reader) error {
	text, _, err := source.Unpack(counter{content, r})
	if err != nil {
		return pipeline.Damaged(err)
	}
	defer text.Close()
	return r.readText(ctx, piece, text)
}

func (r *Reader) readText(ctx context.Context, piece source.Piece, text io.Reader) error {
	read, err := r.Pipeline.Read(ctx, piece, text)
	if read.Kind() != "" {
		r.Files, r.Bytes = r.Files+1, r.Bytes+read.Length()
	} else if err == nil {
		err = fmt.Errorf("%w: it is empty", pipeline.ErrUnsupported)
	}
	return err
}

type counter struct {
	io.Reader
	of *Reader
}

func (c counter) Read(buffer []byte) (int, error) {
	n, err := c.Reader.Read(buffer)
	if c.of.done += int64(n); c.of.Progress != nil {
		c.of.Progress(c.of.done)
	}
	return n, err
}
