package logs

import (
	"bytes"
	"regexp"
	"slices"
)

const (
	// flattenedLength is the length from which a line is suspected of being many.
	flattenedLength = 400
	// longestPrefix bounds the job name or rank that an unknown launcher puts before a header.
	longestPrefix = 120

	levelPattern   = `(?:DEBUG|INFO|WARNING|ERROR|CRITICAL)`
	clockPattern   = `\d\d:\d\d:\d\d`
	wrapperPattern = `(?:\d{4}-\d\d-\d\dT` + clockPattern + `(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d) (?:std(?:out|err) F )?|` +
		`[A-Z][a-z][a-z] [ \d]\d ` + clockPattern + ` [\w.-]+ [\w.@-]+\[\d+\]: )`
	processPattern = `(?:\(\w[\w =]{0,60} pid=\d+(?:, ip=[\w.:]+)?\) ?|\[rank\d+\]: ?)`
	enginePattern  = `(?:` + levelPattern + ` \d\d-\d\d ` + clockPattern + `|` + levelPattern + `: {2,}|` +
		`\[\d{4}-\d\d-\d\d ` + clockPattern + `[^\]]{0,40}\](?: ` + levelPattern + `: +)?|\[?[IWEF]\d{3,4} ` + clockPattern + `)`
	pythonPattern = `\d{4}-\d\d-\d\d ` + clockPattern + `(?:[,.]\d+)?[ |\[-]+` + levelPattern
	headerPattern = `(?:(` + enginePattern + `)|` + pythonPattern + `)`
)

// recordStart matches a whole chain of wrapper, processes and header. Its groups are set by an engine's header.
var recordStart = regexp.MustCompile(
	wrapperPattern + processPattern + `*` + headerPattern + `?|` + processPattern + `+` + headerPattern + `?|` + headerPattern)

// mayHoldRecords keeps nearly all lines away from recordStart, by looking for a clock or "INFO:  ".
func mayHoldRecords(message []byte) bool {
	for at := 2; at < len(message); at++ {
		next := bytes.IndexByte(message[at:], ':')
		if next < 0 {
			break
		}
		at += next
		if isClock(message[at-2:]) || hasPrefix(message[at:], ":  ") && message[at-1]-'A' < 26 {
			return true
		}
	}
	return false
}

// recordStarts finds where further records start inside a message. If the only one has a mere
// prefix before it, such as a job's name, then it is the line's own header and prefixed is true.
func recordStarts(message []byte, hasHeader bool) (starts []int, prefixed bool) {
	if !mayHoldRecords(message) {
		return nil, false
	}
	engines := 0
	for _, match := range recordStart.FindAllSubmatchIndex(message, -1) {
		starts = append(starts, match[0])
		if slices.Max(match[2:]) >= 0 {
			engines++
		}
	}
	if len(starts) == 1 && !hasHeader && starts[0] <= longestPrefix && bytes.IndexByte(message[:starts[0]], '%') < 0 {
		return starts, true
	}
	// A message can quote a date or two; it does not quote an engine's header.
	if engines > 0 || len(starts) >= 3 && len(message) >= flattenedLength {
		return starts, false
	}
	return nil, false
}

// appendStarts adds the record starts of a pipeline's format: its matches that follow a space.
// Of a pattern with a group, the group's start counts.
func (f *format) appendStarts(starts []int, message []byte) []int {
	for _, pattern := range f.split {
		for _, match := range pattern.FindAllSubmatchIndex(message, -1) {
			start := match[0]
			if len(match) > 2 {
				start = match[2]
			}
			if start > 0 && message[start-1] == ' ' {
				starts = append(starts, start)
			}
		}
	}
	return starts
}
