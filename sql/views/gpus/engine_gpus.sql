-- One row per engine and GPU on which its process could be told: what it reserved there, beside what it used.
-- A process belongs to an engine of its host whose start record came within 5 minutes of the process's own start,
-- while it lived. An engine stays untied if its processes fit another engine too, or outnumber its GPUs.
CREATE OR REPLACE VIEW engine_gpus (
    engine_id String COMMENT 'The engine, as in engines.',
    host String COMMENT 'The machine.',
    labels Map(String, String) COMMENT 'The engine''s labels.',
    path String COMMENT 'The file that held the engine''s start record.',
    model_architecture Nullable(String) COMMENT 'The model''s class.',
    vllm_version Nullable(String) COMMENT 'vLLM''s version.',
    started_at DateTime64(9, 'UTC') COMMENT 'Time of the engine''s start record.',
    last_seen_at DateTime64(9, 'UTC') COMMENT 'Time of the engine''s last record.',
    running Bool COMMENT 'Whether the engine has a record from the last 15 minutes.',
    gpu_index UInt16 COMMENT 'The GPU''s number on its host.',
    gpu_uuid String COMMENT 'The GPU''s own id.',
    gpu_name String COMMENT 'The GPU''s product name.',
    pid UInt32 COMMENT 'The process, as the driver reports it.',
    process_name String COMMENT 'The kernel''s short name for the process.',
    sampled_at DateTime64(3, 'UTC') COMMENT 'When the process was last seen on the GPU.',
    reserved_bytes Nullable(Int64) COMMENT 'gpu_memory_utilization of this GPU''s memory. NULL where kv_cache_memory_bytes overrides it.',
    memory_used_bytes Nullable(UInt64) COMMENT 'Memory that the process held at sampled_at.',
    peak_memory_bytes Nullable(UInt64) COMMENT 'The most that it held in any sample.'
) AS
WITH
    300000 AS window_ms,
    2000 AS clock_slack_ms, -- the kernel's start times are good to about a second

    -- Slots of one window turn the range condition into an equality. Merging the cache's versions of
    -- only the engines that fit costs far less than reading the engines view.
    -- The host in each key and partition lets a filter on it through.
    candidates AS (
        SELECT
            e.host AS host, concat(uuid, ':', toString(toUnixTimestamp64Nano(started_at))) AS engine_id, started_at, config_id,
            argMax(e.labels, version) AS labels, argMax(e.path, version) AS path, argMax(e.last_seen_at, version) AS last_seen_at,
            gpu_uuid, gpu_index, gpu_name, pid, process_name, sampled_at, memory_used_bytes, peak_bytes AS peak_memory_bytes,
            count() OVER (PARTITION BY e.host, gpu_uuid, pid, started_ms) AS fitting_engines,
            max(peak_bytes) OVER (PARTITION BY e.host, uuid, started_at) AS largest_bytes
        FROM (SELECT * FROM engine_cache) AS e
        INNER JOIN (
            SELECT * EXCEPT labels, arrayJoin(range(intDiv(started_ms - clock_slack_ms, window_ms), intDiv(started_ms, window_ms) + 2)) AS slot
            FROM _gpu_spans
            WHERE started_ms != 0 AND host != ''
        ) AS p ON p.host = e.host AND p.slot = intDiv(toUnixTimestamp64Milli(started_at), window_ms)
        WHERE config_id != 0 AND toUnixTimestamp64Milli(started_at) - started_ms BETWEEN -clock_slack_ms AND window_ms AND sampled_at >= started_at
        GROUP BY e.host, uuid, started_at, config_id, gpu_uuid, gpu_index, gpu_name, pid, started_ms, process_name, sampled_at, memory_used_bytes, peak_bytes
    ),

    -- An API server, or a rank that peeks at its neighbours, holds only a CUDA context. It is no rival of a worker.
    workers AS (
        SELECT *, count() OVER (PARTITION BY host, engine_id) AS engine_processes
        FROM candidates
        WHERE fitting_engines = 1 AND ifNull(peak_memory_bytes >= largest_bytes / 10, true)
    )
SELECT
    engine_id, host, labels, path, model_architecture, vllm_version, started_at, last_seen_at,
    toBool(last_seen_at >= now64(9) - INTERVAL 15 MINUTE) AS running,
    gpu_index, gpu_uuid, gpu_name, pid, process_name, sampled_at,
    if(kv_cache_memory_bytes IS NULL, accurateCastOrNull(round(gpu_memory_utilization * gpu_memory_per_device), 'Int64'), NULL) AS reserved_bytes,
    memory_used_bytes, peak_memory_bytes
FROM workers AS w
ANY LEFT JOIN usage_configs AS c ON c.config_id = w.config_id
WHERE engine_processes <= coalesce(tensor_parallel_size, 1) * coalesce(pipeline_parallel_size, 1);
