package console

import (
	"math"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tachograph/tacho/dashboards"
)

func TestValueAxisHoldsItsValuesInFewTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		high := math.Pow(10, rapid.Float64Range(-4, 15).Draw(t, "exponent"))
		unit := rapid.SampledFrom([]dashboards.Unit{dashboards.Plain, dashboards.Count, dashboards.Seconds, dashboards.Bytes, dashboards.Share}).Draw(t, "unit")
		if a := valueAxis(0, high, unit); a.high < high*(1-1e-6) || len(a.Ticks) < 2 || len(a.Ticks) > 7 {
			t.Errorf("%v gets an axis to %v with the ticks %v", high, a.high, a.Ticks)
		}
	})
}

func TestLinesBreakAtPausesButNotAtAChangeOfRate(t *testing.T) {
	got := unbroken([]float64{0, 3600, 7200, 7260, 7320, 90000, 90060}, 60)
	if diff := cmp.Diff([][]float64{{0, 3600, 7200, 7260, 7320}, {90000, 90060}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTimeRangeDefaultsToTheData(t *testing.T) {
	at := func(text string) time.Time {
		t, _ := time.Parse("2006-01-02 15:04", text)
		return t
	}
	now := at("2026-09-14 12:00")
	for _, c := range []struct{ name, query, first, last, from, to string }{
		{"an old file", "", "2024-01-01 00:00", "2024-02-01 00:00", "2024-01-01 00:00", "2024-02-01 00:00"},
		{"live data", "", "2026-09-01 00:00", "2026-09-14 11:52", "2026-09-01 00:00", "2026-09-14 12:00"},
		{"one record", "", "2024-01-01 08:00", "2024-01-01 08:00", "2024-01-01 07:50", "2024-01-01 08:00"},
		{"no times", "", "", "", "2026-09-14 11:50", "2026-09-14 12:00"},
		{"a preset", "from=7d", "2024-01-01 00:00", "2024-02-01 00:00", "2026-09-07 12:00", "2026-09-14 12:00"},
		{"a browser's input", "from=2024-01-05T10:30&to=2024-01-06T10:30:00", "", "", "2024-01-05 10:30", "2024-01-06 10:30"},
	} {
		got, err := readSelection(httptest.NewRequest(http.MethodGet, "/?"+c.query, nil), at(c.first), at(c.last), now)
		if err != nil || !got.From.Truncate(time.Minute).Equal(at(c.from)) || !got.To.Truncate(time.Minute).Equal(at(c.to)) {
			t.Errorf("%s: %v to %v (%v), want %s to %s", c.name, got.From, got.To, err, c.from, c.to)
		}
	}
}
