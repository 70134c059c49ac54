package usage

import (
	"iter"
	"math"
	"slices"
	"strings"
)

// A Config is what a start record says of its engine. Thousands are kept, so its values hold no pointers for the collector to follow.
type Config struct {
	Extra []Pair

	values []packedValue
	text   string // of all values
}

type packedValue struct {
	set     bool
	textEnd uint32
	number  uint64
}

func (r *Record) config() Config {
	values := make([]packedValue, len(r.Values))
	var text strings.Builder
	for i, value := range r.Values {
		text.WriteString(value.Text)
		values[i] = packedValue{value.Set, uint32(text.Len()), value.bits()}
	}
	return Config{slices.Clone(r.Extra), values, text.String()}
}

func (v Value) bits() uint64 { return uint64(v.Integer) | math.Float64bits(v.Real) }

// Values gives each with its place in Fields.
func (c Config) Values() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		var start uint32
		for i, packed := range c.values {
			value := Value{Set: packed.set, Text: c.text[start:packed.textEnd]}
			if start = packed.textEnd; Fields[i].Type == Real {
				value.Real = math.Float64frombits(packed.number)
			} else {
				value.Integer = int64(packed.number)
			}
			if !yield(i, value) {
				return
			}
		}
	}
}
