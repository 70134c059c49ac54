package macro

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// bucketsPerRange sets the interval of a Scope that states none.
const bucketsPerRange = 200

// The ends of ClickHouse's DateTime stand in for an open side of the range.
var earliest, latest = time.Unix(0, 0), time.Unix(math.MaxUint32, 0)

//go:embed version_order.sql
var versionOrderSQL string

func (s Scope) builtins() map[string]Func {
	from, to := within(s.From, earliest), within(s.To, latest)
	interval := s.interval()
	seconds := strconv.FormatInt(max(1, int64(interval/time.Second)), 10)
	milliseconds := strconv.FormatInt(max(1, interval.Milliseconds()), 10)
	dateTimeFilter := taking([]string{"date column", "time column"}, func(args []string) string {
		return "(" + s.between(args[0], date) + " AND " + s.between(args[1], dateTime) + ")"
	})
	return map[string]Func{
		"fromTime":       constant(dateTime(from)),
		"toTime":         constant(dateTime(to)),
		"fromTime_ms":    constant(dateTime64(from)),
		"toTime_ms":      constant(dateTime64(to)),
		"interval_s":     constant(seconds),
		"interval_ms":    constant(milliseconds),
		"timeFilter":     ofColumn(func(column string) string { return s.between(column, dateTime) }),
		"timeFilter_ms":  ofColumn(func(column string) string { return s.between(column, dateTime64) }),
		"dateFilter":     ofColumn(func(column string) string { return s.between(column, date) }),
		"dateTimeFilter": dateTimeFilter,
		"dt":             dateTimeFilter,
		"timeInterval": ofColumn(func(column string) string {
			return "toStartOfInterval(toDateTime(" + column + "), INTERVAL " + seconds + " second)"
		}),
		"timeInterval_ms": ofColumn(func(column string) string {
			return "toStartOfInterval(toDateTime64(" + column + ", 3), INTERVAL " + milliseconds + " millisecond)"
		}),
		"overlaps":     overlaps(lowerBound(s.From, dateTime64), dateTime64(to)),
		"versionOrder": versionOrder,
	}
}

func (s Scope) interval() time.Duration {
	switch {
	case s.Interval > 0:
		return s.Interval
	case s.From.IsZero() || s.To.IsZero():
		return 24 * time.Hour
	}
	return s.To.Sub(s.From) / bucketsPerRange
}

// between gives (column >= from AND column <= to). All time is 1=1, which also keeps rows whose time is unknown.
func (s Scope) between(column string, literal func(time.Time) string) string {
	if s.From.IsZero() && s.To.IsZero() {
		return "1=1"
	}
	from, to := lowerBound(s.From, literal), literal(within(s.To, latest))
	if from == "" {
		return fmt.Sprintf("(%s <= %s)", column, to)
	}
	return fmt.Sprintf("(%[1]s >= %[2]s AND %[1]s <= %[3]s)", column, from, to)
}

// lowerBound is "" for an open start. A comparison with time 0 would mean the
// same, but ClickHouse cannot read that constant back when it sends it to a shard.
func lowerBound(from time.Time, literal func(time.Time) string) string {
	if !from.After(earliest) {
		return ""
	}
	return literal(within(from, earliest))
}

// overlaps makes $__overlaps(start, end), true of a span that touches the range. A NULL leaves that side of it open.
func overlaps(from, to string) Func {
	return taking([]string{"start", "end"}, func(args []string) string {
		if from == "" {
			return fmt.Sprintf("(%[1]s <= %[2]s OR isNull(%[1]s))", args[0], to)
		}
		return fmt.Sprintf("((%[1]s <= %[4]s OR isNull(%[1]s)) AND (%[2]s >= %[3]s OR isNull(%[2]s)))", args[0], args[1], from, to)
	})
}

// versionOrder is $__versionOrder(version), a key that sorts versions in release order.
var versionOrder = ofColumn(func(column string) string {
	_, body, _ := strings.Cut(versionOrderSQL, "\n\n")
	return strings.Replace(strings.Join(strings.Fields(body), " "), "$version", column, 1)
})

func within(t, open time.Time) time.Time {
	switch {
	case t.IsZero():
		return open
	case t.Before(earliest):
		return earliest
	case t.After(latest):
		return latest
	}
	return t
}

func date(t time.Time) string     { return "toDate32('" + t.UTC().Format(time.DateOnly) + "')" }
func dateTime(t time.Time) string { return fmt.Sprintf("toDateTime(%d)", t.Unix()) }
func dateTime64(t time.Time) string {
	return fmt.Sprintf("fromUnixTimestamp64Milli(%d)", t.UnixMilli())
}

func constant(sql string) Func {
	return func(args []string) (string, error) {
		if len(args) > 0 {
			return "", errors.New("takes no arguments")
		}
		return sql, nil
	}
}

func ofColumn(expand func(column string) string) Func {
	return taking([]string{"column"}, func(args []string) string { return expand(args[0]) })
}

func taking(parameters []string, expand func(args []string) string) Func {
	return func(args []string) (string, error) {
		if len(args) != len(parameters) || slices.Contains(args, "") {
			return "", fmt.Errorf("takes (%s)", strings.Join(parameters, ", "))
		}
		return expand(args), nil
	}
}
