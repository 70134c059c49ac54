package logs

import (
	"bytes"
	"regexp"
)

// serverTag is a launcher's name for one of its servers, such as worker_2. The words keep a request's or a layer's number out.
var serverTag = regexp.MustCompile(`(?i)^[\w-]*(?:worker|server|replica|instance|engine|node|gpu|prefill|decode|vllm|sglang|task|shard)[a-z]*[_-]\d+$`)

// cutLauncher removes srun's "3: " and a launcher's "[worker_2] ", and gives the one that it found.
// The launcher's own header, as in "[time] [logger] [INFO] [worker_2] ", goes to outer.
func cutLauncher(outer *header, text []byte) (tag, rest []byte) {
	const longestLabel, mostFields, longestField = 5, 4, 80
	padding := span(text, func(c byte) bool { return c == ' ' })
	if end := padding + span(text[padding:], isDigit); end > padding && end <= longestLabel && (hasPrefix(text[end:], ": ") || string(text[end:]) == ":") {
		return text[padding:end], cutSpace(text[end+1:])
	}
	rest = text
	for range mostFields {
		if !hasPrefix(rest, "[") {
			break
		}
		end := bytes.IndexByte(rest[:min(len(rest), longestField)], ']')
		if end < 2 {
			break
		}
		tag, rest = rest[1:end], cutSpace(bytes.TrimPrefix(rest[end+1:], []byte(":")))
		if isLetter(tag[0]) && isDigit(tag[len(tag)-1]) && bytes.ContainsAny(tag, "_-") && serverTag.Match(tag) {
			outer.read(text)
			return tag, rest
		}
	}
	return nil, text
}
