package query

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tachograph/tacho/internal/macro"
)

// filter is the --where conditions on one key: any of wanted, and none of unwanted.
type filter struct{ wanted, unwanted []string }

// scope checks a request against its report and binds the macros that report files use.
func (r Report) scope(request ReportRequest) (macro.Scope, error) {
	filters, err := parseFilters(request.Where)
	if err != nil {
		return macro.Scope{}, err
	}
	if len(filters) > 0 && !r.uses("where", "selected") {
		return macro.Scope{}, invalidf("the %s report cannot be filtered", r.Name)
	}
	if len(request.By) > 0 && !r.uses("by") {
		return macro.Scope{}, invalidf("the %s report cannot be grouped", r.Name)
	}
	params := map[string]string{}
	for _, param := range r.Params {
		params[param.Name] = param.Default
	}
	for name, value := range request.Params {
		if _, ok := params[name]; !ok {
			return macro.Scope{}, invalidf("the %s report has no setting %q", r.Name, name)
		}
		if _, err := strconv.ParseUint(value, 10, 32); name == "limit" && err != nil {
			return macro.Scope{}, invalidf("limit is %q, expected a whole number", value)
		}
		params[name] = value
	}

	from, to := nanoseconds(request.From, 0), nanoseconds(request.To, lastNanosecond)
	where := func(architecture, version string) string { return condition(filters, architecture, version) }
	return macro.Scope{From: request.From, To: request.To, Macros: map[string]macro.Func{
		// $__where(architecture, version): the --where filters.
		"where": twoArguments(where),
		// $__by(architecture, version): the --by keys, as an array of strings.
		"by": twoArguments(func(architecture, version string) string { return groupArray(request.By, architecture, version) }),
		// $__boots: the boots view, or its quicker form that lacks what tied engines add, which includes some architectures.
		"boots": constant(bootsView(slices.Concat(request.By, slices.Collect(maps.Keys(filters))))),
		// $__hours: the hours of a row of engines that lie in the range.
		"hours": constant(fmt.Sprintf("(greatest(least(toUnixTimestamp64Nano(last_seen_at), %d) - greatest(toUnixTimestamp64Nano(started_at), %d), 0) / 3.6e12)", to, from)),
		// $__selected: a row of engines overlaps the range and passes the filters.
		"selected": constant(fmt.Sprintf("(toUnixTimestamp64Nano(started_at) < %d AND toUnixTimestamp64Nano(if(running, greatest(now64(9), last_seen_at), last_seen_at)) >= %d AND %s)",
			to, from, where("model_architecture", "vllm_version"))),
		// $__param(name): a setting of the report, as a string.
		"param": func(args []string) (string, error) {
			value, ok := params[strings.Join(args, ",")]
			if !ok {
				return "", fmt.Errorf("the report declares no parameter %q", args)
			}
			return macro.Quote(value), nil
		},
	}}, nil
}

// lastNanosecond is late enough for an open end, and leaves room to subtract from.
const lastNanosecond = 9e18

func nanoseconds(t time.Time, open int64) int64 {
	switch {
	case t.IsZero():
		return open
	case t.Unix() < 0:
		return 0
	case t.Unix() >= lastNanosecond/1e9:
		return lastNanosecond
	}
	return t.UnixNano()
}

func bootsView(keys []string) string {
	if slices.Contains(keys, "architecture") || slices.Contains(keys, "model_architecture") {
		return "boots"
	}
	return "_boots"
}

func constant(sql string) macro.Func { return func([]string) (string, error) { return sql, nil } }

func twoArguments(expand func(a, b string) string) macro.Func {
	return func(args []string) (string, error) {
		if len(args) != 2 {
			return "", errors.New("expected two arguments")
		}
		return expand(args[0], args[1]), nil
	}
}

func parseFilters(conditions []string) (map[string]filter, error) {
	filters := map[string]filter{}
	for _, text := range conditions {
		key, value, ok := strings.Cut(text, "=")
		key, negated := strings.CutSuffix(key, "!")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, invalidf("where %q: expected KEY=VALUE or KEY!=VALUE, where KEY is host, architecture, version or a label", text)
		}
		f := filters[key]
		if negated {
			f.unwanted = append(f.unwanted, macro.Quote(value))
		} else {
			f.wanted = append(f.wanted, macro.Quote(value))
		}
		filters[key] = f
	}
	return filters, nil
}

// keyValue is the SQL for a key of --where or --by. It is never NULL.
func keyValue(key, architecture, version string) string {
	switch key {
	case "host":
		return "host"
	case "architecture", "model_architecture":
		return "ifNull(" + architecture + ", 'unknown')"
	case "version", "vllm_version":
		return "ifNull(" + version + ", 'unknown')"
	}
	return "labels[" + macro.Quote(labelName(key)) + "]"
}

// labelName lets label.host name a label that is called like a built-in key.
func labelName(key string) string {
	return strings.TrimPrefix(strings.TrimPrefix(key, "labels."), "label.")
}

func condition(filters map[string]filter, architecture, version string) string {
	terms := []string{"true"}
	for _, key := range slices.Sorted(maps.Keys(filters)) {
		value := keyValue(key, architecture, version)
		if wanted := filters[key].wanted; len(wanted) > 0 {
			terms = append(terms, value+" IN ("+strings.Join(wanted, ", ")+")")
		}
		if unwanted := filters[key].unwanted; len(unwanted) > 0 {
			terms = append(terms, value+" NOT IN ("+strings.Join(unwanted, ", ")+")")
		}
	}
	return "(" + strings.Join(terms, " AND ") + ")"
}

func groupArray(keys []string, architecture, version string) string {
	if len(keys) == 0 {
		return "emptyArrayString()"
	}
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = "CAST(" + keyValue(key, architecture, version) + " AS String)"
	}
	return "[" + strings.Join(values, ", ") + "]"
}
