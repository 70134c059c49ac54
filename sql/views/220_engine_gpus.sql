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

    -- Slots of one window turn the range condition into an equality. The host in each partition lets a filter on it through.
    candidates AS (
        SELECT
            e.engine_id AS engine_id, e.host AS host, e.labels AS labels, e.path AS path,
            e.model_architecture AS model_architecture, e.vllm_version AS vllm_version,
            e.started_at AS started_at, e.last_seen_at AS last_seen_at, e.running AS running,
            coalesce(e.gpus, 1) AS gpus, e.reserved_bytes AS engine_reserved_bytes,
            p.gpu_index AS gpu_index, p.gpu_uuid AS gpu_uuid, p.gpu_name AS gpu_name,
            p.pid AS pid, p.process_name AS process_name, p.sampled_at AS sampled_at,
            p.memory_used_bytes AS memory_used_bytes, p.peak_bytes AS peak_memory_bytes,
            count() OVER (PARTITION BY e.host, p.gpu_uuid, p.pid, p.started_ms) AS fitting_engines,
            max(p.peak_bytes) OVER (PARTITION BY e.host, e.engine_id) AS largest_bytes
        FROM engines AS e
        INNER JOIN (
            SELECT *, arrayJoin(range(intDiv(started_ms - clock_slack_ms, window_ms), intDiv(started_ms, window_ms) + 2)) AS slot
            FROM _gpu_spans
            WHERE started_ms != 0 AND host != ''
        ) AS p ON p.host = e.host AND p.slot = intDiv(toUnixTimestamp64Milli(e.started_at), window_ms)
        WHERE e.start_seen
            AND toUnixTimestamp64Milli(e.started_at) - p.started_ms BETWEEN -clock_slack_ms AND window_ms
            AND p.sampled_at >= e.started_at
    ),

    -- An API server, or a rank that peeks at its neighbours, holds only a CUDA context. It is no rival of a worker.
    workers AS (
        SELECT *, count() OVER (PARTITION BY host, engine_id) AS engine_processes
        FROM candidates
        WHERE fitting_engines = 1 AND ifNull(peak_memory_bytes >= largest_bytes / 10, true)
    )
SELECT
    engine_id, host, labels, path, model_architecture, vllm_version, started_at, last_seen_at, running,
    gpu_index, gpu_uuid, gpu_name, pid, process_name, sampled_at,
    intDiv(engine_reserved_bytes, greatest(gpus, 1)) AS reserved_bytes,
    memory_used_bytes, peak_memory_bytes
FROM workers
WHERE engine_processes <= gpus;
