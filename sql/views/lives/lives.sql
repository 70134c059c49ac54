-- The pieces of lives: one for each day in UTC, or a single one where the host has only usage records. A filter on their times reads only those that it needs.
CREATE OR REPLACE VIEW life_parts (
    life_id String COMMENT 'Its row in lives.',
    started_at DateTime64(9, 'UTC') COMMENT 'The start of this part.',
    ended_at DateTime64(9, 'UTC') COMMENT 'Its end, which is the start of the next.',
    spans $__spans COMMENT 'Figures that are each spread evenly from from_ms to to_ms, and add up. The GPU hours that are metered are those whose tokens are known.',
    running Bool COMMENT 'Whether it is the last part of a life that is running.',
    doubled Bool COMMENT 'Whether a boot and an engine that may be the same ran together in it.',
    start_timed Bool COMMENT 'Whether a log shows how long the life took to start or to fail.',
    engine_id Nullable(String) COMMENT 'As in lives, like all that follow.',
    boot_id Nullable(String) COMMENT 'Its row in boots.',
    basis String COMMENT 'What its end is taken from.',
    outcome Nullable(String) COMMENT 'That of its boot.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Those of all its sources.',
    workload Nullable(String) COMMENT 'That of its boot.',
    model Nullable(String) COMMENT 'The name or path of the model.',
    engine String COMMENT 'vllm or sglang.',
    version Nullable(String) COMMENT 'The engine''s version.',
    architecture Nullable(String) COMMENT 'The model''s class.',
    gpu_type Nullable(String) COMMENT 'The kind of GPU.',
    gpus Nullable(Int64) COMMENT 'Estimated GPUs in use. If it is NULL, the spans have no hours.',
    last_day Date COMMENT 'The day in UTC of its last moment. Rows are stored in its order, so a filter on it is the quickest.'
) AS
SELECT
    $__hex(life_key) AS life_id, started_at, ended_at, spans,
    toBool(is_last AND ifNull(p.outcome IN ('ready', 'unknown'), true) AND $__running(ended_at)) AS running, doubled, start_timed,
    engine_id, boot_id, basis::String AS basis, outcome::Nullable(String) AS outcome, host::String AS host, labels, workload::Nullable(String) AS workload,
    model::Nullable(String) AS model, engine::String AS engine, version::Nullable(String) AS version, architecture::Nullable(String) AS architecture,
    gpu_type::Nullable(String) AS gpu_type, gpus, toDate(day) AS last_day
FROM stored_life_days AS p FINAL
WHERE NOT gone
UNION ALL
SELECT
    $__hex(cityHash64($__engineId)), started_at, last_seen_at,
    [(toUnixTimestamp64Milli(started_at), toUnixTimestamp64Milli(last_seen_at),
        ifNull(gpus, 0) * (toUnixTimestamp64Nano(last_seen_at) - toUnixTimestamp64Nano(started_at)) / 3.6e12, 0, 0, 0, 0, 0, 0, NULL, NULL, false)]::$__spans,
    toBool($__running(last_seen_at)), false, false, $__engineId, NULL, 'usage', NULL, host::String, labels, nullIf(labels['workload'], ''), NULL, 'vllm',
    vllm_version::Nullable(String), model_architecture::Nullable(String), coalesce(nullIf(labels['gpu_type'], ''), c.gpu_type::Nullable(String)),
    if(c.gpu_type IS NULL, NULL, $__ranks) AS gpus, toDate(day)
FROM stored_engines AS e FINAL
GLOBAL ANY LEFT JOIN usage_configs AS c ON c.config_id = e.config_id
-- Unlike GLOBAL IN, this is applied before FINAL.
WHERE NOT gone AND host_key NOT IN (SELECT arrayJoin(assumeNotNull((SELECT groupArray(host_key) FROM stored_hosts FINAL WHERE NOT gone))));

