package ingest

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/bench"
	"github.com/tachograph/tacho/ingest/internal/format/gpu"
	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/ingest/internal/stream"
)

func (l *factList) Damage(number int64, reason string) {
	l.Facts = append(l.Facts, Fact{Line: number, Kind: "rejected", Text: reason, Value: math.NaN()})
}

func (l *factList) Object(kind string, number int64, text []byte) {
	list := map[string]func(int64, []byte) error{
		stream.KindUsage: l.usageRecord, stream.KindGPU: l.gpuSample, stream.KindBenchmark: l.document,
	}[kind]
	if err := list(number, text); err != nil {
		l.Damage(number, err.Error())
	}
}

func (l *factList) addValues(of Fact, texts map[string]string, numbers map[string]float64) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		of.Kind, of.Name, of.Text, of.Value = "text", name, texts[name], math.NaN()
		l.Facts = append(l.Facts, of)
	}
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		of.Kind, of.Name, of.Text, of.Value = "number", name, "", numbers[name]
		l.Facts = append(l.Facts, of)
	}
}

func (l *factList) document(number int64, text []byte) error {
	document, err := bench.Parse(text, l.zone)
	for _, entry := range document.Entries {
		l.addValues(Fact{Line: number, Time: entry.Time, Subject: l.begin(entry.Kind)}, entry.Texts, entry.Numbers)
	}
	return err
}

func (l *factList) usageRecord(number int64, text []byte) error {
	record, err := new(usage.Parser).Parse(text)
	if err != nil {
		return err
	}
	fact := Fact{Line: number, Time: time.Unix(0, record.Time).UTC(), Subject: string(record.UUID), Kind: "heartbeat", Value: math.NaN()}
	if record.Start {
		fact.Kind = "start"
	}
	texts, numbers := map[string]string{}, map[string]float64{}
	for i, value := range record.Values {
		switch field := usage.Fields[i]; {
		case !value.Set:
		case field.Type == usage.Text:
			texts[field.Name] = value.Text
		case field.Type == usage.Flag:
			texts[field.Name] = strconv.FormatBool(value.Integer != 0)
		default:
			numbers[field.Name] = value.Real + float64(value.Integer)
		}
	}
	for _, pair := range record.Extra {
		texts[pair.Key] = pair.Value
	}
	l.Facts = append(l.Facts, fact)
	l.addValues(fact, texts, numbers)
	return nil
}

func (l *factList) gpuSample(number int64, text []byte) error {
	sample, err := gpu.Parse(text)
	if err != nil {
		return err
	}
	fact := Fact{Line: number, Time: sample.Time, Subject: sample.UUID, Kind: "gpu_sample", Name: "memory_used_bytes", Text: sample.Name, Value: math.NaN()}
	if sample.MemoryUsedBytes != nil {
		fact.Value = float64(*sample.MemoryUsedBytes)
	}
	l.Facts = append(l.Facts, fact)
	return nil
}
