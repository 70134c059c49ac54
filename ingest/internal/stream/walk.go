package stream

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// A Walker is shown a source's records, with nothing stored.
type Walker interface {
	// Line gets each line of a log, without its newline. It returns false to end the walk.
	Line(number, offset int64, text []byte) bool
	// Object gets each JSON object of a benchmark document.
	Object(number int64, text []byte)
}

// Walk tells the kind of decompressed content and, for a log or a benchmark document, cuts it as Feed would.
func Walk(content io.Reader, walker Walker) (kind string, err error) {
	raw := bufio.NewReader(content)
	head, _ := raw.Peek(16)
	encoding, _ := detectEncoding(head)
	window, err := io.ReadAll(io.LimitReader(raw, MaxWindow))
	if err != nil {
		return "", err
	}
	text, full := encoding.decode(window), len(window) == MaxWindow
	switch kind, err = sniff(text, Final, full); {
	case kind == KindLog:
		rest := &decoder{source: raw, encoding: encoding, undecoded: window[encoding.rawLength(text):]}
		return kind, walkLines(io.MultiReader(bytes.NewReader(text), rest), walker)
	case kind == KindBenchmark && len(text) > MaxDocument:
		return kind, errDocumentTooLong
	case kind == KindBenchmark:
		walkObjects(text, walker)
	}
	return kind, err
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

func walkObjects(text []byte, walker Walker) {
	f := framer{text: text, final: true, limit: MaxDocument}
	number, counted := int64(1), 0
	for object, ok := f.next(); ok; object, ok = f.next() {
		number, counted = number+int64(bytes.Count(text[counted:object.start], newline)), object.start
		walker.Object(number, text[object.start:object.end])
	}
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
