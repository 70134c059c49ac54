package dashboards

import (
	"embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/sqlfile"
)

//go:embed sql/*.sql
var sqlFiles embed.FS

// mustQuery returns a query from sql/<file>.sql with the fragments of sql/fragments.sql written out. The files are part
// of the binary and the tests load them all, so a mistake in one panics.
func mustQuery(file, id string) string {
	return mustRewrite(mustRead(file, id))
}

func mustRead(file, id string) string {
	content, err := sqlFiles.ReadFile("sql/" + file + ".sql")
	sql, found := sqlfile.Queries(string(content))[id]
	if err != nil || !found {
		panic(fmt.Sprintf("dashboards: sql/%s.sql has no query %q", file, id))
	}
	return sql
}

func mustRewrite(sql string) string {
	macros := map[string]macro.Func{"where": where}
	for _, id := range []string{"running", "enginesInView", "hoursInRange", "bootsInView", "runsInView", "statsByWorkload"} {
		macros[id] = fragment(id)
	}
	sql, err := macro.Rewrite(sql, macros)
	if err != nil {
		panic("dashboards: " + err.Error())
	}
	return sql
}

// fragment makes a macro of a query in sql/fragments.sql, in which $1, $2… stand for the arguments.
func fragment(id string) macro.Func {
	return func(args []string) (string, error) {
		sql := mustRead("fragments", id)
		for i, arg := range args {
			sql = strings.ReplaceAll(sql, "$"+strconv.Itoa(i+1), arg)
		}
		return mustRewrite(sql), nil
	}
}

// where is $__where(architecture, version): the viewer's filters. NULL stands for a column that the view lacks.
func where(args []string) (string, error) {
	if len(args) != 2 {
		return "", errors.New("takes (architecture, version)")
	}
	conditions := []string{oneOf("host", "host")}
	for i, variable := range []string{"architecture", "version"} {
		if args[i] != "NULL" {
			conditions = append(conditions, oneOf(args[i], variable))
		}
	}
	return strings.Join(append(conditions, mustRead("fragments", "labels")), "\n  AND "), nil
}

func oneOf(column, variable string) string {
	return fmt.Sprintf("$__conditionalAll(%s IN (${%s:singlequote}), $%[2]s)", column, variable)
}
