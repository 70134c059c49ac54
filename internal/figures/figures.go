// Package figures defines, once, the SQL that reports, panels and alerts share.
//
// A query uses a fragment of sql/*.sql as $__NAME(ARGUMENTS), which the fragment refers to as $1, $2… It gets the
// viewer's filters from the macros of a Selection.
package figures

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/sqlfile"
	"github.com/tachograph/tacho/internal/sqltoken"
)

//go:embed sql/*.sql
var files embed.FS

var fragments = readFragments()

func readFragments() map[string]string {
	var text strings.Builder
	names, _ := fs.Glob(files, "sql/*.sql") // the pattern is constant and valid
	for _, name := range names {
		content, _ := files.ReadFile(name) // it is part of the binary
		text.Write(content)
	}
	return sqlfile.Queries(text.String())
}

// WriteOut replaces the fragments in sql, and leaves all other macros. It is for SQL that is part of the binary, which
// the tests load, so a mistake panics.
func WriteOut(sql string) string {
	macros := map[string]macro.Func{}
	for _, rest := range strings.Split(sql, "$__")[1:] {
		name := rest[:sqltoken.WordLength(rest)]
		if fragment, ok := fragments[name]; ok {
			macros[name] = func(args []string) (string, error) { return WriteOut(sqlfile.Fill(fragment, args...)), nil }
		}
	}
	sql, err := macro.Rewrite(sql, macros)
	if err != nil {
		panic("figures: " + err.Error())
	}
	return sql
}
