-- One row per GPU per sample, with its processes in the same row so that a
-- sample is stored whole or not at all. The hour leads the key because most
-- queries read only the last minutes.
-- shard by: CRC32(gpu_uuid)
CREATE TABLE IF NOT EXISTS gpu_readings (
    time                 DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    gpu_uuid             LowCardinality(String),
    origin               SimpleAggregateFunction(min, LowCardinality(String)),
    gpu_index            SimpleAggregateFunction(max, UInt16),
    gpu_name             SimpleAggregateFunction(max, LowCardinality(String)),
    memory_used_bytes    SimpleAggregateFunction(max, Nullable(UInt64)) CODEC(ZSTD(1)),
    memory_total_bytes   SimpleAggregateFunction(max, Nullable(UInt64)) CODEC(ZSTD(1)),
    utilization          SimpleAggregateFunction(max, Nullable(Float64)) CODEC(ZSTD(1)),
    power_w              SimpleAggregateFunction(max, Nullable(Float64)) CODEC(ZSTD(1)),
    temperature_c        SimpleAggregateFunction(max, Nullable(Float64)) CODEC(ZSTD(1)),
    processes_known      SimpleAggregateFunction(any, Bool),
    pids                 SimpleAggregateFunction(any, Array(UInt32)) CODEC(ZSTD(1)),
    process_names        SimpleAggregateFunction(any, Array(String)) CODEC(ZSTD(1)),
    process_starts_ms    SimpleAggregateFunction(any, Array(Int64)) CODEC(ZSTD(1)), -- since 1970; 0 if unknown
    process_memory_bytes SimpleAggregateFunction(any, Array(Nullable(UInt64))) CODEC(ZSTD(1)),
    stored_at            SimpleAggregateFunction(max, DateTime) DEFAULT now() CODEC(Delta, ZSTD(1))
) ENGINE = AggregatingMergeTree
ORDER BY (toStartOfHour(time), gpu_uuid, time);

-- When each process was first and last seen on a GPU, and under pid 0 the GPU
-- itself. It spares views a scan of gpu_readings, and outlives those rows.
-- shard by: CRC32(gpu_uuid)
CREATE TABLE IF NOT EXISTS gpu_spans (
    gpu_uuid          LowCardinality(String),
    pid               UInt32,
    started_ms        Int64, -- of the process, since 1970; 0 if unknown
    origin            LowCardinality(String),
    first_seen_at     SimpleAggregateFunction(min, DateTime64(3, 'UTC')),
    last_seen_at      SimpleAggregateFunction(max, DateTime64(3, 'UTC')),
    peak_memory_bytes SimpleAggregateFunction(max, Nullable(UInt64)),
    -- (time in ms, GPU index, GPU name, process name, memory used): the greatest is the latest
    latest            SimpleAggregateFunction(max, Tuple(Int64, UInt16, String, String, Nullable(UInt64)))
) ENGINE = AggregatingMergeTree
ORDER BY (gpu_uuid, pid, started_ms, origin);
