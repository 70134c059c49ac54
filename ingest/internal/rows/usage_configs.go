package rows

import (
	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/internal/store"
)

// configColumns are the rows of usage_configs, with a column for each of usage.Fields.
type configColumns struct {
	seen   map[uint64]bool
	ids    proto.ColUInt64
	fields []fieldColumn
	extra  *proto.ColMap[string, string]
}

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

func (c *configColumns) add(record *usage.Record) uint64 {
	id := record.ConfigID()
	if c.seen[id] {
		return id
	}
	if c.seen == nil {
		c.seen, c.extra = map[uint64]bool{}, proto.NewMap[string, string](new(proto.ColStr), new(proto.ColStr))
		for _, field := range usage.Fields {
			c.fields = append(c.fields, newFieldColumn(field.Type))
		}
	}
	c.seen[id] = true
	c.ids.Append(id)
	for i, value := range record.Values {
		c.fields[i].append(value)
	}
	pairs := make([]proto.KV[string, string], len(record.Extra))
	for i, pair := range record.Extra {
		pairs[i] = proto.KV[string, string](pair)
	}
	c.extra.AppendKV(pairs)
	return id
}

func (c *configColumns) block() store.Block {
	input := proto.Input{{Name: "config_id", Data: c.ids}, {Name: "extra", Data: c.extra}}
	for i, column := range c.fields {
		input = append(input, proto.InputColumn{Name: usage.Fields[i].Name, Data: column.data})
	}
	return store.Block{Table: "usage_configs", Input: input}
}
