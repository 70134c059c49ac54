package stream

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/rows"
)

// logState is the part of a checkpoint that only logs have.
type logState struct {
	ID       uint64          `json:"id,omitempty"`
	ForkLine int64           `json:"fork_line,omitempty"` // the lines before it are also another source's
	Chain    uint64          `json:"chain,omitempty"`     // running hash of the lines consumed
	Sighted  bool            `json:"sighted,omitempty"`   // this origin is recorded under ID
	TailEnd  int64           `json:"tail_end,omitempty"`  // end of the unfinished line last stored
	Counted  int64           `json:"counted,omitempty"`   // lines counted, which a rewind does not count again
	Parser   json.RawMessage `json:"parser,omitempty"`
}

func (l logState) rewound() logState {
	return logState{ID: l.ID, ForkLine: l.ForkLine, Sighted: l.Sighted, Counted: l.Counted}
}

// line is a line of a window, without its newline and leading NULs.
type line struct {
	start, end int
	chain      uint64
	tooLong    bool
}

// window is the lines of one Feed.
type window struct {
	text      []byte
	firstLine int64
	lines     []line
	tail      line // a last line with no newline; empty if there is none, or more is coming
	used      int
	skipping  bool
	final     bool
}

// content is the text of the window's line number n, or of the tail if that is where it stands.
func (w *window) content(n int64) (text []byte, finished bool) {
	l, finished := w.tail, n < w.endLine()
	if finished {
		l = w.lines[n-w.firstLine]
	}
	return w.text[l.start:l.end], finished
}

func (w *window) endLine() int64 { return w.firstLine + int64(len(w.lines)) }

func (s *Stream) cutLines(text []byte, end End) *window {
	w := &window{text: text, firstLine: s.state.Lines, final: end == Final, lines: make([]line, 0, bytes.Count(text, newline))}
	if s.state.Skipping {
		i := bytes.IndexByte(text, '\n')
		if i < 0 {
			w.used, w.skipping = len(text), true
			return w
		}
		w.used = i + 1
	}
	chain := s.state.Log.Chain
	for w.used < len(text) {
		w.used += leadingNULs(text[w.used:])
		length := bytes.IndexByte(text[w.used:], '\n')
		next := w.used + length + 1
		if length < 0 {
			length, next = len(text)-w.used, len(text)
		}
		l := line{start: w.used, end: w.used + min(length, MaxLine), tooLong: length > MaxLine}
		l.chain = xxh3.HashSeed(text[l.start:l.end], chain^uint64(s.state.Text+int64(l.start)))
		if finished := w.used+length < len(text); !finished && !l.tooLong {
			if end != More {
				w.tail = l
			}
			break
		} else if !finished {
			w.skipping = true
		}
		w.lines, w.used, chain = append(w.lines, l), next, l.chain
	}
	return w
}

func (s *Stream) feedLog(ctx context.Context, batch *rows.Batch, text []byte, end End) (int, error) {
	w := s.cutLines(text, end)
	tailEnd := s.state.Text + int64(w.tail.end)
	if w.tail.end == w.tail.start || len(w.lines) == 0 && tailEnd == s.state.Log.TailEnd {
		w.tail = line{}
	}
	if len(w.lines) == 0 && w.tail.end == 0 {
		s.state.Skipping = w.skipping
		return w.used, nil
	}
	if err := s.identify(ctx, batch, w); err != nil {
		return 0, err
	}
	if err := s.prepareParser(ctx, w); err != nil {
		return 0, err
	}
	s.state.SourceID = s.state.Log.ID

	batch.Logs.SetSource(s.state.Log.ID, 0)
	for i, l := range w.lines {
		if s.addLine(batch, s.parser, w, w.firstLine+int64(i), l) {
			s.parser.Rewind()
			return 0, errRewind
		}
	}
	length, lines := s.state.Text+int64(w.used), w.endLine()
	if w.tail.end != 0 {
		// A copy of the parser reads it, because the line is read again when it is whole.
		batch.Logs.SetSource(s.state.Log.ID, tailEnd)
		if parser := s.parser.Clone(); s.addLine(batch, parser, w, w.endLine(), w.tail) {
			s.parser = parser
			s.parser.Rewind()
			return 0, errRewind
		}
		length, lines = tailEnd, lines+1
	}
	batch.Counts.AddRecords("log_line", max(lines-s.state.Log.Counted, 0))
	s.state.Log.Counted = max(lines, s.state.Log.Counted)
	batch.Sources.Sightings = append(batch.Sources.Sightings, rows.Sighting{
		SourceID: s.state.Log.ID, Origin: s.origin, Kind: KindLog, Length: length, Lines: w.endLine(), SeenAt: time.Now(),
	})

	s.state.Log.Sighted, s.state.Lines, s.state.Skipping = true, w.endLine(), w.skipping
	if w.tail.end != 0 {
		s.state.Log.TailEnd = tailEnd
	}
	if len(w.lines) > 0 {
		s.state.Log.Chain = w.lines[len(w.lines)-1].chain
	}
	return w.used, nil
}

// addLine reports whether the parser wants to read the log again.
func (s *Stream) addLine(batch *rows.Batch, parser *logs.Parser, w *window, number int64, l line) (rewind bool) {
	offset, text := s.state.Text+int64(l.start), w.text[l.start:l.end]
	if l.tooLong {
		s.reject(batch, offset, number+1, "too_long", fmt.Sprintf("longer than the limit of %d MiB", MaxLine>>20), text)
		return false
	}
	if offset == 0 {
		text = bytes.TrimPrefix(text, byteOrderMark)
	}
	if bytes.HasPrefix(text, recordStart) {
		// A usage file that began with stray text was taken for a log. Its records still count.
		usage := s.writeUsage(batch)
		_ = usage.add(text)
		s.finishUsage(usage)
	}
	id := l.chain
	if number < s.state.Log.ForkLine {
		id = mix(s.state.Log.ID, uint64(offset))
	}
	return parser.Line(&batch.Logs, offset, id, text)
}

// prepareParser also clears the window's stored facts if they are to be replaced.
func (s *Stream) prepareParser(ctx context.Context, w *window) (err error) {
	if s.parser == nil {
		if s.parser, err = logs.NewParser(&s.config.Logs, s.source.ModTime, s.state.Log.Parser); err != nil {
			return err
		}
	}
	if !s.config.Reparse {
		return nil
	}
	for _, table := range rows.LogTables {
		where := fmt.Sprintf("source_id = %d AND offset >= %d AND offset < %d", s.state.Log.ID, s.state.Text, s.state.Text+int64(max(w.used, w.tail.end)))
		err := s.config.Writer.Retry(ctx, func(ctx context.Context) error { return s.config.Writer.DB.Delete(ctx, table, where) })
		if err != nil {
			return fmt.Errorf("clear the stored facts: %w", err)
		}
	}
	return nil
}

func mix(a, b uint64) uint64 {
	var buffer [8]byte
	binary.LittleEndian.PutUint64(buffer[:], b)
	return xxh3.HashSeed(buffer[:], a)
}
