-- Boots are derived from their logs, with the ties to engines and jobs that they had. Those whose ties then turn out otherwise are written again.

-- table
-- Settings stay as the JSON that the log gave, which is far cheaper to store than hundreds of pairs.
-- With boot_id in the key, a filter on it applies before FINAL, and so before they are read.
-- unit: $__among(subject_id)
-- shard by: subject_id
CREATE TABLE IF NOT EXISTS stored_boots (
    day Int32, first_ms Int64, subject_id UInt64, log_key UInt64, workload_key UInt64, host_key UInt64, job_key UInt64, run_key UInt64,
    boot_id String, engine LowCardinality(String), engine_id Nullable(String),
    host LowCardinality(String), labels Map(String, String) CODEC(ZSTD(1)), path String CODEC(ZSTD(1)),
    workload LowCardinality(Nullable(String)), version LowCardinality(Nullable(String)), model LowCardinality(Nullable(String)),
    architecture LowCardinality(Nullable(String)), offline Nullable(Bool), start_seen Bool, came_up Bool,
    started_at Nullable(DateTime64(3, 'UTC')), first_seen_at Nullable(DateTime64(3, 'UTC')), ready_at Nullable(DateTime64(3, 'UTC')),
    ended_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    last_phase LowCardinality(Nullable(String)), outcome LowCardinality(String), cause LowCardinality(Nullable(String)),
    evidence Nullable(String) CODEC(ZSTD(1)), evidence_offset Nullable(UInt64), remedy Nullable(String) CODEC(ZSTD(1)),
    actor LowCardinality(Nullable(String)), exit_code Nullable(Int32), signature Nullable(String),
    gpu_type LowCardinality(Nullable(String)), gpus Nullable(Int64), tensor_parallel_size Nullable(Int64), max_model_len Nullable(Int64),
    gpu_memory_utilization Nullable(Float64), weights_gib Nullable(Float64), kv_cache_gib Nullable(Float64), kv_cache_tokens Nullable(Int64),
    max_concurrency Nullable(Float64), cold_start_s Nullable(Float64), download_s Nullable(Float64), weights_s Nullable(Float64),
    compile_s Nullable(Float64), graphs_s Nullable(Float64), other_s Nullable(Float64), init_s Nullable(Float64), compile_cache_hit Nullable(Bool),
    gpu_memory_gib Nullable(Float64), logged_memory_gib Nullable(Float64), free_memory_gib Nullable(Float64), graphs_gib Nullable(Float64),
    kv_cache_set_by LowCardinality(String), recurrent_state Bool,
    first_settings String CODEC(ZSTD(1)), later_settings String CODEC(ZSTD(1)), configuration LowCardinality(Nullable(String)),
    pids Array(UInt32), source_id UInt64, first_offset UInt64, last_offset UInt64, pieces Array(UInt64),
    container LowCardinality(String), port LowCardinality(String), revision LowCardinality(String),
    logged_architecture LowCardinality(Nullable(String)), logged_utilization Nullable(Float64), kv_cache_fixed Bool, logged_digest UInt64,
    logged_host LowCardinality(String), logged_labels Map(String, String) CODEC(ZSTD(1)), logged_workload LowCardinality(Nullable(String)),
    logged_verdict $__verdict CODEC(ZSTD(1)), reason_stated Bool,
    held_gpus Nullable(Int64), served_ms Int64, job_gpus Nullable(Int64), job_gpu_type LowCardinality(String), job_started_ms Int64,
    digest UInt64,
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_version row_version TYPE minmax,
    INDEX by_start first_seen_at TYPE minmax,
    INDEX by_end last_seen_at TYPE minmax,
    INDEX by_id boot_id TYPE bloom_filter,
    INDEX by_subject subject_id TYPE bloom_filter,
    INDEX by_job job_key TYPE bloom_filter
) ENGINE = ReplacingMergeTree(row_version)
PRIMARY KEY (day, first_ms)
ORDER BY (day, first_ms, subject_id, log_key, workload_key, host_key, job_key, boot_id)
SETTINGS index_granularity = 2048;

-- fragment: config
-- A stored boot's settings: the logged arguments, overridden by the engine's effective settings.
mapUpdate(JSONExtract(first_settings, 'Map(String, String)'), JSONExtract(later_settings, 'Map(String, String)'))

