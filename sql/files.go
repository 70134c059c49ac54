package sql

import (
	"embed"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
)

//go:embed migrations/*.sql views/*.sql
var embedded embed.FS

type migration struct {
	version    uint32
	name       string
	statements []string
}

type view struct {
	name      string
	statement string
}

// definition is the whole schema as the .sql files give it.
type definition struct {
	migrations []migration
	views      []view
}

var (
	statementEnd = regexp.MustCompile(`(?m);[ \t]*$`)
	commentLine  = regexp.MustCompile(`(?m)^[ \t]*--.*$`)
	viewName     = regexp.MustCompile(`CREATE OR REPLACE VIEW (\w+)`)
)

// load reads migrations/NNNN_*.sql and views/*.sql, each in name order.
func load(files fs.FS) (definition, error) {
	var d definition
	names, err := fs.Glob(files, "*/*.sql")
	if err != nil {
		return d, err
	}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return d, err
		}
		statements := split(string(text))
		if path.Dir(name) == "views" {
			for _, statement := range statements {
				d.views = append(d.views, view{name: firstGroup(viewName, statement), statement: statement})
			}
			continue
		}
		number, _, _ := strings.Cut(path.Base(name), "_")
		version, err := strconv.ParseUint(number, 10, 32)
		if err != nil {
			return d, err
		}
		d.migrations = append(d.migrations, migration{uint32(version), name, statements})
	}
	return d, nil
}

// split cuts at each semicolon that ends a line of SQL. A statement keeps the
// comments above it, which carry directives such as "shard by".
func split(text string) []string {
	var statements []string
	var current strings.Builder
	flush := func() {
		if statement := current.String(); strings.TrimSpace(commentLine.ReplaceAllString(statement, "")) != "" {
			statements = append(statements, strings.TrimSuffix(strings.TrimSpace(statement), ";"))
		}
		current.Reset()
	}
	for line := range strings.Lines(text) {
		current.WriteString(line)
		if statementEnd.MatchString(line) && !commentLine.MatchString(line) {
			flush()
		}
	}
	flush()
	return statements
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func (d definition) version() uint32 { return d.migrations[len(d.migrations)-1].version }
