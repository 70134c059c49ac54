package rows

import (
	"maps"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/tachograph/tacho/ingest/internal/format/bench"
	"github.com/tachograph/tacho/internal/store"
)

// DocumentTable holds benchmark plans and results, by source_id.
const DocumentTable = "document_entries"

// Documents collects benchmark plans and results. The zero value is ready.
type Documents struct {
	documents []placedDocument
}

type placedDocument struct {
	source, offset uint64
	bench.Document
}

// Append adds the document that starts at offset.
func (d *Documents) Append(sourceID uint64, offset int64, document bench.Document) {
	d.documents = append(d.documents, placedDocument{sourceID, uint64(offset), document})
}

// Blocks gives the insert, if there are rows.
func (d *Documents) Blocks() []store.Block {
	if len(d.documents) == 0 {
		return nil
	}
	var source, offset proto.ColUInt64
	var position proto.ColUInt32
	var kind proto.ColStr
	var times optionalTimes
	texts := proto.NewMap(new(proto.ColStr), new(proto.ColStr))
	numbers := proto.NewMap(new(proto.ColStr), new(proto.ColFloat64))
	for _, document := range d.documents {
		for i, entry := range document.Entries {
			source.Append(document.source)
			offset.Append(document.offset)
			position.Append(uint32(i))
			kind.Append(entry.Kind)
			times.append(max(0, entry.Time.UnixMilli()))
			texts.AppendKV(sortedPairs(entry.Texts))
			numbers.AppendKV(sortedPairs(entry.Numbers))
		}
	}
	return []store.Block{{Table: DocumentTable, Input: proto.Input{
		{Name: "source_id", Data: &source}, {Name: "offset", Data: &offset}, {Name: "position", Data: &position},
		{Name: "kind", Data: &kind}, {Name: "time", Data: &times}, {Name: "texts", Data: texts}, {Name: "numbers", Data: numbers},
	}}}
}

// Reset empties d.
func (d *Documents) Reset() { d.documents = nil }

func sortedPairs[V any](values map[string]V) []proto.KV[string, V] {
	var pairs []proto.KV[string, V]
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, proto.KV[string, V]{Key: key, Value: values[key]})
	}
	return pairs
}
