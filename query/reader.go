package query

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tachograph/tacho/internal/sqltoken"
	"github.com/tachograph/tacho/internal/store"
)

var errNoReader = errors.New("SQL needs a ClickHouse user of its own that can only SELECT")

func (s *Service) readerAdvice() string {
	return fmt.Sprintf(`Make one, and name it with --clickhouse-reader clickhouse://tacho_reader:PASSWORD@HOST:9000
  CREATE USER tacho_reader IDENTIFIED BY 'PASSWORD'
    SETTINGS readonly = 2, max_execution_time = %[2]d MIN 1 MAX %[2]d, max_memory_usage = %[3]d MIN 1 MAX %[3]d;
  GRANT SELECT ON %[1]s.* TO tacho_reader;`,
		store.Identifier(s.own.db.Name()), int(store.QueryTimeLimit.Seconds()), store.QueryMemoryLimit)
}

var (
	columnList    = regexp.MustCompile(`\([^)]*\)`)
	privilegeList = regexp.MustCompile(`^GRANT (.+?) ON `)
)

// vetReader refuses a reader that could do more than read, because a read-only
// setting on such a user's connection can be undone from inside a query. A caller
// who passes one database as both has chosen to trust the SQL.
func (s *Service) vetReader(ctx context.Context) error {
	if s.reader == nil {
		return fmt.Errorf("%w. %s", errNoReader, s.readerAdvice())
	}
	if s.vetted.Load() || s.reader.db == s.own.db {
		return nil
	}
	grants, err := s.reader.db.Strings(ctx, "SHOW GRANTS FINAL")
	if err != nil {
		return err
	}
	for _, grant := range grants {
		match := privilegeList.FindStringSubmatch(columnList.ReplaceAllString(grant, ""))
		if match == nil {
			continue
		}
		for privilege := range strings.SplitSeq(match[1], ", ") {
			if privilege != "SELECT" && privilege != "dictGet" && !harmlessShow.MatchString(privilege) {
				return fmt.Errorf("%w, and %q has %s. %s", errNoReader, s.reader.db.Options().User, privilege, s.readerAdvice())
			}
		}
	}
	s.vetted.Store(true)
	return nil
}

var (
	harmlessShow = regexp.MustCompile(`^SHOW( DATABASES| TABLES| COLUMNS| DICTIONARIES)?$`)
	errFile      = invalidf("the file function is not allowed: SQL here cannot read files")
)

// refuseFileAccess closes the scalar file(), which needs no grant. It is the
// only guard for an embedded server that the kernel cannot confine. The analysed
// query is the one place where every spelling of the call shows. It also holds
// the file's content, so none of it, and no error from it, is passed on.
func (s *session) refuseFileAccess(ctx context.Context, sql string) error {
	unconfined := s.db.Options().Unconfined
	if !unconfined && !mayNameFile(sql) {
		return nil
	}
	parsed, err := parseStatement(sql)
	if err != nil {
		return err
	}
	if !parsed.nestable {
		// These evaluate constants too, and cannot be analysed, so only their plainest forms pass.
		if parsed.explain || strings.Contains(parsed.text, "(") {
			return invalidf("this statement could be made to read a file, and is not allowed")
		}
		return nil
	}
	tree, err := s.db.Strings(ctx, "EXPLAIN QUERY TREE "+wrapperStart+parsed.text+wrapperEnd)
	if _, _, refused := store.Exception(err); refused && (mayNameFile(sql) || unconfined && strings.Contains(strings.ToLower(sql), "file")) {
		return invalidf("the query is not valid, and SQL here cannot read files; the reason is withheld because it could hold a file's content")
	} else if err != nil {
		return explainException(err, parsed.text, len("EXPLAIN QUERY TREE "+wrapperStart))
	}
	for _, line := range tree {
		if strings.Contains(line, "function_name: file,") {
			return errFile
		}
	}
	return nil
}

// mayNameFile reports whether a name in sql could be that function's. A quoted
// name can spell it with escapes. A string that has the word is only text.
func mayNameFile(sql string) bool {
	for _, token := range sqltoken.Code(sql) {
		switch {
		case strings.EqualFold(strings.Trim(token.Text, "`\"“”"), "file"),
			token.Kind == sqltoken.QuotedName && strings.Contains(token.Text, `\`):
			return true
		case token.Kind == sqltoken.Heredoc: // or code: to ClickHouse, a$b$ is a name
			return strings.Contains(strings.ToLower(sql), "file") || strings.Contains(sql, `\`)
		}
	}
	return false
}
