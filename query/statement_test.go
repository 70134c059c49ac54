package query

import "testing"

func TestIsComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"SELECT 1; -- done": true, "SELECT 1": false, "SELECT ';": false, "SELECT $a$;$a$": false, "SELECT 1 /* /* */ ; */": false,
	} {
		if IsComplete(text) != want {
			t.Errorf("IsComplete(%q) is %v", text, !want)
		}
	}
}

func TestMayNameFile(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT FILE('a')": true, "SELECT “file”('a')": true, "SELECT `\\x66ile`('a')": true, "SELECT 1 AS a$b$, file('a') AS c$b$": true,
		"SELECT 'file', profile -- file": false, "SELECT $$a$$": false,
	} {
		if mayNameFile(sql) != want {
			t.Errorf("mayNameFile(%q) is %v", sql, !want)
		}
	}
}
