// Package stream turns the bytes of one source into rows. It tells the kind
// from the content, decodes it, cuts it into records and gives a log its identity.
//
// A Stream holds no bytes, only a position and what the bytes before it mean,
// so it can be saved with a checkpoint and go on in another process.
package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/ingest/internal/sink"
)

// Limits on input. A record beyond one is rejected.
const (
	MaxLine     = 8 << 20
	MaxDocument = 64 << 20
	MaxNesting  = 64

	// MaxWindow is the most data that Feed needs at once to make progress.
	MaxWindow = MaxDocument + 1<<20
)

// The kinds of source.
const (
	KindUsage     = "usage"
	KindLog       = "log"
	KindBenchmark = "benchmark"
	KindGPU       = "gpu"
)

// ErrUnsupported marks content of no kind that Tacho reads.
var ErrUnsupported = errors.New("unsupported content")

// End says what follows the data given to Feed.
type End int

const (
	// More means that further bytes may follow at once.
	More End = iota
	// Idle means that the data reaches the end of a file that has gone quiet.
	Idle
	// Final means that nothing more will come.
	Final
)

// Config is what all streams share. It must not be copied after first use.
type Config struct {
	Writer *sink.Writer
	Logs   logs.Options
	// Reparse replaces the stored facts of each log instead of adding to them.
	Reparse bool

	ledger       ledger
	rejectBudget budget
	parsers      sync.Pool
}

// Source describes where the bytes come from.
type Source struct {
	Origin  rows.Origin
	ModTime time.Time // evidence for a log's missing year
	Kind    string    // "" tells it from the content
}

// state is what a checkpoint saves. Its JSON is a stored format.
type state struct {
	Kind     string   `json:"kind,omitempty"`
	Encoding encoding `json:"encoding,omitempty"`
	Raw      int64    `json:"raw"`   // bytes consumed
	Text     int64    `json:"text"`  // the same, counted after decoding to UTF-8
	Lines    int64    `json:"lines"` // newlines consumed
	Skipping bool     `json:"skipping,omitempty"`
	Rejects  int      `json:"rejects,omitempty"`
	SourceID uint64   `json:"source_id,omitempty"`
	InArray  bool     `json:"in_array,omitempty"`
	Log      logState `json:"log,omitzero"`
}

// Stream reads one source. It is not safe for concurrent use.
type Stream struct {
	config  *Config
	source  Source
	origin  string
	state   state
	parser  *logs.Parser
	leads   bool // no other reader was known to be further on in this log
	askedAt time.Time
}

// errRewind asks Feed to report offset 0.
var errRewind = errors.New("read again from the start")

// Open starts a stream, or resumes one from what State returned.
func (c *Config) Open(source Source, saved []byte) (*Stream, error) {
	if source.ModTime.IsZero() {
		source.ModTime = time.Now()
	}
	s := &Stream{config: c, source: source, origin: source.Origin.Key(), state: state{Kind: source.Kind}}
	if len(saved) > 0 {
		if err := json.Unmarshal(saved, &s.state); err != nil {
			return nil, fmt.Errorf("damaged stream state: %w", err)
		}
	}
	return s, nil
}

// Offset is where the data of the next Feed must begin. It can go back to 0.
func (s *Stream) Offset() int64 { return s.state.Raw }

// Kind is "" until enough has been fed to tell.
func (s *Stream) Kind() string { return s.state.Kind }

// State describes the stream at Offset. Save it only once the batches fed so far are written.
func (s *Stream) State() []byte {
	if s.parser != nil {
		s.state.Log.Parser = s.parser.State()
	}
	saved, _ := json.Marshal(s.state) // numbers, strings and the parser's own JSON
	return saved
}

// Feed adds the whole records at the start of data to batch and moves Offset
// past them. If it consumes nothing of data that ends with More, it needs a
// longer window. For a log it may ask ClickHouse, and wait for it.
func (s *Stream) Feed(ctx context.Context, batch *rows.Batch, data []byte, end End) error {
	if len(data) == 0 {
		return nil
	}
	if s.state.Raw == 0 {
		var known bool
		if s.state.Encoding, known = detectEncoding(data); !known && end == More {
			return nil
		}
	}
	text := s.state.Encoding.decode(data)
	used, err := s.feedText(ctx, batch, text, end, len(data) >= MaxWindow)
	if errors.Is(err, errRewind) {
		atStart := s.state.Raw == 0
		s.state = state{Kind: s.state.Kind, Log: s.state.Log.rewound()}
		if atStart {
			return s.Feed(ctx, batch, data, end) // the caller would not see a rewind from 0 to 0
		}
		return nil
	}
	s.state.Text += int64(used)
	s.state.Raw += int64(s.state.Encoding.rawLength(text[:used]))
	return err
}

// feedText returns how much of text it consumed. With full set, a longer window cannot be had.
func (s *Stream) feedText(ctx context.Context, batch *rows.Batch, text []byte, end End, full bool) (int, error) {
	if s.state.Kind == "" {
		kind, err := sniff(text, end, full)
		if kind == "" {
			return leadingNULs(text), err
		}
		s.state.Kind = kind
	}
	switch s.state.Kind {
	case KindLog:
		return s.feedLog(ctx, batch, text, end)
	case KindBenchmark:
		return s.feedDocument(ctx, batch, text, end, full)
	case KindGPU:
		return s.feedSamples(batch, text, end), nil
	default:
		return s.feedUsage(batch, text, end), nil
	}
}

// leadingNULs measures the hole that a writer leaves when its file is truncated under it.
func leadingNULs(text []byte) int {
	n := 0
	for n < len(text) && text[n] == 0 {
		n++
	}
	return n
}
