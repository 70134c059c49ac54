package stream

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is what `zstd --long` uses by default. It bounds the decoder's memory.
const maxZstdWindow = 128 << 20

// Decompress unwraps gzip or zstd, told by the first bytes, and passes anything else through.
func Decompress(r io.Reader) (content io.ReadCloser, compressed bool, err error) {
	buffered := bufio.NewReader(r)
	magic, _ := buffered.Peek(4)
	switch {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, true, fmt.Errorf("damaged gzip data: %w", err)
		}
		return unzipped, true, nil
	case bytes.Equal(magic, []byte{0x28, 0xb5, 0x2f, 0xfd}),
		len(magic) == 4 && magic[0]&0xf0 == 0x50 && bytes.Equal(magic[1:], []byte{0x2a, 0x4d, 0x18}): // a skippable frame, as pzstd begins
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, true, fmt.Errorf("damaged zstd data: %w", err)
		}
		return decoder.IOReadCloser(), true, nil
	}
	return io.NopCloser(buffered), false, nil
}

type encoding uint8

const (
	utf8Text encoding = iota
	utf16LE
	utf16BE
)

var byteOrderMark = []byte("\uFEFF")

// detectEncoding knows UTF-16 by its mark, or by ASCII characters that alternate with NULs.
func detectEncoding(head []byte) (e encoding, known bool) {
	const sample = 8
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}):
		return utf16LE, true
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}):
		return utf16BE, true
	case len(head) < sample:
		return utf8Text, false
	}
	var zeros [2]int
	for i, c := range head[:sample] {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch zeros {
	case [2]int{0, sample / 2}:
		return utf16LE, true
	case [2]int{sample / 2, 0}:
		return utf16BE, true
	}
	return utf8Text, true
}

// decode returns data as UTF-8, less a character that is cut off at the end.
func (e encoding) decode(data []byte) []byte {
	if e == utf8Text {
		return data
	}
	var order binary.ByteOrder = binary.LittleEndian
	if e == utf16BE {
		order = binary.BigEndian
	}
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); r != utf8.RuneError {
				data = data[2:]
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text
}

// rawLength is how many bytes decode took to produce text.
func (e encoding) rawLength(text []byte) int {
	if e == utf8Text {
		return len(text)
	}
	length := 0
	for _, r := range string(text) {
		length += 2 * utf16.RuneLen(r)
	}
	return length
}
