// Package usage reads the records of vLLM's usage_stats.json.
package usage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"
	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/redact"
)

const (
	maxUUIDLength = 128
	// leastTime is in 1973. A time in seconds, milliseconds or microseconds falls below it.
	leastTime = 1e17
)

// ErrSyntax marks a record that is not JSON, as opposed to one with a bad field.
var ErrSyntax = errors.New("not valid JSON")

// Value is a known field of a start record. Which member holds depends on the field's Type.
type Value struct {
	Set     bool // false for null and for an absent key
	Text    string
	Integer int64 // also a Flag, as 0 or 1
	Real    float64
}

// Pair is a key that has no column. Values other than strings are JSON text.
type Pair struct{ Key, Value string }

// Record is a start or a heartbeat.
type Record struct {
	UUID   []byte
	Time   int64 // nanoseconds since 1970
	Start  bool
	Values []Value // of a start, in the order of Fields
	Extra  []Pair  // sorted by key
}

// Recognize reports whether a JSON object is a usage record.
func Recognize(object []byte) bool {
	return bytes.Contains(object, []byte(`"uuid"`)) && (bytes.Contains(object, []byte(`"log_time"`)) || bytes.Contains(object, []byte(`"model_architecture"`)))
}

// Parser reads one JSON object at a time. Its zero value is ready.
type Parser struct {
	Masks redact.Patterns

	json    fastjson.Parser
	record  Record
	scratch []byte
}

// Parse reads a record, which is valid until the next call.
func (p *Parser) Parse(object []byte) (*Record, error) {
	parsed, err := p.parseJSON(object)
	if err != nil {
		return nil, err
	}
	r := &p.record
	if r.UUID, err = readUUID(parsed.Get("uuid")); err != nil {
		return nil, err
	}
	if r.Time, err = readTime(parsed.Get("log_time")); err != nil {
		return nil, err
	}
	r.Start = parsed.Get("model_architecture") != nil
	r.Values, r.Extra = append(r.Values[:0], make([]Value, len(Fields))...), r.Extra[:0]
	parsed.Visit(func(key []byte, value *fastjson.Value) {
		if string(key) == "uuid" || string(key) == "log_time" {
			return
		}
		if i, known := fieldIndex[string(key)]; known && r.Start {
			if r.Values[i] = p.readValue(Fields[i], value); r.Values[i].Set || value.Type() == fastjson.TypeNull {
				return
			}
		}
		r.Extra = append(r.Extra, Pair{validText(key), p.maskedText(key, value)})
	})
	slices.SortStableFunc(r.Extra, func(a, b Pair) int { return cmp.Compare(a.Key, b.Key) })
	r.Extra = slices.CompactFunc(r.Extra, func(a, b Pair) bool { return a.Key == b.Key })
	return r, nil
}

var trailingComma = regexp.MustCompile(`,\s*([}\]])`)

// parseJSON accepts JSON as Python writes it, with NaN and Infinity. fastjson's
// parser alone would refuse Infinity and let through numbers such as 1.2.3.
func (p *Parser) parseJSON(object []byte) (*fastjson.Object, error) {
	if err := fastjson.ValidateBytes(object); err != nil {
		if p.scratch = replaceNonFinite(p.scratch[:0], object, "0", "0"); fastjson.ValidateBytes(p.scratch) != nil {
			if fastjson.ValidateBytes(trailingComma.ReplaceAll(p.scratch, []byte("$1"))) == nil {
				return nil, fmt.Errorf("%w: it has a trailing comma, before a closing } or ]", ErrSyntax)
			}
			return nil, syntaxError(err)
		}
		p.scratch = replaceNonFinite(p.scratch[:0], object, "NaN", "inf")
		object = p.scratch
	}
	value, err := p.json.ParseBytes(object)
	if err != nil {
		return nil, syntaxError(err)
	}
	return value.Object()
}

// syntaxError keeps the innermost cause and drops the quoted input, which may hold secrets.
func syntaxError(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "; unparsed tail")
	cause, _, _ = strings.Cut(cause, `: "`)
	if i := strings.LastIndex(cause, ": "); i >= 0 {
		cause = cause[i+2:]
	}
	return fmt.Errorf("%w: %s", ErrSyntax, cause)
}

