package rows

import (
	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/internal/store"
)

type fieldColumn struct {
	data   proto.ColInput
	append func(usage.Value)
}

func newFieldColumn(fieldType usage.Type) fieldColumn {
	switch fieldType {
	case usage.Integer:
		return nullableField(new(proto.ColInt64), func(v usage.Value) int64 { return v.Integer })
	case usage.Real:
		return nullableField(new(proto.ColFloat64), func(v usage.Value) float64 { return v.Real })
	case usage.Flag:
		return nullableField(new(proto.ColBool), func(v usage.Value) bool { return v.Integer != 0 })
	default:
		return nullableField(new(proto.ColStr), func(v usage.Value) string { return v.Text })
	}
}

func nullableField[T any](values proto.ColumnOf[T], pick func(usage.Value) T) fieldColumn {
	column := proto.NewColNullable(values)
	return fieldColumn{column, func(v usage.Value) { column.Append(proto.Nullable[T]{Set: v.Set, Value: pick(v)}) }}
}

// Configs gives the rows of usage_configs, with a column for each of usage.Fields.
func Configs(configs map[uint64]usage.Config) store.Block {
	var ids proto.ColUInt64
	extra := proto.NewMap(new(proto.ColStr), new(proto.ColStr))
	input, fields := proto.Input{{Name: "config_id", Data: &ids}, {Name: "extra", Data: extra}}, make([]fieldColumn, len(usage.Fields))
	for i, field := range usage.Fields {
		fields[i] = newFieldColumn(field.Type)
		input = append(input, proto.InputColumn{Name: field.Name, Data: fields[i].data})
	}
	for id, config := range configs {
		ids.Append(id)
		for i, value := range config.Values() {
			fields[i].append(value)
		}
		pairs := make([]proto.KV[string, string], len(config.Extra))
		for i, pair := range config.Extra {
			pairs[i] = proto.KV[string, string](pair)
		}
		extra.AppendKV(pairs)
	}
	return store.Block{Table: "usage_configs", Input: input}
}
