package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/tachograph/tacho/ingest/internal/redact"
)

const (
	// rewindLimit is how far into a log a pipeline's format can be recognised and still apply from the start.
	rewindLimit = 1 << 20
	// maxWriters bounds the writers of one log that are followed at once.
	maxWriters = 64
	// maxJoined bounds a line that is put together from a container runtime's pieces.
	maxJoined = 1 << 20
)

// Options are shared by the parsers of all logs.
type Options struct {
	Rules *Rules
	// Zone is the zone of times that state none; nil is UTC.
	Zone *time.Location
	// MatchedOnly keeps only the records that matched a rule, and those around a failure.
	MatchedOnly bool
}

// A Parser reads one log, line by line. It is not safe for concurrent use.
type Parser struct {
	options *Options
	state   state
	clock   clock

	// The rest is scratch space for the current line.
	json           fastjson.Parser
	visible, clean []byte
	line           line
	record         Record
	fact           Fact
	matcher        matcher
	sink           Sink
}

// state is all that a Parser remembers between lines. It holds no text that is not yet redacted.
type state struct {
	Clock   clockState
	Pass    uint8     `json:",omitempty"`
	Formats []string  `json:",omitempty"` // the pipelines recognised
	Writers []*writer `json:",omitempty"` // the most recent first
	Context context   `json:",omitzero"`
}

// A writer is one container, unit or Ray actor in a log; most logs have one, with no name.
type writer struct {
	Name     string   `json:",omitempty"`
	Boot     *boot    `json:",omitempty"`
	Runs     []*run   `json:",omitempty"` // one of each kind, the most recent first
	Partials [2]piece `json:",omitzero"`  // of standard output and standard error
}

// A piece is the start of a line that a container runtime cut.
type piece struct {
	Offset int64
	Text   []byte
}

// line is what the records of one line share.
type line struct {
	wrapper
	writer       *writer
	id           uint64
	offset, next int64 // of the line, and the least that its next record can have
	raw, clean   int   // lengths
	facts        uint16
	unfinished   bool
	rewind       bool
}

// NewParser starts on a log, or goes on from a State. fileTime dates the lines that state no year.
func NewParser(options *Options, fileTime time.Time, saved []byte) (*Parser, error) {
	p := &Parser{options: options, clock: clock{zone: options.Zone, fileTime: fileTime, opened: time.Now()}}
	if options.Zone == nil {
		p.clock.zone = time.UTC
	}
	// Archives and images often zero their files' times.
	if fileTime.Year() < 2000 {
		p.clock.fileTime = p.clock.opened
	}
	if len(saved) > 0 {
		if err := json.Unmarshal(saved, &p.state); err != nil {
			return nil, fmt.Errorf("the saved position in this log is damaged: %w", err)
		}
		p.clock.clockState = p.state.Clock
	}
	return p, nil
}

// State gives what NewParser needs to go on after the last line.
func (p *Parser) State() []byte {
	p.state.Clock = p.clock.clockState
	saved, _ := json.Marshal(&p.state) // state holds only finite numbers, text and lists
	return saved
}

// Clone gives a parser that can try a line without changing p.
func (p *Parser) Clone() *Parser {
	clone := &Parser{options: p.options, clock: p.clock}
	_ = json.Unmarshal(p.State(), &clone.state) // just written
	return clone
}

// Rewind prepares to read the log again from its start, keeping its year and its formats.
func (p *Parser) Rewind() {
	p.state = state{Formats: p.state.Formats, Pass: p.state.Pass + 1}
	p.clock.rewind()
}

// Line reads the line at offset, given without its newline. Boots and runs that begin on it take their
// ids from lineID. It returns true if the line showed that earlier ones were misread, which happens
// at most once for the year and once for each format. The caller should then Rewind and start again.
func (p *Parser) Line(sink Sink, offset int64, lineID uint64, raw []byte) (rewind bool) {
	p.sink = sink
	l := &p.line
	*l = line{id: lineID, offset: offset, raw: len(raw)}
	text := raw
	if hasPrefix(raw, "{") {
		text = l.unwrapJSON(&p.json, raw)
	}
	if p.visible = appendVisible(p.visible[:0], text); !utf8.Valid(p.visible) {
		p.visible = bytes.ToValidUTF8(p.visible, []byte("\uFFFD"))
	}
	text = l.unwrap(p.visible)
	l.writer = p.state.writer(l.wrapper.writer)
	if !p.join(text) {
		return false
	}
	l.next, l.clean = l.offset, len(p.clean)
	if actor := actorOf(p.clean); actor != nil && l.wrapper.writer == nil {
		l.writer = p.state.writer(actor)
	}
	p.frames(bytes.TrimRight(p.clean, " \r"))

	rewind = l.rewind || p.clock.refuted
	p.clock.refuted = false
	return rewind
}

// join redacts text into p.clean, after the earlier pieces of its line. It reports whether there
// is something to store: the whole line, or its first piece, which the whole line will replace.
func (p *Parser) join(text []byte) bool {
	l := &p.line
	pending := &l.writer.Partials[0]
	if l.stderr {
		pending = &l.writer.Partials[1]
	}
	continued := pending.Text != nil
	if continued {
		text, l.offset = append(pending.Text, text...), pending.Offset
		*pending = piece{}
	}
	p.clean = redact.Append(p.clean[:0], text)
	if l.partial && len(p.clean) < maxJoined {
		*pending, l.unfinished = piece{l.offset, bytes.Clone(p.clean)}, true
		return !continued && !p.options.MatchedOnly
	}
	return true
}

func (s *state) writer(name []byte) *writer {
	name = clip(name, longestName)
	at := slices.IndexFunc(s.Writers, func(w *writer) bool { return w.Name == string(name) })
	if at < 0 {
		s.Writers = append(s.Writers[:min(len(s.Writers), maxWriters-1)], &writer{Name: string(name)})
		at = len(s.Writers) - 1
	}
	return moveToFront(s.Writers, at)
}

func moveToFront[T any](list []T, at int) T {
	item := list[at]
	if at > 0 {
		copy(list[1:], list[:at])
		list[0] = item
	}
	return item
}
