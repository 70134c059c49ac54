-- One row per periodic statistics line of an engine, with the draft and cache figures that follow it.
-- SGLang writes prefill and decode lines, each with its own throughput. An idle engine writes none.
-- on each shard
CREATE OR REPLACE VIEW engine_stats (
    boot_id String COMMENT 'The boot that wrote it.',
    time Nullable(DateTime64(3, 'UTC')) COMMENT 'The line''s time.',
    engine_index Nullable(Int64) COMMENT 'Which of a server''s data-parallel engines it describes.',
    prompt_tokens_per_s Nullable(Float64) COMMENT 'Prompt tokens read, since the line before.',
    generation_tokens_per_s Nullable(Float64) COMMENT 'Tokens generated, since the line before.',
    running Nullable(Int64) COMMENT 'Requests being served.',
    waiting Nullable(Int64) COMMENT 'Requests in the queue.',
    kv_usage_share Nullable(Float64) COMMENT 'Share of the KV cache in use, 0 to 1.',
    prefix_hit_share Nullable(Float64) COMMENT 'Prefix cache hit rate, 0 to 1. For SGLang, that of one prefill batch.',
    draft_acceptance_share Nullable(Float64) COMMENT 'Share of draft tokens accepted, 0 to 1.',
    draft_acceptance_length Nullable(Float64) COMMENT 'Mean tokens accepted in a step.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Labels given at ingestion.',
    path String COMMENT 'The log that it was read from.',
    source_id UInt64 COMMENT 'Identifies the log by its content, whatever its path.',
    offset UInt64 COMMENT 'The line''s offset in logs.'
) AS
SELECT
    leftPad(lower(hex(t.boot_id)), 16, '0') AS boot_id,
    time,
    accurateCastOrNull(t.engine_index, 'Int64') AS engine_index,
    if(isNaN(t.prompt_tokens_per_s), NULL, t.prompt_tokens_per_s) AS prompt_tokens_per_s,
    if(isNaN(t.generation_tokens_per_s), NULL, t.generation_tokens_per_s) AS generation_tokens_per_s,
    accurateCastOrNull(t.running, 'Int64') AS running,
    accurateCastOrNull(t.waiting, 'Int64') AS waiting,
    if(isNaN(t.kv_usage_share), NULL, t.kv_usage_share) AS kv_usage_share,
    arrayFirstOrNull(x -> isFinite(x), [t.prefix_hit_share, t.cached_tokens / (t.cached_tokens + t.new_tokens)]) AS prefix_hit_share,
    if(isNaN(t.draft_acceptance_share), NULL, t.draft_acceptance_share) AS draft_acceptance_share,
    if(isNaN(t.draft_acceptance_length), NULL, t.draft_acceptance_length) AS draft_acceptance_length,
    host, labels, path,
    t.source_id AS source_id,
    offset
FROM log_stats AS t FINAL
INNER JOIN _sources AS s ON s.source_id = t.source_id
WHERE t.tail_end = 0 OR t.tail_end >= s.length;