-- One row per engine's time on GPUs, counted once however many of usage records, logs, scrapes and the scheduler saw it.
CREATE OR REPLACE VIEW lives (
    engine_id Nullable(String) COMMENT 'Its row in engines.',
    boot_id Nullable(String) COMMENT 'Its row in boots.',
    basis String COMMENT 'What tells of its time: scheduler if its job gives its end, usage if it has no log or its heartbeats go on after that, else log. A server that is only scraped has scrape.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Those of all its sources. Where they differ, the boot''s count first, then the engine''s.',
    workload Nullable(String) COMMENT 'That of its boot or its scraped server, or the label of that name.',
    model Nullable(String) COMMENT 'The name or path of the model.',
    engine String COMMENT 'vllm or sglang.',
    version Nullable(String) COMMENT 'The engine''s version.',
    architecture Nullable(String) COMMENT 'The model''s class.',
    gpu_type Nullable(String) COMMENT 'The label of that name; else its engine''s; else its host''s only kind, by samples or usage records; else its job''s.',
    gpus Nullable(Int64) COMMENT 'Estimated GPUs in use: those of its boot on its own node, else of its engine, else of a job that has no other boot.',
    started_at DateTime64(9, 'UTC') COMMENT 'The first that is known of it.',
    ended_at DateTime64(9, 'UTC') COMMENT 'Its end, or else the last that is known of it.',
    running Bool COMMENT 'Whether no end is known, and it has shown life within 15 minutes.',
    outcome Nullable(String) COMMENT 'That of its boot.',
    failed Bool COMMENT 'Whether its log shows that it failed before it came up.',
    gpu_hours Nullable(Float64) COMMENT 'gpus times its time. An engine that may be the same as some boot has only what that boot does not.',
    starting_gpu_hours Nullable(Float64) COMMENT 'The part before it was ready, unless it failed. NULL if no log shows its start.',
    failed_gpu_hours Nullable(Float64) COMMENT 'All of it, if it failed. NULL if no log shows its start.',
    serving_gpu_hours Nullable(Float64) COMMENT 'The part in which it had requests. NULL without scrapes or statistics lines.',
    idle_gpu_hours Nullable(Float64) COMMENT 'The part in which it was up and had none. NULL without scrapes or statistics lines.',
    unclassed_gpu_hours Nullable(Float64) COMMENT 'The part that is in none of those four.',
    uncertain_gpu_hours Nullable(Float64) COMMENT 'What would come on top if the engines that may be this boot are others after all.',
    prompt_tokens Nullable(UInt64) COMMENT 'Prompt tokens. An estimate from vLLM''s log leaves the cached ones out.',
    generation_tokens Nullable(UInt64) COMMENT 'Tokens generated.',
    tokens_estimated Bool COMMENT 'Whether any of its tokens come from statistics lines, and not from scrapes.',
    life_id String COMMENT 'Tells it from all other rows. It changes when its boot is tied to an engine.'
) AS
SELECT
    engine_id, boot_id, basis, host, labels, workload, model, engine, version, architecture, gpu_type, gpus, started_at, ended_at, running, outcome,
    toBool(ifNull(outcome = 'failed', false)) AS failed, if(gpus IS NULL, NULL, hours[1]) AS gpu_hours,
    if(gpus IS NULL OR NOT timed, NULL, hours[2]) AS starting_gpu_hours, if(gpus IS NULL OR NOT timed, NULL, hours[3]) AS failed_gpu_hours,
    if(gpus IS NULL OR generated IS NULL, NULL, hours[4]) AS serving_gpu_hours, if(gpus IS NULL OR generated IS NULL, NULL, hours[5]) AS idle_gpu_hours,
    if(gpus IS NULL, NULL, greatest(round(hours[1] - hours[2] - hours[3] - hours[4] - hours[5], 9), 0)) AS unclassed_gpu_hours, if(gpus IS NULL, NULL, hours[6]) AS uncertain_gpu_hours,
    accurateCastOrNull(round(prompted), 'UInt64') AS prompt_tokens, accurateCastOrNull(round(generated), 'UInt64') AS generation_tokens, tokens_estimated, life_id
FROM (
    SELECT
        life_id, engine_id, boot_id, basis, host, labels, max(p.workload) AS workload, max(p.model) AS model, engine, version, architecture, gpu_type, gpus, outcome,
        min(p.started_at) AS started_at, max(p.ended_at) AS ended_at, max(p.running) AS running, max(start_timed) AS timed,
        [sumArray(spans.3), sumArray(spans.4), sumArray(spans.5), sumArray(spans.6), sumArray(spans.7), sumArray(spans.9)] AS hours,
        sum(arrayReduce('sumOrNull', spans.10)) AS prompted, sum(arrayReduce('sumOrNull', spans.11)) AS generated,
        toBool(max(arrayExists(span -> span.12 AND span.11 IS NOT NULL, spans))) AS tokens_estimated
    FROM life_parts AS p
    GROUP BY life_id, engine_id, boot_id, basis, host, labels, engine, version, architecture, gpu_type, gpus, outcome
);
