package query

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/tachograph/tacho/internal/store"
)

// ClickHouse itself writes each row as JSON, so every type it has, or will
// have, comes out right. The first row of each block also carries the names and types.
const (
	wrapperStart = "SELECT if(rowNumberInBlock() = 0, formatRow('JSONCompactEachRowWithNamesAndTypes', *), formatRow('JSONCompactEachRow', *)) FROM (\n"
	wrapperEnd   = "\n)"
)

var (
	formatSettings = clickhouse.Settings{
		"date_time_output_format":                   "iso",
		"output_format_json_quote_64bit_integers":   0,
		"output_format_json_quote_denormals":        1,
		"output_format_json_escape_forward_slashes": 0,
		"output_format_json_validate_utf8":          1,
		"output_format_json_pretty_print":           0,
	}
	limitSettings = clickhouse.Settings{
		"readonly":           2,
		"max_execution_time": int(store.QueryTimeLimit.Seconds()),
		"max_memory_usage":   store.QueryMemoryLimit,
	}
	// settingTiers are tried in turn, because a server may forbid its user to change some or any.
	settingTiers = []clickhouse.Settings{merged(formatSettings, limitSettings), formatSettings, {}}
)

const codeConstraintViolation proto.Error = 452

func merged(a, b clickhouse.Settings) clickhouse.Settings {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

var (
	errTooSlow = invalidf("the query ran for longer than the limit of %s: narrow it, or aggregate", store.QueryTimeLimit)
	errTooLong = invalidf("the result has more rows than the limit of %d: add a LIMIT or a time range", store.QueryRowLimit)
)

// session runs read-only statements as one user, within the limits.
type session struct {
	db   *store.DB
	tier atomic.Int32 // 1 + the index of the first of settingTiers that the user may send
}

func (s *session) settings(ctx context.Context) (clickhouse.Settings, error) {
	if tier := s.tier.Load(); tier > 0 {
		return settingTiers[tier-1], nil
	}
	// The first use may migrate the schema, which must not inherit these settings.
	err := s.db.Ping(ctx)
	for i := 0; err == nil; i++ {
		err = s.db.Exec(clickhouse.Context(ctx, clickhouse.WithSettings(maps.Clone(settingTiers[i]))), "SELECT 1")
		if err == nil {
			s.tier.Store(int32(i + 1))
			return settingTiers[i], nil
		}
		if code, _, _ := store.Exception(err); (code == proto.ErrReadonly || code == codeConstraintViolation) && i+1 < len(settingTiers) {
			err = nil
		}
	}
	return nil, err
}

func (s *session) run(ctx context.Context, sql string, to receiver) error {
	parsed, err := parseStatement(sql)
	if err != nil {
		return err
	}
	settings, err := s.settings(ctx)
	if err != nil {
		return err
	}
	if len(settings) == 0 {
		to = &isoTimes{receiver: to}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, store.QueryTimeLimit, errTooSlow)
	defer cancel()
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(maps.Clone(settings)))

	prefix := 0
	if parsed.nestable {
		prefix, err = len(wrapperStart), s.runNested(ctx, cancel, parsed.text, to)
	} else {
		err = s.runPlain(ctx, cancel, parsed.text, to)
	}
	if err != nil && errors.Is(context.Cause(ctx), errTooSlow) {
		return errTooSlow
	}
	return explainException(err, parsed.text, prefix)
}

