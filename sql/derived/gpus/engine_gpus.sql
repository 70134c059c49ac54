-- Ties the processes on GPUs to engines, as the view engine_gpus describes.

-- fragment: sampledSince
-- The time, in milliseconds, of the earliest sample that is new. With none, it is in the far future.
if($__rebuilding, 0, ifNull((SELECT minOrNull(start) FROM $__marks('samples') ARRAY JOIN starts AS start), $__ms($__never)))

-- fragment: hostDay
-- The unit of the host with the key $1 at the time $2, in milliseconds.
cityHash64($1, toInt64(intDiv($2, $__day)))

-- fragment: nearUnit
-- Whether the host with the key $1, within an hour of the time $2, is in the slice.
($__among($__hostDay($1, $2 - $__hour)) OR $__among($__hostDay($1, $2 + $__hour)))

-- table
-- A unit is the engines that started on one host on one day.
-- unit: $__among(host_day)
-- shard by: host_day
CREATE TABLE IF NOT EXISTS stored_engine_gpus (
    day Int32, host_day UInt64, engine_id String, gpu_uuid LowCardinality(String), pid UInt32, started_ms Int64,
    host LowCardinality(String), labels Map(String, String), path LowCardinality(String),
    model_architecture LowCardinality(Nullable(String)), vllm_version LowCardinality(Nullable(String)),
    started_at DateTime64(9, 'UTC'), last_seen_at DateTime64(9, 'UTC'),
    gpu_index UInt16, gpu_name LowCardinality(String), process_name LowCardinality(String), sampled_at DateTime64(3, 'UTC'),
    reserved_bytes Nullable(Int64), memory_used_bytes Nullable(UInt64), peak_memory_bytes Nullable(UInt64),
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_version row_version TYPE minmax,
    INDEX by_end last_seen_at TYPE minmax
) ENGINE = ReplacingMergeTree(row_version)
PRIMARY KEY (day, host_day)
ORDER BY (day, host_day, engine_id, gpu_uuid, pid, started_ms)
SETTINGS index_granularity = 2048;

-- step: engines' GPUs
-- into: stored_engine_gpus
-- after: samples, engines
-- needs: gpu_process_spans
-- changed
WITH sampled_hosts AS (SELECT origin_id, cityHash64(host) AS host_key FROM $__originsOf('gpu') WHERE host != '')
SELECT toString($__hostDay(host_key, nearby)) AS unit, intDiv(min(nearby), $__day) * $__day AS since
FROM (
    SELECT host_key, $__ms(started_at) AS start FROM stored_engines WHERE $__rewritten AND host_key GLOBAL IN (SELECT host_key FROM sampled_hosts)
    UNION ALL
    SELECT host_key, started_ms
    FROM (
        SELECT origin_id, started_ms FROM gpu_process_spans
        WHERE started_ms != 0 AND (gpu_uuid, pid) GLOBAL IN (SELECT gpu_uuid, pid FROM gpu_process_spans WHERE $__notBefore(last_seen_at, $__sampledSince))
    ) AS s
    INNER JOIN sampled_hosts AS h USING origin_id
)
ARRAY JOIN [start - 900000, start + 900000] AS nearby
GROUP BY unit
ORDER BY since;

-- rows
WITH
    300000 AS window_ms,
    2000 AS clock_slack_ms, -- the kernel's start times are good to about a second

    -- Slots of one window turn the range condition into an equality.
    candidates AS (
        SELECT
            e.host AS host, $__engineId AS engine_id, $__hostDay(host_key, $__ms(started_at)) AS host_day, started_at, config_id, labels, path, last_seen_at,
            gpu_uuid, gpu_index, gpu_name, pid, started_ms, process_name, sampled_at, memory_used_bytes, peak_bytes AS peak_memory_bytes,
            count() OVER (PARTITION BY gpu_uuid, pid, started_ms) AS fitting_engines,
            max(peak_bytes) OVER (PARTITION BY engine_id) AS largest_bytes
        FROM $__current(stored_engines, $__notBefore(started_at, $__since - $__hour) AND $__nearUnit(host_key, $__ms(started_at))) AS e
        INNER JOIN (
            SELECT * EXCEPT labels, arrayJoin(range(intDiv(started_ms - clock_slack_ms, window_ms), intDiv(started_ms, window_ms) + 2)) AS slot
            FROM _gpu_spans
            WHERE started_ms >= greatest($__since - $__hour, clock_slack_ms) AND host != '' AND $__nearUnit(cityHash64(host), started_ms)
        ) AS p ON p.host = e.host AND p.slot = intDiv($__ms(started_at), window_ms)
        WHERE config_id != 0 AND $__ms(started_at) - started_ms BETWEEN -clock_slack_ms AND window_ms AND sampled_at >= started_at
    ),

    -- An API server, or a rank that peeks at its neighbours, holds only a CUDA context. It is no rival of a worker.
    workers AS (
        SELECT *, count() OVER (PARTITION BY engine_id) AS engine_processes
        FROM candidates
        WHERE fitting_engines = 1 AND ifNull(peak_memory_bytes >= largest_bytes / 10, true)
    )
SELECT
    w.*, toInt32(intDiv($__ms(last_seen_at), $__day)) AS day, model_architecture, vllm_version,
    $__reservedBytes(1) AS reserved_bytes
FROM workers AS w
ANY LEFT JOIN usage_configs AS c ON c.config_id = w.config_id
WHERE engine_processes <= $__ranks;
