package sqltoken

import (
	"strings"
	"testing"
)

func TestCode(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT a_1,\tf(é);":               "SELECT|a_1|,|f|(|é|)|;",
		`'it''s \' ;' "a;b" ` + "`c;d`":    `'it''s \' ;'|"a;b"|` + "`c;d`",
		"‘a;b’ “c;d”":                      "‘a;b’|“c;d”",
		"1 -- ;\n2 // ;\n3 # ;\n4 #!;\n#5": "1|2|3|4|#|5",
		"1 /* /* ; */ ; */ 2":              "1|2",
		"$$;$$ $a$ $$ $a$ $b $__c":         "$$;$$|$a$ $$ $a$|$|b|$|__c",
		"1 'open;":                         "1|'open;",
		"1 /* open;":                       "1|/* open;",
	} {
		var tokens []string
		for at, token := range Code(sql) {
			if !strings.HasPrefix(sql[at:], token.Text) {
				t.Errorf("%q: %q is not at %d", sql, token.Text, at)
			}
			tokens = append(tokens, token.Text)
		}
		if got := strings.Join(tokens, "|"); got != want {
			t.Errorf("%q gives %s, want %s", sql, got, want)
		}
	}
}
