package usage

import (
	"bytes"
	"math"

	"github.com/zeebo/xxh3"
)

const (
	linePrefix = `{"uuid": "`
	timeKey    = `"log_time": `
	uuidEnd    = len(linePrefix) + 36
	timeDigits = 19

	heartbeatMiddle = `", ` + timeKey
	heartbeatLength = uuidEnd + len(heartbeatMiddle) + timeDigits + len("}")
)

// Shape is a hash of a line without its UUID and time. Lines of one shape
// differ in nothing else, so only the first of them needs parsing.
type Shape xxh3.Uint128

// HeartbeatShape is the shape of a heartbeat with no other keys.
var HeartbeatShape = Shape{}

// Cutter takes apart lines laid out as vLLM writes them. Its zero value is ready.
type Cutter struct {
	// timeAt remembers, by line length, where the time last stood. Checking
	// that is much cheaper than a search.
	timeAt [1024]uint16
	// skipped is how much of each line has always come before the time, which a search can pass over.
	skipped int
}

// Cut splits a line into its UUID, time and shape. It does not check that the
// line is JSON: trust a shape only after Confirms.
func (c *Cutter) Cut(line []byte) (uuid []byte, time int64, shape Shape, ok bool) {
	if len(line) < heartbeatLength || len(line) > math.MaxUint16 || string(line[:len(linePrefix)]) != linePrefix || line[uuidEnd] != '"' {
		return nil, 0, shape, false
	}
	uuid = line[len(linePrefix):uuidEnd]
	at := uuidEnd + len(heartbeatMiddle)
	if len(line) != heartbeatLength || string(line[uuidEnd:at]) != heartbeatMiddle || line[heartbeatLength-1] != '}' {
		if at = c.findTime(line); at < 0 {
			return nil, 0, shape, false
		}
		shape = Shape(xxh3.Hash128Seed(line[at+timeDigits:], xxh3.Hash(line[uuidEnd:at])))
	}
	time, ok = parseDigits(line[at : at+timeDigits])
	return uuid, time, shape, ok && isPlain(uuid)
}

func (c *Cutter) findTime(line []byte) int {
	remembered := &c.timeAt[len(line)%len(c.timeAt)]
	at := int(*remembered)
	if at < uuidEnd || at > len(line) || !bytes.HasSuffix(line[:at], []byte(timeKey)) {
		at = c.searchTime(line) + len(timeKey)
		*remembered = uint16(at)
	}
	if at < uuidEnd+len(timeKey) || at+timeDigits > len(line) {
		return -1
	}
	return at
}

func (c *Cutter) searchTime(line []byte) int {
	if c.skipped > 0 && c.skipped < len(line) {
		if at := bytes.Index(line[c.skipped:], []byte(timeKey)); at >= 0 {
			return c.skipped + at
		}
	}
	c.skipped = bytes.Index(line, []byte(timeKey))
	return c.skipped
}

// Confirms reports whether what Cut took from line is the record's own UUID
// and time, rather than text that looks like them.
func (r *Record) Confirms(line, uuid []byte, time int64) bool {
	return r.Time == time && bytes.Equal(r.UUID, uuid) && bytes.Count(line, []byte(`"log_time"`)) == 1
}

func parseDigits(digits []byte) (int64, bool) {
	var number uint64
	for _, digit := range digits {
		if digit -= '0'; digit > 9 {
			return 0, false
		}
		number = number*10 + uint64(digit)
	}
	return int64(number), digits[0] != '0' && number <= math.MaxInt64
}

var plainBytes = func() (plain [256]bool) {
	for c := ' '; c <= '~'; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

// isPlain reports whether text is printable ASCII that JSON needs no escapes for.
func isPlain(text []byte) bool {
	for _, c := range text {
		if !plainBytes[c] {
			return false
		}
	}
	return true
}
