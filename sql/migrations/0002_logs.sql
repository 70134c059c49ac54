-- Text logs: their lines, and the facts that the format rules take from them.
--
-- A last line without a newline is stored provisionally: tail_end is the length of its source at
-- that moment, and 0 for a finished line. `version` lets a longer or finished line replace it.

-- shard by: source_id
CREATE TABLE IF NOT EXISTS log_lines
(
    source_id    UInt64 CODEC(ZSTD(1)),
    offset       UInt64 CODEC(Delta, ZSTD(1)),
    time         Nullable(DateTime64(3, 'UTC')) CODEC(Delta(8), ZSTD(1)),
    time_carried Bool CODEC(ZSTD(1)),
    level        UInt8 COMMENT '1 DEBUG to 5 CRITICAL; 0 if the line has none' CODEC(ZSTD(1)),
    process      String CODEC(ZSTD(1)),
    pid          UInt32 CODEC(ZSTD(1)),
    location     String CODEC(ZSTD(1)),
    message      String CODEC(ZSTD(1)),
    boot_id      UInt64 CODEC(ZSTD(1)),
    tail_end     UInt64 CODEC(ZSTD(1)),
    version      UInt64 CODEC(ZSTD(1)),
    stored_at    DateTime DEFAULT now() CODEC(ZSTD(1)),
    INDEX by_time time TYPE minmax GRANULARITY 1,
    INDEX by_boot boot_id TYPE bloom_filter GRANULARITY 1,
    INDEX by_token message TYPE tokenbf_v1(16384, 2, 0) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (source_id, offset)
SETTINGS min_parts_to_merge_at_once = 10;

-- One thing that a line said about a boot or a run, its subject. Facts outlive their lines.
-- shard by: source_id
CREATE TABLE IF NOT EXISTS log_facts
(
    source_id    UInt64 CODEC(ZSTD(1)),
    of_run       Bool COMMENT 'the subject is a run, not a boot' CODEC(ZSTD(1)),
    offset       UInt64 CODEC(Delta, ZSTD(1)),
    ordinal      UInt16 COMMENT 'tells apart the facts of one line' CODEC(ZSTD(1)),
    subject_id   UInt64 CODEC(ZSTD(1)),
    time         Nullable(DateTime64(3, 'UTC')) CODEC(Delta(8), ZSTD(1)),
    time_carried Bool CODEC(ZSTD(1)),
    process      String CODEC(ZSTD(1)),
    pid          UInt32 CODEC(ZSTD(1)),
    kind         String CODEC(ZSTD(1)),
    name         String CODEC(ZSTD(1)),
    text         String CODEC(ZSTD(1)),
    value        Float64 COMMENT 'nan if there is none' CODEC(ZSTD(1)),
    threshold    Float64 COMMENT 'nan if there is none' CODEC(ZSTD(1)),
    step         UInt32 COMMENT 'position of the stage or gate in its run' CODEC(ZSTD(1)),
    evidence     String CODEC(ZSTD(1)),
    settings     String COMMENT 'a JSON object of strings' CODEC(ZSTD(1)),
    tail_end     UInt64 CODEC(ZSTD(1)),
    version      UInt64 CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (source_id, of_run, offset, ordinal);

-- How far a boot or a run reaches in its log, lines that gave no fact included.
-- shard by: source_id
CREATE TABLE IF NOT EXISTS log_extents
(
    source_id     UInt64 CODEC(ZSTD(1)),
    subject_id    UInt64,
    first_time    Nullable(DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
    last_time     Nullable(DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
    last_stats_at Nullable(DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
    offset        UInt64 COMMENT 'of its last line' CODEC(ZSTD(1)),
    tail_end      UInt64 CODEC(ZSTD(1)),
    version       UInt64 CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (source_id, subject_id, tail_end);

-- An engine's periodic statistics. A reading that the line lacks is nan.
-- shard by: source_id
CREATE TABLE IF NOT EXISTS log_stats
(
    source_id               UInt64 CODEC(ZSTD(1)),
    offset                  UInt64 CODEC(Delta, ZSTD(1)),
    boot_id                 UInt64 CODEC(ZSTD(1)),
    time                    Nullable(DateTime64(3, 'UTC')) CODEC(Delta(8), ZSTD(1)),
    engine_index            Float64 CODEC(ZSTD(1)),
    prompt_tokens_per_s     Float64 CODEC(ZSTD(1)),
    generation_tokens_per_s Float64 CODEC(ZSTD(1)),
    running                 Float64 CODEC(ZSTD(1)),
    waiting                 Float64 CODEC(ZSTD(1)),
    kv_usage_share          Float64 CODEC(ZSTD(1)),
    prefix_hit_share        Float64 CODEC(ZSTD(1)),
    new_tokens              Float64 CODEC(ZSTD(1)),
    cached_tokens           Float64 CODEC(ZSTD(1)),
    draft_acceptance_share  Float64 CODEC(ZSTD(1)),
    draft_acceptance_length Float64 CODEC(ZSTD(1)),
    tail_end                UInt64 CODEC(ZSTD(1)),
    version                 UInt64 CODEC(ZSTD(1)),
    stored_at               DateTime DEFAULT now() CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (source_id, offset)
SETTINGS min_parts_to_merge_at_once = 10;
