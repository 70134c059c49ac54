package derive

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/tachograph/tacho/internal/macro"
)

// maxSliceUnits bounds the memory of a statement whose units are light.
const maxSliceUnits = 50_000

// A unit is what a step derives as a whole, such as a boot or a workload.
type unit struct {
	// name may end in *, for every unit that begins like it.
	name string
	// since is the time, in milliseconds, before which its rows stay as they are.
	since  int64
	weight uint64
	// sources say where its facts are.
	sources []uint64
}

// evenWeight is a weight of at most the given one that cuts the units into equal slices, so that two that run at once end together.
func evenWeight(units []unit, most uint64) uint64 {
	var total uint64
	for _, u := range units {
		total += u.weight
	}
	count := total/most + 1
	return total/count + 1
}

// nextSlice is as many of the units as one statement takes.
func nextSlice(units []unit, weight uint64) []unit {
	var total uint64
	for i, u := range units {
		if total >= weight || i == maxSliceUnits {
			return units[:i]
		}
		total += u.weight
	}
	return units
}

func constant(sql string) macro.Func { return func([]string) (string, error) { return sql, nil } }

// sliceMacros are those that a step's rows use. They read the tables of sliceTables, because
// ClickHouse goes over a list in the statement's text again at each level of it.
func sliceMacros(units []unit) map[string]macro.Func {
	in := func(table string) macro.Func {
		return func(args []string) (string, error) { return args[0] + " IN " + table, nil }
	}
	// $__among(number) and $__amongNames(text): it is one of the units. $__inSources(number): it is one of their sources.
	macros := map[string]macro.Func{"among": in("slice_ids"), "amongNames": in("slice_names"), "inSources": in("slice_sources")}
	if first, isRange := strings.CutSuffix(units[0].name, "*"); isRange {
		last := strings.TrimSuffix(units[len(units)-1].name, "*")
		macros["amongNames"] = func(args []string) (string, error) {
			return fmt.Sprintf(`(%[1]s >= %[2]s AND %[1]s < %[3]s || '\xff')`, args[0], macro.Quote(first), macro.Quote(last)), nil
		}
	}
	// $__since: the earliest of their times.
	macros["since"] = constant(fmt.Sprintf("toInt64(%d)", slices.MinFunc(units, func(a, b unit) int { return cmp.Compare(a.since, b.since) }).since))
	// $__sinceOf(number): the time of the unit of that name.
	macros["sinceOf"] = func(args []string) (string, error) {
		return "transform(" + args[0] + ", (SELECT groupArray(id) FROM slice_times), (SELECT groupArray(since) FROM slice_times), toInt64(0))", nil
	}
	return macros
}

func sliceTables(units []unit) ([]*ext.Table, error) {
	ids, idsErr := ext.NewTable("slice_ids", ext.Column("id", "UInt64"))
	times, timesErr := ext.NewTable("slice_times", ext.Column("id", "UInt64"), ext.Column("since", "Int64"))
	names, namesErr := ext.NewTable("slice_names", ext.Column("name", "String"))
	sources, sourcesErr := ext.NewTable("slice_sources", ext.Column("source", "UInt64"))
	err := cmp.Or(idsErr, timesErr, namesErr, sourcesErr)
	for i := 0; i < len(units) && err == nil; i++ {
		err = names.Append(units[i].name)
		if id, notNumber := strconv.ParseUint(units[i].name, 10, 64); notNumber == nil {
			err = cmp.Or(err, ids.Append(id), times.Append(id, units[i].since))
		}
		for _, source := range units[i].sources {
			err = cmp.Or(err, sources.Append(source))
		}
	}
	return []*ext.Table{ids, times, names, sources}, err
}

// expand writes out the fragments of a step's SQL, and then the given macros.
func (p *Plan) expand(s *step, sql string, macros ...map[string]macro.Func) (string, error) {
	all := map[string]macro.Func{"step": constant(macro.Quote(s.name))}
	for _, some := range macros {
		maps.Copy(all, some)
	}
	sql, err := p.Expand(sql)
	if err != nil {
		return "", err
	}
	return macro.Rewrite(sql, all)
}

// replaceSQL stores a slice's rows and retracts those that it has lost, in one insert.
// A row keeps its changed_at while its digest stays the same, so that later steps can pass it by.
const replaceSQL = `INSERT INTO {table} ({columns}, gone, row_version, changed_at)
WITH toUInt64(toUnixTimestamp64Nano(now64(9))) AS this_version
SELECT {columns}, NOT is_fresh, greatest(this_version, stored_version + 1), if(is_fresh AND stored_version != 0 AND {same}, stored_change, this_version)
FROM (SELECT {columns}, true AS is_fresh FROM ({rows}) WHERE {owned}) AS fresh
FULL JOIN (
    SELECT {key}, {digest} AS stored_digest, row_version AS stored_version, changed_at AS stored_change
    FROM {table} FINAL
    WHERE {owned} AND NOT gone
) AS stored USING ({key})`

// firstSQL does the same for a slice that has no rows yet, in two thirds of the time. It fails if the slice has some.
const firstSQL = `INSERT INTO {table} ({columns}, row_version, changed_at)
WITH toUInt64(toUnixTimestamp64Nano(now64(9))) + throwIf((SELECT count() FROM {table} WHERE {owned}) > 0) AS this_version
SELECT {columns}, this_version, this_version FROM ({rows}) WHERE {owned}`

// sweepSQL retracts what a rebuild has not written again.
const sweepSQL = `INSERT INTO {table} ({key}, gone, row_version, changed_at)
SELECT {key}, true, toUnixTimestamp64Nano(now64(9)) AS this_version, this_version
FROM {table} FINAL
WHERE {scope} AND NOT gone AND row_version < $__rebuiltFrom`

// statement stores the rows of a step. To a table that is not the plan's own it only adds.
func (s *step) statement() string {
	if s.table == nil {
		return "INSERT INTO " + s.into + "\n" + s.rows
	}
	return s.fill(replaceSQL)
}

// fill completes one of the templates above for a step.
func (s *step) fill(template string) string {
	t := s.table
	// A step may leave out a column that has a default. If the window needs that, its units are replaced whole.
	omitted := func(column string) bool {
		return slices.Contains(t.optional, column) && !regexp.MustCompile(`\bAS `+column+`\b`).MatchString(s.rows)
	}
	columns := slices.DeleteFunc(slices.Clone(t.columns), omitted)
	scope, same, digest := "true", "false", "0"
	if t.scope != "" {
		scope = t.scope
	}
	owned := scope
	if t.unit != "" {
		owned += " AND " + t.unit
	}
	if t.window != "" && !slices.ContainsFunc(strings.Fields(t.window), omitted) {
		owned += " AND " + t.window
	}
	if slices.Contains(columns, "digest") {
		same, digest = "digest = stored_digest", "digest"
	}
	return strings.NewReplacer("{table}", t.Name, "{columns}", strings.Join(columns, ", "), "{key}", strings.Join(t.key, ", "),
		"{rows}", s.rows, "{scope}", scope, "{owned}", owned, "{same}", same, "{digest}", digest).Replace(template)
}
