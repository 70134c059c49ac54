package stream

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// A Walker is shown a source's records, with nothing stored.
type Walker interface {
	// Line gets each line of a log, without its newline. It returns false to end the walk.
	Line(number, offset int64, text []byte) bool
	// Object gets each JSON object of any other kind of source, and Damage the reason why a stretch is none.
	Object(kind string, number int64, text []byte)
	Damage(number int64, reason string)
}

// Walk tells the kind of decompressed content and cuts it as Feed would.
func Walk(content io.Reader, walker Walker) (kind string, err error) {
	raw := bufio.NewReader(content)
	head, _ := raw.Peek(16)
	encoding, _ := detectEncoding(head)
	window, err := io.ReadAll(io.LimitReader(raw, MaxWindow))
	if err != nil {
		return "", err
	}
	text, full := encoding.decode(window), len(window) == MaxWindow
	whole := io.MultiReader(bytes.NewReader(text), &decoder{source: raw, encoding: encoding, undecoded: window[encoding.rawLength(text):]})
	switch kind, err = sniff(text, Final, full); {
	case kind == "":
		return kind, err
	case kind == KindLog:
		return kind, walkLines(whole, walker)
	case kind == KindBenchmark && len(text) > MaxDocument:
		return kind, errDocumentTooLong
	}
	return kind, walkObjects(kind, whole, walker)
}

func walkLines(text io.Reader, walker Walker) error {
	lines := bufio.NewReaderSize(text, MaxLine+1)
	for number, offset, tooLong := int64(1), int64(0), false; ; {
		line, err := lines.ReadSlice('\n')
		start := offset
		offset += int64(len(line))
		if errors.Is(err, bufio.ErrBufferFull) {
			tooLong = true
			continue
		}
		if start == 0 {
			line = bytes.TrimPrefix(line, byteOrderMark)
		}
		if len(line) > 0 && !tooLong && !walker.Line(number, start, bytes.TrimSuffix(line, newline)) || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		number, tooLong = number+1, false
	}
}

func walkObjects(kind string, text io.Reader, walker Walker) error {
	f, number := framer{limit: MaxLine}, int64(1)
	if kind == KindBenchmark {
		f.limit = MaxDocument
	}
	for !f.final {
		more, err := io.ReadAll(io.LimitReader(text, MaxLine))
		if err != nil {
			return err
		}
		f.text, f.at, f.final = slices.Concat(f.text[f.at:], more), 0, len(more) < MaxLine
		counted := 0
		for next, ok := f.next(); ok; next, ok = f.next() {
			number, counted = number+int64(bytes.Count(f.text[counted:next.start], newline)), next.start
			if next.kind == "" {
				walker.Object(kind, number, f.text[next.start:next.end])
			} else {
				walker.Damage(number, next.reason)
			}
		}
		number += int64(bytes.Count(f.text[counted:f.at], newline))
	}
	return nil
}

// decoder reads a source as UTF-8.
type decoder struct {
	source             io.Reader
	encoding           encoding
	undecoded, decoded []byte
}

func (d *decoder) Read(into []byte) (int, error) {
	for len(d.decoded) == 0 {
		n, err := d.source.Read(into)
		if n == 0 {
			return 0, err
		}
		raw := append(bytes.Clone(d.undecoded), into[:n]...)
		d.decoded = d.encoding.decode(raw)
		d.undecoded = raw[d.encoding.rawLength(d.decoded):]
	}
	n := copy(into, d.decoded)
	d.decoded = d.decoded[n:]
	return n, nil
}
