// Package rows encodes what a pipeline has read as ClickHouse's columns.
package rows

import (
	"fmt"
	"reflect"
	"time"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/internal/store"
)

// Of encodes structs whose fields name their columns in a ch tag. It is for tables with few rows.
func Of[T any](table string, rows []T) store.Block {
	block := store.Block{Table: table}
	list, row := reflect.ValueOf(rows), reflect.TypeFor[T]()
	if row.Kind() == reflect.Pointer {
		row = row.Elem()
	}
	for _, field := range reflect.VisibleFields(row) {
		if name := field.Tag.Get("ch"); name != "" && name != "-" {
			block.Input = append(block.Input, proto.InputColumn{Name: name, Data: columnOf(list, field)})
		}
	}
	return block
}

func columnOf(list reflect.Value, field reflect.StructField) proto.ColInput {
	switch reflect.Zero(field.Type).Interface().(type) {
	case uint64:
		return fill(new(proto.ColUInt64), list, field)
	case int64:
		return fill(new(proto.ColInt64), list, field)
	case uint8:
		return fill(new(proto.ColUInt8), list, field)
	case bool:
		return fill(new(proto.ColBool), list, field)
	case string:
		return fill(new(proto.ColStr), list, field)
	case time.Time:
		return fill(new(nanoTimes), list, field)
	case []uint64:
		return fill(new(proto.ColUInt64).Array(), list, field)
	case []int64:
		return fill(new(proto.ColInt64).Array(), list, field)
	case []string:
		return fill(new(proto.ColStr).Array(), list, field)
	case map[string]string:
		return fill(new(sortedMaps).init(), list, field)
	}
	panic(fmt.Sprintf("no column for %s, a %s", field.Name, field.Type))
}

type columnFor[V any] interface {
	proto.ColInput
	Append(V)
}

func fill[V any](column columnFor[V], list reflect.Value, field reflect.StructField) proto.ColInput {
	for i := range list.Len() {
		column.Append(reflect.Indirect(list.Index(i)).FieldByIndex(field.Index).Interface().(V))
	}
	return column
}

// nanoTimes sends nanoseconds since 1970 as times, with no conversion on either side.
type nanoTimes struct{ proto.ColInt64 }

func (nanoTimes) Type() proto.ColumnType { return "DateTime64(9, 'UTC')" }

func (c *nanoTimes) Append(t time.Time) {
	if t.IsZero() {
		t = time.Unix(0, 0)
	}
	c.ColInt64.Append(t.UnixNano())
}

// sortedMaps orders the keys, which ClickHouse shows as they were sent.
type sortedMaps struct{ *proto.ColMap[string, string] }

func (c *sortedMaps) init() *sortedMaps {
	c.ColMap = proto.NewMap(new(proto.ColStr), new(proto.ColStr))
	return c
}

func (c *sortedMaps) Append(values map[string]string) { c.AppendKV(sortedPairs(values)) }