func replaceNonFinite(dst, object []byte, nan, infinity string) []byte {
	inString := false
	for i := 0; i < len(object); i++ {
		switch c := object[i]; {
		case inString && c == '\\' && i+1 < len(object):
			dst = append(dst, c, object[i+1])
			i++
		case !inString && bytes.HasPrefix(object[i:], []byte("NaN")):
			dst = append(dst, nan...)
			i += len("NaN") - 1
		case !inString && bytes.HasPrefix(object[i:], []byte("Infinity")):
			dst = append(dst, infinity...)
			i += len("Infinity") - 1
		default:
			inString = inString != (c == '"')
			dst = append(dst, c)
		}
	}
	return dst
}

func readUUID(value *fastjson.Value) ([]byte, error) {
	if value == nil {
		return nil, errors.New("uuid is missing")
	}
	uuid, _ := value.StringBytes()
	if len(uuid) == 0 || len(uuid) > maxUUIDLength || !isPlain(uuid) {
		return nil, fmt.Errorf("uuid is %s, expected 1 to %d printable characters", excerpt(value), maxUUIDLength)
	}
	return uuid, nil
}

func readTime(value *fastjson.Value) (int64, error) {
	if value == nil {
		return 0, errors.New("log_time is missing")
	}
	time, err := value.Int64()
	if err != nil {
		// Other tools write it as text, or as a real number. With an exponent it would have lost digits.
		time, err = strconv.ParseInt(strings.TrimSuffix(strings.Trim(value.String(), `"`), ".0"), 10, 64)
	}
	if err != nil || time < leastTime {
		return 0, fmt.Errorf("log_time is %s, expected nanoseconds since 1970", excerpt(value))
	}
	return time, nil
}

// readValue returns an unset Value for anything that the type cannot hold exactly.
func (p *Parser) readValue(field Field, value *fastjson.Value) Value {
	kind, fieldType := value.Type(), field.Type
	switch {
	case kind == fastjson.TypeNull:
	case fieldType == Text:
		return Value{Set: true, Text: p.maskedText([]byte(field.Name), value)}
	case fieldType == Flag && kind == fastjson.TypeTrue:
		return Value{Set: true, Integer: 1}
	case fieldType == Flag && kind == fastjson.TypeFalse:
		return Value{Set: true}
	case fieldType != Flag && kind == fastjson.TypeNumber:
		if integer, err := value.Int64(); err == nil && fieldType == Integer {
			return Value{Set: true, Integer: integer}
		}
		number, err := strconv.ParseFloat(value.String(), 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			break
		}
		if fieldType == Real {
			return Value{Set: true, Real: number}
		}
		if number == math.Trunc(number) && math.Abs(number) <= 1<<53 {
			return Value{Set: true, Integer: int64(number)}
		}
	}
	return Value{}
}

// maskedText hides the secrets in a value, or all of it if its key names one.
func (p *Parser) maskedText(key []byte, value *fastjson.Value) string {
	text, err := value.StringBytes()
	if err != nil {
		text = value.MarshalTo(nil)
	}
	return validText(p.Masks.Value(key, text))
}

func validText(text []byte) string { return strings.ToValidUTF8(string(text), "\uFFFD") }

func excerpt(value *fastjson.Value) string {
	const limit = 40
	text := value.String()
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// ConfigID hashes a start's settings by value, so that key order and spacing
// do not matter. It is never 0, which stands for a heartbeat.
func (r *Record) ConfigID() uint64 {
	content := make([]byte, 0, 2048)
	text := func(s string) { content = append(binary.AppendUvarint(content, uint64(len(s))), s...) }
	for i, value := range r.Values {
		if value.Set {
			text(Fields[i].Name)
			text(value.Text)
			content = binary.LittleEndian.AppendUint64(content, value.bits())
		}
	}
	for _, pair := range r.Extra {
		text(pair.Key)
		text(pair.Value)
	}
	return max(xxh3.Hash(content), 1)
}
