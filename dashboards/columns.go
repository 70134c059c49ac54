package dashboards

import (
	"strings"

	"github.com/tachograph/tacho/internal/sqltoken"
)

// Columns returns the names that the panel's outermost SELECT gives, so that it can be styled before it has run. Each
// must be a plain column or have an alias.
func (p Panel) Columns() []string {
	var columns []string
	depth, selecting, last := 0, false, ""
	for _, next := range sqltoken.Code(p.SQL) {
		token := next.Text
		switch {
		case token == "(" || token == "[":
			depth++
		case token == ")" || token == "]":
			depth--
		case depth > 0:
		case token == "SELECT":
			selecting = true
		case selecting && token == "FROM":
			return append(columns, last)
		case selecting && token == ",":
			columns = append(columns, last)
		}
		last = token
	}
	return append(columns, last)
}

var acronyms = map[string]string{"gpu": "GPU", "gpus": "GPUs", "id": "ID", "kv": "KV", "ttft": "TTFT", "tpot": "TPOT", "vllm": "vLLM"}

// TitleOf makes a heading of a column's name, less any unit that its values show: lifetime_min_s is "Lifetime min".
func TitleOf(column string) string {
	for _, suffix := range []string{"_tokens_per_s", "_s", "_ms", "_bytes", "_gib", "_w", "_c", "_at"} {
		if name, ok := strings.CutSuffix(column, suffix); ok && !strings.HasSuffix(name, "_per") {
			column = name
			break
		}
	}
	words := strings.Split(column, "_")
	for i, word := range words {
		if acronym, ok := acronyms[word]; ok {
			words[i] = acronym
		} else if i == 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, " ")
}
