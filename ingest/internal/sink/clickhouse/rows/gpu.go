package rows

import (
	"github.com/ClickHouse/ch-go/proto"
	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/format/gpu"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/internal/store"
)

// Readings gives the rows of gpu_readings.
func Readings(samples []pipeline.Sample) store.Block {
	var (
		times                           proto.ColInt64
		uuids, origins, names           proto.ColStr
		indexes                         proto.ColUInt16
		known                           proto.ColBool
		used, total                     = new(proto.ColUInt64).Nullable(), new(proto.ColUInt64).Nullable()
		utilization, power, temperature = new(proto.ColFloat64).Nullable(), new(proto.ColFloat64).Nullable(), new(proto.ColFloat64).Nullable()

		ends          proto.ColUInt64
		pids          proto.ColUInt32
		processNames  proto.ColStr
		starts        proto.ColInt64
		processMemory = new(proto.ColUInt64).Nullable()
	)
	for _, s := range samples {
		times.Append(s.Time.UnixMilli())
		uuids.Append(s.UUID)
		origins.Append(s.Origin)
		names.Append(s.Name)
		indexes.Append(s.Index)
		used.Append(reading(s.MemoryUsedBytes))
		total.Append(reading(s.MemoryTotalBytes))
		utilization.Append(reading(s.Utilization))
		power.Append(reading(s.PowerW))
		temperature.Append(reading(s.TemperatureC))
		known.Append(s.Processes != nil)
		for _, p := range s.Processes {
			pids.Append(p.PID)
			processNames.Append(p.Name)
			starts.Append(startedMilli(p))
			processMemory.Append(reading(p.MemoryUsedBytes))
		}
		ends.Append(uint64(pids.Rows()))
	}
	return store.Block{Table: "gpu_readings", Input: proto.Input{
		{Name: "time", Data: sampleTimes{times}},
		{Name: "gpu_uuid", Data: &uuids},
		{Name: "origin", Data: &origins},
		{Name: "gpu_index", Data: indexes},
		{Name: "gpu_name", Data: &names},
		{Name: "memory_used_bytes", Data: used},
		{Name: "memory_total_bytes", Data: total},
		{Name: "utilization", Data: utilization},
		{Name: "power_w", Data: power},
		{Name: "temperature_c", Data: temperature},
		{Name: "processes_known", Data: known},
		{Name: "pids", Data: &proto.ColArr[uint32]{Offsets: ends, Data: &pids}},
		{Name: "process_names", Data: &proto.ColArr[string]{Offsets: ends, Data: &processNames}},
		{Name: "process_starts_ms", Data: &proto.ColArr[int64]{Offsets: ends, Data: &starts}},
		{Name: "process_memory_bytes", Data: &proto.ColArr[proto.Nullable[uint64]]{Offsets: ends, Data: processMemory}},
	}}
}

// Spans gives each GPU and process of each sample as a span of one moment; the table merges them.
func Spans(samples []pipeline.Sample) store.Block {
	var (
		uuids, gpuNames, processNames proto.ColStr
		origins                       proto.ColUInt64
		pids                          proto.ColUInt32
		starts, times                 proto.ColInt64
		indexes                       proto.ColUInt16
		memory                        = new(proto.ColUInt64).Nullable()
	)
	span := func(s *pipeline.Sample, p gpu.Process) {
		uuids.Append(s.UUID)
		pids.Append(p.PID)
		starts.Append(startedMilli(p))
		origins.Append(xxh3.HashString(s.Origin))
		times.Append(s.Time.UnixMilli())
		indexes.Append(s.Index)
		gpuNames.Append(s.Name)
		processNames.Append(p.Name)
		memory.Append(reading(p.MemoryUsedBytes))
	}
	for i := range samples {
		s := &samples[i]
		span(s, gpu.Process{MemoryUsedBytes: s.MemoryUsedBytes})
		for _, p := range s.Processes {
			if p.PID != 0 {
				span(s, p)
			}
		}
	}
	return store.Block{Table: "gpu_process_spans", Input: proto.Input{
		{Name: "gpu_uuid", Data: &uuids},
		{Name: "pid", Data: pids},
		{Name: "started_ms", Data: starts},
		{Name: "origin_id", Data: origins},
		{Name: "first_seen_at", Data: sampleTimes{times}},
		{Name: "last_seen_at", Data: sampleTimes{times}},
		{Name: "peak_memory_bytes", Data: memory},
		{Name: "latest", Data: proto.ColTuple{&times, &indexes, &gpuNames, &processNames, memory}},
	}}
}

// sampleTimes is a DateTime64(3) column. ch-go's own cannot be sent to a SimpleAggregateFunction.
type sampleTimes struct{ proto.ColInt64 }

func (sampleTimes) Type() proto.ColumnType { return "DateTime64(3, 'UTC')" }

func reading[T any](value *T) proto.Nullable[T] {
	if value == nil {
		return proto.Null[T]()
	}
	return proto.NewNullable(*value)
}

func startedMilli(p gpu.Process) int64 {
	if p.StartedAt == nil {
		return 0
	}
	return p.StartedAt.UnixMilli()
}
