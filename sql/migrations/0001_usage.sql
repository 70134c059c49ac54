-- An origin says where a row came from, as one string whose order picks the
-- winner when a row arrives by several ways: a digit for how the host is known
-- (1 stated, 2 the daemon's, 3 the sender's address, 4 unknown), the host, a
-- NUL, the path, a NUL, the labels as JSON. The least wins.

-- Every start and heartbeat. A start's settings are in usage_configs.
-- Small granules keep a lookup of scattered UUIDs from reading the whole table.
-- Merging ten parts at a time rewrites each row less often.
-- shard by: CRC32(left(uuid, 2))
CREATE TABLE IF NOT EXISTS usage_records (
    uuid      String CODEC(ZSTD(1)),
    log_time  DateTime64(9, 'UTC') CODEC(Delta, ZSTD(1)),
    config_id SimpleAggregateFunction(max, UInt64) CODEC(ZSTD(1)), -- 0 for a heartbeat
    origin    SimpleAggregateFunction(min, LowCardinality(String)),
    extra     SimpleAggregateFunction(max, LowCardinality(String)) -- a heartbeat's other keys, as JSON
) ENGINE = AggregatingMergeTree
ORDER BY (uuid, log_time)
SETTINGS index_granularity = 512, min_compress_block_size = 16384, min_parts_to_merge_at_once = 10;

-- Each distinct start record, less its uuid and time. The id is a hash of the rest.
-- shard by: config_id
CREATE TABLE IF NOT EXISTS usage_configs (
    config_id UInt64,
    model_architecture LowCardinality(Nullable(String)),
    vllm_version LowCardinality(Nullable(String)),
    context LowCardinality(Nullable(String)),
    source LowCardinality(Nullable(String)),
    provider LowCardinality(Nullable(String)),
    num_cpu Nullable(Int64),
    cpu_type LowCardinality(Nullable(String)),
    cpu_family_model_stepping LowCardinality(Nullable(String)),
    total_memory Nullable(Int64),
    architecture LowCardinality(Nullable(String)),
    platform LowCardinality(Nullable(String)),
    cuda_runtime LowCardinality(Nullable(String)),
    xpu_runtime LowCardinality(Nullable(String)),
    gpu_count Nullable(Int64),
    gpu_type LowCardinality(Nullable(String)),
    gpu_memory_per_device Nullable(Int64),
    env_var_json LowCardinality(Nullable(String)),
    dtype LowCardinality(Nullable(String)),
    quantization LowCardinality(Nullable(String)),
    kv_cache_dtype LowCardinality(Nullable(String)),
    block_size Nullable(Int64),
    gpu_memory_utilization Nullable(Float64),
    kv_cache_memory_bytes Nullable(Int64),
    tensor_parallel_size Nullable(Int64),
    pipeline_parallel_size Nullable(Int64),
    data_parallel_size Nullable(Int64),
    enable_expert_parallel Nullable(Bool),
    all2all_backend LowCardinality(Nullable(String)),
    kv_connector LowCardinality(Nullable(String)),
    enable_lora Nullable(Bool),
    enable_prompt_adapter Nullable(Bool),
    enable_prefix_caching Nullable(Bool),
    enforce_eager Nullable(Bool),
    disable_custom_all_reduce Nullable(Bool),
    max_model_len Nullable(Int64),
    max_num_seqs Nullable(Int64),
    max_num_batched_tokens Nullable(Int64),
    num_experts Nullable(Int64),
    num_redundant_experts Nullable(Int64),
    enable_eplb Nullable(Bool),
    attention_backend LowCardinality(Nullable(String)),
    compilation_mode LowCardinality(Nullable(String)),
    spec_decode_method LowCardinality(Nullable(String)),
    num_speculative_tokens Nullable(Int64),
    extra Map(String, String)
) ENGINE = ReplacingMergeTree
ORDER BY config_id;

-- UUIDs that have records which engine_cache may not reflect. A mark is written
-- after its records and before their checkpoint, and cleared by a row with done = 1.
-- shard by: CRC32(prefix)
CREATE TABLE IF NOT EXISTS usage_changes (
    prefix    String, -- the first two bytes of each of the uuids
    change_id UInt64,
    uuids     Array(String) CODEC(NONE),
    done      UInt8 DEFAULT 0,
    marked_at DateTime('UTC') DEFAULT now()
) ENGINE = ReplacingMergeTree(done)
ORDER BY (prefix, change_id)
TTL marked_at + INTERVAL 10 MINUTE DELETE WHERE done = 1
SETTINGS min_parts_to_merge_at_once = 10;

-- The rows of _derived_engines, kept so that queries need not read heartbeats.
-- More records never give a UUID fewer engines, so replacing by ordinal leaves no stale row.
-- shard by: CRC32(left(uuid, 2))
CREATE TABLE IF NOT EXISTS engine_cache (
    uuid         String,
    ordinal      UInt32,
    started_at   DateTime64(9, 'UTC'),
    last_seen_at DateTime64(9, 'UTC'),
    heartbeats   UInt64,
    config_id    UInt64,
    host         LowCardinality(String),
    path         LowCardinality(String),
    labels       Map(String, String),
    forked       Bool,
    forked_times Array(Int64),
    capped       Bool,
    version      UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY (uuid, ordinal)
SETTINGS index_granularity = 2048;

-- shard by: source_id
CREATE TABLE IF NOT EXISTS rejected_records (
    source_id   UInt64,
    offset      UInt64,
    line_hash   UInt64,
    line_number SimpleAggregateFunction(max, UInt64),
    kind        SimpleAggregateFunction(max, String),
    reason      SimpleAggregateFunction(max, String),
    line        SimpleAggregateFunction(max, String) CODEC(ZSTD(1)),
    origin      SimpleAggregateFunction(min, String),
    time        SimpleAggregateFunction(min, DateTime64(3, 'UTC'))
) ENGINE = AggregatingMergeTree
ORDER BY (source_id, offset, line_hash)
TTL toDateTime(time) + INTERVAL 90 DAY;

-- Where each log or document has been seen, and how much of it.
-- shard by: source_id
CREATE TABLE IF NOT EXISTS source_origins (
    source_id  UInt64,
    origin     String,
    kind       SimpleAggregateFunction(max, String),
    length     SimpleAggregateFunction(max, UInt64),
    lines      SimpleAggregateFunction(max, UInt64),
    seen_at    SimpleAggregateFunction(max, DateTime64(9, 'UTC')),
    retired_at SimpleAggregateFunction(max, DateTime64(9, 'UTC')), -- other content replaced it at this origin
    diverged   SimpleAggregateFunction(max, UInt8) -- this origin shared only its first lines
) ENGINE = AggregatingMergeTree
ORDER BY (source_id, origin);

-- What each log is known to hold, so that two logs that begin alike are told
-- apart: two bytes of a running hash for each line, and for a last line with no
-- newline its length and hash.
-- shard by: source_id
CREATE TABLE IF NOT EXISTS source_claims (
    source_id   UInt64,
    end_line    UInt64,
    claim_id    UInt64,
    digests     String CODEC(NONE),
    tail_length UInt64,
    tail_hash   UInt64,
    withdrawn   UInt8
) ENGINE = ReplacingMergeTree(withdrawn)
ORDER BY (source_id, end_line, claim_id)
SETTINGS index_granularity = 256, index_granularity_bytes = 262144;
