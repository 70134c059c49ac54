package datasource

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/tachograph/tacho/dashboards"
)

// baseType finds the name of a ClickHouse type inside the wrappers that do not change its values.
var baseType = regexp.MustCompile(`^(?:Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )*(\w*)`)

// newField gives one column of r its Grafana type. Every field is nullable.
func newField(r *result, index int) (*data.Field, error) {
	switch baseType.FindStringSubmatch(r.Columns[index].Type)[1] {
	case "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32":
		return convert(r, index, func(cell any) (int64, error) { return strconv.ParseInt(text(cell), 10, 64) })
	case "UInt64":
		return convert(r, index, func(cell any) (uint64, error) { return strconv.ParseUint(text(cell), 10, 64) })
	case "Float32", "Float64", "BFloat16", "Decimal", "Int128", "Int256", "UInt128", "UInt256":
		return convert(r, index, parseFloat)
	case "Bool":
		return convert(r, index, func(cell any) (bool, error) { return strconv.ParseBool(text(cell)) })
	case "Date", "Date32":
		return convert(r, index, func(cell any) (time.Time, error) { return time.Parse(time.DateOnly, text(cell)) })
	case "DateTime", "DateTime64":
		return convert(r, index, func(cell any) (time.Time, error) { return time.Parse(time.RFC3339Nano, text(cell)) })
	case "Array", "Map", "Tuple", "Nested", "JSON":
		return convert(r, index, func(cell any) (json.RawMessage, error) { return json.Marshal(cell) })
	}
	return convert(r, index, func(cell any) (string, error) { return text(cell), nil })
}

func convert[T any](r *result, index int, parse func(cell any) (T, error)) (*data.Field, error) {
	column := r.Columns[index]
	values := make([]*T, len(r.Rows))
	for i, row := range r.Rows {
		if row[index] == nil {
			continue
		}
		value, err := parse(row[index])
		if err != nil {
			return nil, fmt.Errorf("column %s, of type %s: %w; select toString(%[1]s) instead", column.Name, column.Type, err)
		}
		values[i] = &value
	}
	field := data.NewField(column.Name, nil, values)
	if unit := dashboards.UnitOf(column.Name); unit != dashboards.Plain && field.Type().Numeric() {
		field.Config = &data.FieldConfig{Unit: unit.GrafanaID()}
	}
	return field, nil
}

func parseFloat(cell any) (float64, error) {
	if cell == "-nan" {
		return math.NaN(), nil
	}
	return strconv.ParseFloat(text(cell), 64)
}

// text writes any cell as a string, and NULL as an empty one.
func text(cell any) string {
	switch cell := cell.(type) {
	case nil:
		return ""
	case string:
		return cell
	case json.Number:
		return cell.String()
	}
	encoded, _ := json.Marshal(cell) // it was decoded from JSON
	return string(encoded)
}
