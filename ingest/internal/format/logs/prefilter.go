package logs

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// The prefilter looks at four bytes in every four, and so finds any literal of seven or more.
const (
	gram       = 4
	stride     = 4
	shortest   = gram + stride - 1
	bucketBits = 14
)

// A prefilter finds the rules whose literal text occurs in a message, in one pass for all of them.
type prefilter struct {
	buckets [1 << bucketBits]uint16 // 1 + an index into entries
	entries [][]entry
	short   []entry // literals too short to index; an empty one makes its rule a candidate always
	leading []entry // likewise, of patterns for a whole message, which are cheap to find at its start
}

// A literal is text that a match must hold.
type literal struct {
	text    string
	leading bool
}

type entry struct {
	rule    int
	literal []byte
	at      int // where in literal the indexed bytes are
}

func bucketOf(text []byte) uint32 {
	return binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> (32 - bucketBits)
}

func (f *prefilter) add(rule int, l literal) {
	e := entry{rule: rule, literal: []byte(l.text)}
	if len(l.text) < shortest && l.leading {
		f.leading = append(f.leading, e)
		return
	} else if len(l.text) < shortest {
		f.short = append(f.short, e)
		return
	}
	for e.at = range stride {
		bucket := &f.buckets[bucketOf(e.literal[e.at:])]
		if *bucket == 0 {
			f.entries = append(f.entries, nil)
			*bucket = uint16(len(f.entries))
		}
		f.entries[*bucket-1] = append(f.entries[*bucket-1], e)
	}
}

// appendRules appends the rules that can match message, in their order.
func (f *prefilter) appendRules(rules []int, message []byte) []int {
	for i := 0; i+gram <= len(message); i += stride {
		bucket := f.buckets[bucketOf(message[i:])]
		if bucket == 0 {
			continue
		}
		for j, entries := 0, f.entries[bucket-1]; j < len(entries); j++ {
			e := &entries[j]
			// The last byte rules out most, and costs no call.
			end := i - e.at + len(e.literal)
			if i >= e.at && end <= len(message) && message[end-1] == e.literal[len(e.literal)-1] && bytes.Equal(message[i-e.at:end], e.literal) && !slices.Contains(rules, e.rule) {
				rules = append(rules, e.rule)
			}
		}
	}
	for _, e := range f.short {
		if bytes.Contains(message, e.literal) && !slices.Contains(rules, e.rule) {
			rules = append(rules, e.rule)
		}
	}
	for _, e := range f.leading {
		if bytes.HasPrefix(message, e.literal) && !slices.Contains(rules, e.rule) {
			rules = append(rules, e.rule)
		}
	}
	slices.Sort(rules)
	return rules
}

// requiredLiterals gives texts of which every match of re holds at least one. An empty one says nothing.
func requiredLiterals(re *syntax.Regexp) []literal {
	switch {
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		return []literal{{text: string(re.Rune)}}
	case re.Op == syntax.OpCapture, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		return requiredLiterals(re.Sub[0])
	case re.Op == syntax.OpAlternate:
		var all []literal
		for _, branch := range re.Sub {
			all = append(all, requiredLiterals(branch)...)
		}
		return all
	case re.Op == syntax.OpConcat:
		best := []literal{{}}
		for i, part := range re.Sub {
			var joined []literal
			starts, _ := startsOf(re.Sub[i:])
			for _, text := range starts {
				joined = append(joined, literal{text, i == 1 && re.Sub[0].Op == syntax.OpBeginText && re.Sub[len(re.Sub)-1].Op == syntax.OpEndText})
			}
			for _, literals := range [][]literal{requiredLiterals(part), joined} {
				if shortestOf(literals) > shortestOf(best) || literals[0].leading && shortestOf(literals) == shortestOf(best) {
					best = literals
				}
			}
		}
		return best
	}
	return []literal{{}}
}

// startsOf gives texts with one of which every match of a sequence begins, and whether it is all of the match.
// The parser takes out what alternatives have in common, which leaves their own literals too short.
func startsOf(sequence []*syntax.Regexp) (starts []string, whole bool) {
	const mostStarts = 16
	starts, whole = []string{""}, true
	for i := 0; i < len(sequence) && whole && len(starts) < mostStarts; i++ {
		var endings, longer []string
		switch re := sequence[i]; {
		case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
			endings = []string{string(re.Rune)}
		case re.Op == syntax.OpCapture, re.Op == syntax.OpConcat:
			endings, whole = startsOf(re.Sub)
		case re.Op == syntax.OpAlternate:
			for _, branch := range re.Sub {
				own, all := startsOf([]*syntax.Regexp{branch})
				endings, whole = append(endings, own...), whole && all
			}
		default:
			return starts, false
		}
		for _, start := range starts {
			for _, ending := range endings {
				longer = append(longer, start+ending)
			}
		}
		starts = longer
	}
	return starts, whole && len(starts) < mostStarts
}

func shortestOf(literals []literal) int {
	return len(slices.MinFunc(literals, func(a, b literal) int { return len(a.text) - len(b.text) }).text)
}
