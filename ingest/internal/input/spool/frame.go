package spool

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
)

// A frame is the marker, the record's length, the checksum of both, the record
// and its checksum. The marker lets a reader find the frame after a damaged one.
const (
	marker      = "\xf5TS1"
	headerBytes = len(marker) + 8
	sumBytes    = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func frameSize(parts [][]byte) int {
	size := headerBytes + sumBytes
	for _, part := range parts {
		size += len(part)
	}
	return size
}

func appendFrame(dst []byte, parts [][]byte) []byte {
	start := len(dst)
	dst = append(dst, marker...)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(frameSize(parts)-headerBytes-sumBytes))
	dst = appendSum(dst, start)
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return appendSum(dst, start+headerBytes)
}

func appendSum(dst []byte, from int) []byte {
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[from:], castagnoli))
}

func endsWithSum(data []byte) bool {
	body := len(data) - sumBytes
	return crc32.Checksum(data[:body], castagnoli) == binary.LittleEndian.Uint32(data[body:])
}

// Read returns the segment's records, and how many bytes belong to none. A frame
// cut short by a crash is not counted: it was never acknowledged.
func (s Segment) Read() (records [][]byte, damaged int, err error) {
	data, err := os.ReadFile(s.path)
	records, damaged = splitFrames(data)
	return records, damaged, err
}

// Path is the segment's file.
func (s Segment) Path() string { return s.path }

func splitFrames(data []byte) (records [][]byte, damaged int) {
	for len(data) >= headerBytes {
		if bytes.HasPrefix(data, []byte(marker)) && endsWithSum(data[:headerBytes]) {
			end := int64(binary.LittleEndian.Uint32(data[len(marker):])) + int64(headerBytes+sumBytes)
			if end > int64(len(data)) {
				break
			}
			if endsWithSum(data[headerBytes:end]) {
				records = append(records, data[headerBytes:end-sumBytes])
			} else {
				damaged += int(end)
			}
			data = data[end:]
			continue
		}
		next := bytes.Index(data[1:], []byte(marker)) + 1
		if next == 0 {
			next = len(data)
		}
		damaged, data = damaged+next, data[next:]
	}
	return records, damaged
}