// each calls visit for every row. After an error it cancels the query, which closing alone would drain.
func each(rows driver.Rows, cancel func(), visit func() error) (err error) {
	defer func() {
		if err != nil {
			cancel()
		}
		_ = rows.Close()
	}()
	for count := 0; rows.Next(); count++ {
		if count == store.QueryRowLimit {
			return errTooLong
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *session) runNested(ctx context.Context, cancel func(), sql string, to receiver) error {
	rows, err := s.db.Query(ctx, wrapperStart+sql+wrapperEnd)
	if err != nil {
		return err
	}
	var (
		text  string
		line  []byte
		cells [][]byte
		begun bool
	)
	err = each(rows, cancel, func() error {
		if err := rows.Scan(&text); err != nil {
			return err
		}
		line = append(line[:0], strings.TrimSuffix(text, "\n")...)
		rowAt := bytes.LastIndexByte(line, '\n') + 1
		if !begun {
			begun = true
			if err := to.begin(parseHeader(line[:rowAt])); err != nil {
				return err
			}
		}
		cells = splitCells(cells[:0], line[rowAt:])
		return to.row(cells)
	})
	if err != nil || begun {
		return err
	}

	described := newCollector(store.QueryRowLimit)
	if err := s.runPlain(ctx, cancel, "DESCRIBE (\n"+sql+"\n)", described); err != nil {
		return err
	}
	var columns []Column
	for _, row := range described.result.Rows {
		columns = append(columns, newColumn(fmt.Sprint(row[0]), fmt.Sprint(row[1])))
	}
	return to.begin(columns)
}

func parseHeader(header []byte) []Column {
	names, types, _ := bytes.Cut(header, []byte{'\n'})
	typeCells := splitCells(nil, types)
	var columns []Column
	for i, name := range splitCells(nil, names) {
		columns = append(columns, newColumn(cellText(name), cellText(typeCells[i])))
	}
	return columns
}

var typeIndentation = strings.NewReplacer("(\n    ", "(", ",\n    ", ", ", "    ", "")

func newColumn(name, typeName string) Column { return Column{name, typeIndentation.Replace(typeName)} }

// runPlain is for SHOW, DESCRIBE and their like, whose columns are text and whole numbers.
func (s *session) runPlain(ctx context.Context, cancel func(), sql string, to receiver) error {
	rows, err := s.db.Query(ctx, sql)
	if err != nil {
		return err
	}
	var (
		columns []Column
		targets []any
	)
	for _, column := range rows.ColumnTypes() {
		columns = append(columns, newColumn(column.Name(), column.DatabaseTypeName()))
		targets = append(targets, reflect.New(column.ScanType()).Interface())
	}
	beginErr := to.begin(columns)
	return errors.Join(beginErr, each(rows, cancel, func() error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		cells := make([][]byte, len(targets))
		for i, target := range targets {
			value := reflect.Indirect(reflect.ValueOf(target).Elem())
			if !value.IsValid() {
				cells[i] = []byte("null")
			} else if cells[i] = fmt.Append(nil, value.Interface()); !isNumeric(columns[i].Type) {
				cells[i] = jsonString(string(cells[i]))
			}
		}
		return to.row(cells)
	}))
}

// isoTimes mends UTC times for a user who may not ask ClickHouse for ISO 8601.
type isoTimes struct {
	receiver
	columns []Column
}

func (t *isoTimes) begin(columns []Column) error {
	t.columns = columns
	return t.receiver.begin(columns)
}

func (t *isoTimes) row(cells [][]byte) error {
	for i, cell := range cells {
		if name := t.columns[i].Type; isTime(name) && strings.Contains(name, "'UTC'") && bytes.IndexByte(cell, ' ') > 0 {
			cells[i] = jsonString(strings.Replace(cellText(cell), " ", "T", 1) + "Z")
		}
	}
	return t.receiver.row(cells)
}

var (
	syntaxPosition = regexp.MustCompile(`failed at position (\d+)`)
	unknownName    = regexp.MustCompile("(?:identifier|Function with name) [`']([^`']+)")
	expectation    = regexp.MustCompile(`Expected (?:one of: )?[^\n]{0,160}`)
	// transient are the codes that say something about the server, not the query.
	transient = map[proto.Error]bool{
		proto.ErrNetworkError: true, proto.ErrAllConnectionTriesFailed: true, proto.ErrSocketTimeout: true,
		proto.ErrTooManySimultaneousQueries: true, proto.ErrAborted: true, proto.ErrNotEnoughSpace: true,
	}
)

// explainException turns ClickHouse's complaint about sql, which it saw after
// prefix bytes of wrapper, into one that points at the mistake.
func explainException(err error, sql string, prefix int) error {
	code, message, ok := store.Exception(err)
	if !ok || transient[code] {
		return err
	}
	message, _, _ = strings.Cut(message, "\n\n0. ") // a shard's stack trace
	if name := unknownName.FindStringSubmatch(message); name != nil && strings.Contains(sql, name[1]) {
		message += "\n" + pointAt(sql, strings.Index(sql, name[1]))
	}
	switch position := syntaxPosition.FindStringSubmatch(message); {
	case code == proto.ErrTimeoutExceeded:
		return errTooSlow
	case code == proto.ErrSyntaxError && position != nil:
		offset, _ := strconv.Atoi(position[1])
		offset = min(max(offset-1-prefix, 0), len(sql))
		line := strings.Count(sql[:offset], "\n") + 1
		return invalidf("syntax error at line %d, column %d:\n%s\n%s", line, offset-strings.LastIndexByte(sql[:offset], '\n'),
			pointAt(sql, offset), expectation.FindString(message))
	case code == proto.ErrFunctionThrowIfValueIsNonZero:
		message, _, _ = strings.Cut(message, ": while executing")
	case code == proto.ErrUnknownTable:
		message = strings.TrimRight(message, ".") + "\nSHOW TABLES lists the views."
	}
	const maxMessage = 1500
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage*2/3]+" … "+message[len(message)-maxMessage/3:], "")
	}
	return invalid{errors.New(strings.TrimPrefix(message, "DB::Exception: "))}
}
