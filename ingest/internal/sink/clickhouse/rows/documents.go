package rows

import (
	"maps"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/internal/store"
)

// Documents gives the rows of benchmark plans and results.
func Documents(documents []pipeline.Document) store.Block {
	var source, offset proto.ColUInt64
	var position proto.ColUInt32
	var kind proto.ColStr
	var times optionalTimes
	texts := proto.NewMap(new(proto.ColStr), new(proto.ColStr))
	numbers := proto.NewMap(new(proto.ColStr), new(proto.ColFloat64))
	for _, document := range documents {
		for _, object := range document.Objects {
			for i, entry := range object.Entries {
				source.Append(document.ID)
				offset.Append(uint64(object.Offset))
				position.Append(uint32(i))
				kind.Append(entry.Kind)
				times.append(max(0, entry.Time.UnixMilli()))
				texts.AppendKV(sortedPairs(entry.Texts))
				numbers.AppendKV(sortedPairs(entry.Numbers))
			}
		}
	}
	return store.Block{Table: "document_entries", Input: proto.Input{
		{Name: "source_id", Data: &source}, {Name: "offset", Data: &offset}, {Name: "position", Data: &position},
		{Name: "kind", Data: &kind}, {Name: "time", Data: &times}, {Name: "texts", Data: texts}, {Name: "numbers", Data: numbers},
	}}
}

func sortedPairs[V any](values map[string]V) []proto.KV[string, V] {
	var pairs []proto.KV[string, V]
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, proto.KV[string, V]{Key: key, Value: values[key]})
	}
	return pairs
}
