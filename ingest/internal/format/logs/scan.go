package logs

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isName(c byte) bool   { return isDigit(c) || isLetter(c) || c == '_' || c == '-' || c == '.' }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// cutSpace removes one leading space, and so keeps the indentation of a traceback.
func cutSpace(text []byte) []byte {
	if len(text) > 0 && text[0] == ' ' {
		return text[1:]
	}
	return text
}

// span counts the leading bytes of text for which holds is true.
func span(text []byte, holds func(byte) bool) int {
	n := 0
	for n < len(text) && holds(text[n]) {
		n++
	}
	return n
}

// digits reads the number in the first count bytes of text.
func digits(text []byte, count int) (n int, ok bool) {
	if len(text) < count {
		return 0, false
	}
	for _, c := range text[:count] {
		if !isDigit(c) {
			return 0, false
		}
		n = n*10 + int(c-'0')
	}
	return n, true
}

// clip shortens text to at most limit bytes, between two characters.
func clip(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// leadingNumber reads the decimal that text starts with, after any spaces. 3.4% gives 0.034.
func leadingNumber(text []byte) (value float64, ok bool) {
	const exactDigits = 15
	text = text[span(text, func(c byte) bool { return c == ' ' }):]
	sign := 1.0
	if hasPrefix(text, "-") {
		sign, text = -1, text[1:]
	}
	var mantissa, count, decimals, i int
	point := false
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case isDigit(c) && point && count >= exactDigits:
			continue
		case isDigit(c):
			mantissa, count = mantissa*10+int(c-'0'), count+1
			if point {
				decimals++
			}
			continue
		case c == '.' && !point:
			point = true
			continue
		case c == ',' && !point && span(text[i+1:], isDigit) == 3:
			continue
		}
		break
	}
	if hasPrefix(text[i:], "%") {
		decimals += 2
	}
	return sign * float64(mantissa) / math.Pow10(decimals), count > 0 && count <= exactDigits
}

// parseNumber reads all of text as a number, perhaps with commas between thousands. It gives NaN otherwise.
func parseNumber(text []byte) float64 {
	text = bytes.TrimSpace(text)
	groups := bytes.Split(text, []byte(","))
	for _, group := range groups[1:] {
		if span(group, isDigit) != 3 {
			return math.NaN()
		}
	}
	value, err := strconv.ParseFloat(string(bytes.Join(groups, nil)), 64)
	if err != nil || math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}

// parseSeconds reads 90.5, 1m30.5s or 0:01:30.5. It gives NaN otherwise.
func parseSeconds(text []byte) float64 {
	if duration, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", "")); err == nil {
		return duration.Seconds()
	}
	seconds := 0.0
	for part := range bytes.SplitSeq(text, []byte(":")) {
		seconds = seconds*60 + parseNumber(part)
	}
	return seconds
}

// sameName compares names that may differ in case and punctuation, as my_model and My-Model do.
func sameName(a, b string) bool {
	letters := func(r rune) rune {
		if strings.ContainsRune("-_. ", r) {
			return -1
		}
		return r
	}
	return strings.EqualFold(strings.Map(letters, a), strings.Map(letters, b))
}
