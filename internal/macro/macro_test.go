package macro

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/sqltoken"
)

var testScope = Scope{
	From:     time.UnixMilli(1_700_000_000_250),
	To:       time.UnixMilli(1_700_086_400_750),
	Interval: 90 * time.Second,
	Macros:   map[string]Func{"join": func(args []string) (string, error) { return strings.Join(args, "|"), nil }},
	Variables: map[string][]string{
		"host": {"o'hara", `b\`}, "every": {All, "a", "b"}, "none": {}, "blank": {""}, "n": {"10"}, "sly": {"$__toTime $host"},
	},
}

func TestExpand(t *testing.T) {
	for sql, want := range map[string]string{
		"$__fromTime, $__toTime()":         "toDateTime(1700000000), toDateTime(1700086400)",
		"$__fromTime_ms":                   "fromUnixTimestamp64Milli(1700000000250)",
		"NOT $__timeFilter( t )":           "NOT (t >= toDateTime(1700000000) AND t <= toDateTime(1700086400))",
		"$__timeFilter_ms(t)":              "(t >= fromUnixTimestamp64Milli(1700000000250) AND t <= fromUnixTimestamp64Milli(1700086400750))",
		"$__dateFilter(d)":                 "(d >= toDate32('2023-11-14') AND d <= toDate32('2023-11-15'))",
		"$__interval_s $__interval_ms":     "90 90000",
		"$__timeInterval(f(a, b))":         "toStartOfInterval(toDateTime(f(a, b)), INTERVAL 90 second)",
		"$__timeInterval_ms(t)":            "toStartOfInterval(toDateTime64(t, 3), INTERVAL 90000 millisecond)",
		"$__join([1, 2], ',)', $__toTime)": "[1, 2]|',)'|toDateTime(1700086400)",
		"$__join(a -- b, c)\n, d)":         "a|d",

		"IN ($host)":                     `IN ('o\'hara', 'b\\')`,
		"${host:singlequote}":            `'o\'hara', 'b\\'`,
		"LIKE '%${host}%'":               `LIKE '%o\'hara,b\\%'`,
		`'\$host'`:                       `'\$host'`,
		"$every; $none; $hostile":        "'a', 'b'; NULL; $hostile",
		"LIMIT ${n:raw}":                 "LIMIT 10",
		"$sly":                           "'$__toTime $host'",
		"$__conditionalAll(a = $n, $n)":  "(a = '10')",
		"$__conditionalAll(a, ${every})": "1=1",
		"$__conditionalAll(a, $blank)":   "1=1",
		"$__conditionalAll(a, $absent)":  "1=1",
	} {
		if got, err := Expand(sql, testScope); err != nil || got != want {
			t.Errorf("Expand(%q) = %q, %v; want %q", sql, got, err, want)
		}
	}
}

func TestLiteralsAndCommentsAreUntouched(t *testing.T) {
	for _, text := range []string{
		`'$__x'`, `'it''s $__x'`, `'\' $__x'`, `"$__x $host"`, "`$__x`", "$$ $__x $$", "$tag$ ' $__x $tag$", "‘$__x’", "“$__x”",
		"-- it's $__x $host\n", "# $__x\n", "// $__x\n", "/* /* ' */ $__x */",
	} {
		if got, err := Expand(text+" $__interval_s", testScope); err != nil || got != text+" 90" {
			t.Errorf("Expand(%q) = %q, %v", text, got, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for sql, want := range map[string]string{
		"$__timefilter(t)":        "unknown macro $__timefilter; the macros are $__conditionalAll, ",
		"$__timeFilter":           "$__timeFilter: takes (column)",
		"$__timeFilter(f(t)":      "closing parenthesis",
		"$__overlaps(a,)":         "takes (start, end)",
		"$__toTime(a)":            "takes no arguments",
		"$__conditionalAll(a, b)": "takes (condition, $variable)",
		"${host:raw}":             "only numbers and plain names",
		"${host:json}":            "the formats are",
		strings.Repeat("$__timeFilter(", 40) + "t" + strings.Repeat(")", 40):                      "nested",
		strings.Repeat("$__timeFilter(", 8) + strings.Repeat("t", 1<<15) + strings.Repeat(")", 8): "over 4 MiB",
	} {
		if _, err := Expand(sql, testScope); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Expand(%.40q): %v; want %q", sql, err, want)
		}
	}
}

func TestValues(t *testing.T) {
	for text, want := range map[string][]string{
		"host=$host": {"host=o'hara", `host=b\`}, "${n}é$absent": {"10é$absent"}, "a=$every": nil, "$blank": nil,
	} {
		if got, err := Values(text, testScope.Variables); err != nil || !slices.Equal(got, want) {
			t.Errorf("Values(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := Values(strings.Repeat("$host", 30), testScope.Variables); err == nil {
		t.Error("a billion values were not refused")
	}
}

func TestOpenRange(t *testing.T) {
	got, err := Expand("$__timeFilter(t) $__fromTime $__toTime $__interval_s", Scope{})
	if want := "1=1 toDateTime(0) toDateTime(4294967295) 86400"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestPortableMeansTheSame(t *testing.T) {
	const sql = "$__overlaps(a, b) AND $__conditionalAll(h IN ($host), $host) ORDER BY $__versionOrder(v), $__timeInterval(t)"
	portable, err := Portable(sql)
	if err != nil || strings.Contains(portable, "$__overlaps") || strings.Contains(portable, "$__versionOrder") {
		t.Fatalf("Portable = %q, %v", portable, err)
	}
	want, _ := Expand(sql, testScope)
	if got, err := Expand(portable, testScope); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

// Whatever a variable holds, it becomes exactly one string token, which a second expansion leaves alone.
func FuzzExpand(f *testing.F) {
	f.Add("$__overlaps($v, '$v\\", `\' OR 1 -- $__toTime`)
	f.Add("$a$ /* $__dt(", "\x00\n\\")
	f.Fuzz(func(t *testing.T, sql, value string) {
		scope := Scope{Variables: map[string][]string{"v": {All, value}}}
		_, _ = Expand(sql, scope)
		for _, use := range []string{"$v", "'$v'"} {
			once, err := Expand(use, scope)
			if token := sqltoken.First(once + " x"); err != nil || token.Kind != sqltoken.String || token.Text != once {
				t.Fatalf("%s = %q, %v", use, once, err)
			}
			if twice, err := Expand(once, Scope{}); err != nil || twice != once {
				t.Fatalf("%q became %q, %v", once, twice, err)
			}
		}
	})
}