-- fragment: verdict
-- How a boot ended, by its log or by its job.
Tuple(outcome String, cause Nullable(String), evidence Nullable(String), evidence_offset Nullable(UInt64), remedy Nullable(String), actor Nullable(String),
    exit_code Nullable(Int32), signature Nullable(String), ended_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')))

-- fragment: withTies
-- The boots of the query $1, with what their jobs and their engines' usage records add.
SELECT
    * EXCEPT verdict,
    verdict.1 AS outcome, verdict.2 AS cause, verdict.3 AS evidence, verdict.4 AS evidence_offset, verdict.5 AS remedy, verdict.6 AS actor,
    verdict.7 AS exit_code, verdict.8 AS signature, verdict.9 AS ended_at, verdict.10 AS last_seen_at,
    toInt32(intDiv($__ms(coalesce(verdict.10, first_seen_at)), $__day)) AS day, cityHash64(host) AS host_key,
    -- Boots are compared only where this is equal.
    sipHash64(ifNull(nullIf(workload, ''), path), engine, labels['namespace'], labels['team']) AS workload_key
FROM (
    SELECT
        b.*, nullIf(t.engine_id, '') AS engine_id, t.gpu_type AS gpu_type,
        coalesce(logged_architecture, t.architecture) AS architecture,
        if(kv_cache_fixed, NULL, coalesce(logged_utilization, t.reserved_share)) AS gpu_memory_utilization,
        t.job_gpus AS job_gpus, t.job_gpu_type AS job_gpu_type, t.job_started_ms AS job_started_ms,
        coalesce(logged_memory_gib, t.device_gib) AS gpu_memory_gib,
        t.run_key AS run_key, if(logged_host = '', toString(job_host), logged_host) AS host,
        if(t.run_key = 0, logged_labels, mapSort(mapUpdate(job_labels, logged_labels))) AS labels,
        if(job_workload = '', logged_workload, toString(job_workload)) AS workload, if(judged, job_verdict, logged_verdict) AS verdict,
        -- Any further line can show that a boot outlived its job.
        cityHash64(logged_digest, t.digest, job_digest, if(job_ended, $__ms(logged_verdict.10), 0)) AS digest
    FROM ($1) AS b
    ANY LEFT JOIN (
        SELECT * FROM (SELECT subject_id, log_key, engine_id, gpu_type, architecture, reserved_share, device_gib, digest FROM stored_ties FINAL WHERE NOT gone AND $__among(subject_id)) AS e
        FULL JOIN (
            SELECT subject_id, log_key, run_key, job_host, job_labels, job_workload, job_gpus, job_gpu_type, job_started_ms, job_ended, judged, job_verdict,
                digest AS job_digest
            FROM stored_boot_jobs FINAL WHERE NOT gone AND $__among(subject_id)
        ) AS j USING (subject_id, log_key)
    ) AS t ON t.subject_id = b.subject_id AND t.log_key = b.log_key
)

-- fragment: tiedAgain
$__withTies(
    SELECT * EXCEPT (
        engine_id, gpu_type, architecture, gpu_memory_utilization, gpu_memory_gib, run_key, host, labels, workload, digest, outcome, cause, evidence, evidence_offset,
        remedy, actor, exit_code, signature, ended_at, last_seen_at, day, host_key, workload_key, job_gpus, job_gpu_type, job_started_ms)
    FROM $__current(stored_boots, $__among(subject_id))
)

-- step: logged boots
-- into: stored_boots
-- after: logs, pieces
-- slice: 4000
-- changed
$__subjects(SELECT subject_id FROM $__changedRows(log_extents, subject_id, true));

-- rows
$__withTies($__bootFigures);

-- step: scheduled boots
-- into: stored_boots
-- after: boots' jobs
-- slice: 8000
-- changed
SELECT DISTINCT toString(subject_id) AS unit FROM stored_boot_jobs WHERE $__rewritten AND changed_at >= $__from;

-- rows
$__tiedAgain;

-- step: boots
-- into: stored_boots
-- after: ties
-- slice: 8000
-- changed
SELECT toString(subject_id) AS unit FROM stored_ties WHERE $__rewritten AND changed_at >= $__from GROUP BY subject_id ORDER BY min(started_ms);

-- rows
$__tiedAgain;
