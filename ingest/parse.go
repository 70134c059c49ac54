package ingest

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tachograph/tacho/ingest/internal/input/files"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/sink/listing"
	"github.com/tachograph/tacho/ingest/internal/source"
)

// A Fact is something that Parse found in a file.
//
// Deprecated: it is for tacho parse. Import the file and query its views.
type Fact struct {
	Line    int64
	Time    time.Time // zero if unknown
	Rule    string    // the rule's file and line
	Subject string    // the boot or run, such as "vllm 2"
	Kind    string
	Name    string
	Text    string
	Value   float64 // NaN if there is none
}

// Parsed is what a file yields.
//
// Deprecated: it is for tacho parse.
type Parsed struct {
	Facts []Fact
	// Lines counts a log's lines, and Matched those that gave a fact.
	Lines, Matched int64
}

// Parse reads a file as an import would, and stores nothing. Of the options
// it uses FormatsDir and Zone. With everyLine, each cleaned line is listed too, as a fact of kind "line".
//
// Deprecated: it is for tacho parse. Import the file and query its views.
func Parse(path string, file io.ReadSeeker, modified time.Time, options Options, everyLine bool) (Parsed, error) {
	rules, err := Options{FormatsDir: options.FormatsDir, Zone: options.Zone}.logs()
	if err != nil {
		return Parsed{}, err
	}
	ctx, list := context.Background(), &listing.Sink{Logs: &rules, EveryLine: everyLine}
	reader := files.Reader{Pipeline: pipeline.New(&pipeline.Config{Logs: rules, Numbered: true}, list)}
	if err := errors.Join(reader.Read(ctx, source.Piece{Modified: modified}, file), reader.Pipeline.Flush(ctx)); err != nil {
		return Parsed{}, files.Describe(path, err)
	}
	facts, lines, matched, err := list.Result()
	parsed := Parsed{Lines: lines, Matched: matched}
	for _, fact := range facts {
		parsed.Facts = append(parsed.Facts, Fact(fact))
	}
	return parsed, err
}
