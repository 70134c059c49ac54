package source

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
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

// Unpack gives the content of r as UTF-8, and reports whether that differs from its bytes.
func Unpack(r io.Reader) (text io.ReadCloser, packed bool, err error) {
	content, compressed, err := Decompress(r)
	if err != nil {
		return nil, true, err
	}
	buffered := bufio.NewReader(content)
	head, _ := buffered.Peek(8)
	var reader io.Reader = buffered
	order, wide := utf16Order(head)
	if wide {
		reader = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Reader(buffered)
	}
	return struct {
		io.Reader
		io.Closer
	}{reader, content}, compressed || wide, nil
}

// utf16Order knows UTF-16 by its mark, or by four ASCII characters that alternate with NULs.
func utf16Order(head []byte) (order unicode.Endianness, wide bool) {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	if bytes.HasPrefix(head, []byte{0xfe, 0xff}) || zeros == [2]int{4, 0} {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, bytes.HasPrefix(head, []byte{0xff, 0xfe}) || zeros == [2]int{0, 4}
}
