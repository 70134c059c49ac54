package query

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	ago       = regexp.MustCompile(`^(?:now-|-)?(\d+(?:\.\d+)?)([smhdw])$`)
	epoch     = regexp.MustCompile(`^\d{9,13}$`)
	timeUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
	layouts   = []string{time.RFC3339Nano, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly, "2006-01"}
)

// ParseTime reads one end of a time range: a month, a date or a date and time
// (in UTC unless it has a zone), a span before now such as 7d or 90m, "now", or
// seconds or milliseconds since 1970. The empty string gives the zero time, an open end.
//
// Deprecated: It is for Tacho's flags and routes. A Request takes a time.Time, from package time.
func ParseTime(text string, now time.Time) (time.Time, error) {
	switch text = strings.TrimSpace(text); {
	case text == "":
		return time.Time{}, nil
	case text == "now":
		return now.UTC(), nil
	case epoch.MatchString(text):
		number, _ := strconv.ParseInt(text, 10, 64)
		if len(text) > 10 {
			return time.UnixMilli(number).UTC(), nil
		}
		return time.Unix(number, 0).UTC(), nil
	}
	if match := ago.FindStringSubmatch(text); match != nil {
		count, _ := strconv.ParseFloat(match[1], 64)
		span := min(count*float64(timeUnits[match[2]]), float64(now.UnixNano()))
		return now.Add(-time.Duration(span)).UTC(), nil
	}
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return parsed.UTC(), nil
		}
	}
	return time.Time{}, invalidf("%q is not a time: write 2026-03-01, 2026-03-01T12:00:00Z, or a span before now such as 7d or 12h", text)
}

// ParseRange reads both ends with ParseTime, and refuses a range that runs backwards.
//
// Deprecated: It is for Tacho's flags and routes. A Request takes a time.Time, from package time.
func ParseRange(fromText, toText string, now time.Time) (from, to time.Time, err error) {
	if from, err = ParseTime(fromText, now); err != nil {
		return from, to, invalidf("from: %w", err)
	}
	if to, err = ParseTime(toText, now); err != nil {
		return from, to, invalidf("to: %w", err)
	}
	if !to.IsZero() && to.Before(from) {
		return from, to, invalidf("the range runs backwards: from is %s and to is %s", from.Format(time.RFC3339), to.Format(time.RFC3339))
	}
	return from, to, nil
}
