package stream

import (
	"bytes"
	"errors"

	"github.com/tachograph/tacho/ingest/internal/format/gpu"
	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/ingest/internal/rows"
)

// maxQuickLine is well above any line that vLLM writes. It keeps the search for
// a newline short in a file that has none.
const maxQuickLine = 16 << 10

// recordReader walks the JSON records of one Feed and keeps count of lines.
type recordReader struct {
	framer
	stream  *Stream
	batch   *rows.Batch
	counted int // the newlines before this offset are in the stream's state
}

func (s *Stream) readRecords(batch *rows.Batch, text []byte, end End, limit int) recordReader {
	if s.state.SourceID == 0 {
		s.state.SourceID = firstLineID(text)
	}
	return recordReader{
		framer: framer{text: text, final: end == Final, limit: limit, inArray: s.state.InArray, skipping: s.state.Skipping},
		stream: s, batch: batch,
	}
}

// nextObject rejects what is no object on its way.
func (r *recordReader) nextObject() (frame, bool) {
	for {
		next, ok := r.next()
		if !ok || next.kind == "" {
			return next, ok
		}
		r.reject(next, next.kind, next.reason)
	}
}

func (r *recordReader) reject(record frame, kind, reason string) {
	r.countLines(record.start)
	s := r.stream
	s.reject(r.batch, s.state.Text+int64(record.start), s.state.Lines+1, kind, reason, r.text[record.start:record.end])
}

func (r *recordReader) countLines(upTo int) {
	r.stream.state.Lines += int64(bytes.Count(r.text[r.counted:upTo], newline))
	r.counted = upTo
}

// finish returns how much was consumed.
func (r *recordReader) finish() int {
	r.countLines(r.at)
	r.stream.state.InArray, r.stream.state.Skipping = r.inArray, r.skipping
	return r.at
}

func (s *Stream) feedSamples(batch *rows.Batch, text []byte, end End) int {
	reader := s.readRecords(batch, text, end, MaxLine)
	for {
		object, ok := reader.nextObject()
		if !ok {
			return reader.finish()
		}
		sample, err := gpu.Parse(text[object.start:object.end])
		if err != nil {
			reader.reject(object, "bad_field", err.Error())
			continue
		}
		batch.GPU.Append(s.source.Origin, sample)
		batch.Counts.AddRecords("gpu_sample", 1)
	}
}

// usageWriter adds the usage records of one Feed to a batch.
type usageWriter struct {
	parser usage.Parser
	cutter usage.Cutter

	batch              *rows.Batch
	origin             uint32
	starts, heartbeats int64
}

func (s *Stream) writeUsage(batch *rows.Batch) *usageWriter {
	w, ok := s.config.parsers.Get().(*usageWriter)
	if !ok {
		w = new(usageWriter)
	}
	w.batch, w.origin, w.starts, w.heartbeats = batch, batch.Usage.Origin(s.origin), 0, 0
	if batch.Usage.Shapes == nil {
		batch.Usage.Shapes = map[usage.Shape]rows.Content{}
	}
	return w
}

func (s *Stream) finishUsage(w *usageWriter) {
	w.batch.Counts.AddRecords("start", w.starts)
	w.batch.Counts.AddRecords("heartbeat", w.heartbeats)
	w.batch = nil
	s.config.parsers.Put(w)
}

func (s *Stream) feedUsage(batch *rows.Batch, text []byte, end End) int {
	reader, w := s.readRecords(batch, text, end, MaxLine), s.writeUsage(batch)
	defer s.finishUsage(w)
	for reader.skipFiller() {
		rest := text[reader.at:min(reader.at+maxQuickLine, len(text))]
		if length := bytes.IndexByte(rest, '\n'); length > 0 && w.addKnown(bytes.TrimSuffix(rest[:length], []byte{'\r'})) {
			reader.at += length + 1
			continue
		}
		object, ok := reader.next()
		if !ok {
			break
		}
		if object.kind != "" {
			reader.reject(object, object.kind, object.reason)
		} else if err := w.add(text[object.start:object.end]); errors.Is(err, usage.ErrSyntax) {
			reader.retry(&object)
			reader.reject(object, "invalid_json", err.Error())
		} else if err != nil {
			reader.reject(object, "bad_field", err.Error())
		}
	}
	return reader.finish()
}

// addKnown adds a line without parsing it, if the batch has seen its shape.
func (w *usageWriter) addKnown(line []byte) bool {
	uuid, time, shape, ok := w.cutter.Cut(line)
	if !ok {
		return false
	}
	var content rows.Content
	if shape != usage.HeartbeatShape {
		if content, ok = w.batch.Usage.Shapes[shape]; !ok {
			return false
		}
	}
	w.append(uuid, time, content)
	return true
}

func (w *usageWriter) add(object []byte) error {
	record, err := w.parser.Parse(object)
	if err != nil {
		return err
	}
	content := w.batch.Usage.Content(record)
	if uuid, time, shape, ok := w.cutter.Cut(object); ok && record.Confirms(object, uuid, time) {
		w.batch.Usage.Shapes[shape] = content
	}
	w.append(record.UUID, record.Time, content)
	return nil
}

func (w *usageWriter) append(uuid []byte, time int64, content rows.Content) {
	w.batch.Usage.Append(w.origin, uuid, time, content)
	if content.IsStart() {
		w.starts++
	} else {
		w.heartbeats++
	}
}
