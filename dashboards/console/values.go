package console

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tachograph/tacho/dashboards"
	"github.com/tachograph/tacho/internal/render"
	"github.com/tachograph/tacho/query"
)

const unknownValue = "–"

// asNumber returns NaN for NULL and for anything that is not a finite number.
func asNumber(value any) float64 {
	if number, ok := value.(json.Number); ok {
		if f, err := number.Float64(); err == nil {
			return f
		}
	}
	return math.NaN()
}

func asTime(value any) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339Nano, asText(value))
	return t, err == nil
}

func asText(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return ""
	case []any:
		for _, item := range value {
			parts = append(parts, asText(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key+"="+asText(value[key]))
		}
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(parts, ", ")
}

func holdsText(column query.Column) bool {
	return strings.Contains(column.Type, "String") || strings.Contains(column.Type, "Enum")
}

// formatNumber writes a measurement for reading, not for computing with.
func formatNumber(n float64, unit dashboards.Unit) string {
	if math.IsNaN(n) {
		return unknownValue
	}
	switch unit {
	case dashboards.Plain:
		return render.Number(n)
	case dashboards.Seconds:
		return render.Duration(n)
	case dashboards.Bytes:
		return strings.Replace(render.Bytes(n), ".0 ", " ", 1)
	case dashboards.Share:
		return rounded(math.Round(n*1000)/10) + "%"
	}
	suffixes := map[dashboards.Unit]string{
		dashboards.Milliseconds: " ms", dashboards.Hours: " h", dashboards.GiB: " GiB",
		dashboards.TokensPerSecond: " tok/s", dashboards.Watts: " W", dashboards.Celsius: " °C",
	}
	return rounded(n) + suffixes[unit]
}

// rounded leaves out the decimals of large numbers.
func rounded(n float64) string {
	if math.Abs(n) >= 100 {
		n = math.Round(n)
	}
	return render.Number(n)
}

// shortPath keeps the end of a long path, which is the part that differs.
func shortPath(path string) string {
	const kept = 4
	if parts := strings.Split(path, "/"); len(parts) > kept+1 && len(path) > proseLength {
		return "…/" + strings.Join(parts[len(parts)-kept:], "/")
	}
	return path
}

// percent writes a share as an SVG length.
func percent(share float64) string { return strconv.FormatFloat(share*100, 'f', 2, 64) + "%" }
