package macro

import "strings"

type tokenKind int

const (
	otherToken   tokenKind = iota // a word, a quoted name, a heredoc or one byte of anything else
	stringToken                   // '…'
	commentToken                  // -- …, // …, # … or /* … */
	dollarToken                   // a "$" that may open a macro or a variable
)

// nextToken measures the first token of sql as ClickHouse's lexer would. An unterminated one runs to the end, and
// ClickHouse then reports it.
func nextToken(sql string) (kind tokenKind, length int) {
	switch {
	case sql[0] == '\'':
		return stringToken, quotedLength(sql)
	case sql[0] == '"' || sql[0] == '`':
		return otherToken, quotedLength(sql)
	case strings.HasPrefix(sql, "‘"):
		return otherToken, lengthThrough(sql, "’")
	case strings.HasPrefix(sql, "“"):
		return otherToken, lengthThrough(sql, "”")
	case strings.HasPrefix(sql, "--"), strings.HasPrefix(sql, "//"), strings.HasPrefix(sql, "# "), strings.HasPrefix(sql, "#!"):
		return commentToken, lengthThrough(sql, "\n")
	case strings.HasPrefix(sql, "/*"):
		return commentToken, blockCommentLength(sql)
	case sql[0] == '$':
		if n := heredocLength(sql); n > 0 {
			return otherToken, n
		}
		return dollarToken, 1
	}
	return otherToken, max(1, wordLength(sql))
}

func quotedLength(sql string) int {
	quote := sql[0]
	for i := 1; i < len(sql); i++ {
		switch {
		case sql[i] == '\\', sql[i] == quote && i+1 < len(sql) && sql[i+1] == quote:
			i++
		case sql[i] == quote:
			return i + 1
		}
	}
	return len(sql)
}

func lengthThrough(sql, end string) int {
	if i := strings.Index(sql, end); i >= 0 {
		return i + len(end)
	}
	return len(sql)
}

func blockCommentLength(sql string) int {
	for i, depth := 0, 0; i+1 < len(sql); i++ {
		switch sql[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(sql)
}

// heredocLength measures $tag$…$tag$, or gives 0.
func heredocLength(sql string) int {
	tagEnd := 1 + wordLength(sql[1:])
	if tagEnd == len(sql) || sql[tagEnd] != '$' {
		return 0
	}
	delimiter := sql[:tagEnd+1]
	body := strings.Index(sql[len(delimiter):], delimiter)
	if body < 0 {
		return 0
	}
	return body + 2*len(delimiter)
}

func wordLength(s string) int {
	for i := range len(s) {
		if c := s[i]; c != '_' && (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') {
			return i
		}
	}
	return len(s)
}
