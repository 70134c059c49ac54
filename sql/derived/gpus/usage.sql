-- Each GPU's latest sample, beside what running engines reserved on it.

-- table
-- shard by: CRC32(gpu_uuid)
CREATE TABLE IF NOT EXISTS stored_gpu_usage (
    gpu_uuid String, host String, labels Map(String, String), gpu_index UInt16, gpu_name String, sampled_at DateTime64(3, 'UTC'),
    engines Nullable(UInt64), reserved_bytes Nullable(Int64), host_engines UInt64, host_reserved_bytes Nullable(Int64),
    memory_used_bytes Nullable(UInt64), memory_total_bytes Nullable(UInt64), utilization Nullable(Float64),
    power_w Nullable(Float64), temperature_c Nullable(Float64), processes Nullable(UInt64),
    due_at DateTime64(3, 'UTC'),
    gone Bool, row_version UInt64, changed_at UInt64
) ENGINE = ReplacingMergeTree(row_version)
ORDER BY (gpu_uuid);

-- due
SELECT DISTINCT 'use of GPUs', '', toInt64(0) FROM $__current(stored_gpu_usage, due_at <= now64(3) AND sampled_at >= now() - INTERVAL 15 MINUTE);

-- fragment: ifSampled
-- The one unit, if any GPU has a sample of the last $1 minutes.
SELECT '' AS unit FROM gpu_process_spans WHERE pid = 0 AND last_seen_at >= now() - INTERVAL $1 MINUTE LIMIT 1

-- step: use of GPUs
-- into: stored_gpu_usage
-- after: samples, engines, engines' GPUs
-- needs: gpu_process_spans
-- changed
$__ifSampled(15);

-- rows
WITH
    latest AS (
        SELECT *, count() OVER (PARTITION BY host) AS host_gpus, groupArray((gpu_uuid, time, processes IS NULL, pids)) OVER (PARTITION BY host) AS host_samples
        FROM (
            SELECT * FROM gpu_samples
            WHERE time >= now() - INTERVAL 15 MINUTE
            ORDER BY time DESC
            LIMIT 1 BY gpu_uuid
        ) AS s
        ANY LEFT JOIN (
            SELECT toString(gpu_uuid) AS gpu, argMax(CAST(r.pids AS Array(UInt32)), time) AS pids
            FROM gpu_readings AS r
            WHERE time >= now() - INTERVAL 15 MINUTE
            GROUP BY gpu
        ) AS p ON p.gpu = s.gpu_uuid
    ),

    -- An engine's places are (GPU, when its process was last seen there, bytes reserved there, its pid).
    running_engines AS (
        SELECT e.host AS host, groupArray(CAST((e.reserved_bytes, t.places), 'Tuple(bytes Nullable(Int64), places Array(Tuple(String, DateTime64(3), Nullable(Int64), UInt32)))')) AS all_engines,
            min(e.last_seen_at) AS least_seen_at
        FROM (SELECT * FROM engines WHERE running) AS e
        LEFT JOIN (
            SELECT engine_id, groupArray((gpu_uuid, sampled_at, reserved_bytes, pid)) AS places FROM engine_gpus WHERE running GROUP BY engine_id
        ) AS t ON t.engine_id = e.engine_id
        WHERE e.host != '' AND (e.gpus IS NOT NULL OR NOT e.start_seen)
        GROUP BY e.host
    ),

    placed AS (
        SELECT
            g.*, if(empty(r.all_engines), $__never, toDateTime64(least_seen_at + $__runningFor, 3, 'UTC')) AS due_at,
            -- An engine counts as running for 15 minutes after its last record, but the samples can tell that its process has gone.
            -- A later sample does not show that by itself: it may have come since the places were derived.
            arrayFilter(engine -> empty(engine.places) OR arrayExists(place ->
                NOT arrayExists(sample -> sample.1 = place.1 AND sample.2 > place.2 AND NOT sample.3 AND NOT has(sample.4, place.4), g.host_samples), engine.places),
                r.all_engines) AS live,
            arrayMap(engine -> engine.bytes, live) AS host_shares,
            arrayMap(place -> place.3, arrayFilter(place -> place.1 = g.gpu_uuid, arrayFlatten(arrayMap(engine -> engine.places, live)))) AS tied_shares,
            if(g.host_gpus = 1, host_shares, tied_shares) AS shares,
            -- In a container the driver may list no process, so an empty list counts only on an empty GPU.
            g.host_gpus = 1
                OR NOT arrayExists(engine -> empty(engine.places), live)
                OR ifNull(g.processes = length(tied_shares) AND (g.processes > 0 OR g.memory_used_bytes < g.memory_total_bytes / 20), false) AS settled
        FROM latest AS g
        LEFT JOIN running_engines AS r ON r.host = g.host
    )
SELECT
    host, labels, gpu_index, gpu_uuid, gpu_name, time AS sampled_at,
    if(settled, length(shares), NULL) AS engines,
    if(settled AND NOT has(shares, NULL), arraySum(share -> ifNull(share, 0), shares), NULL) AS reserved_bytes,
    length(live) AS host_engines,
    if(has(host_shares, NULL), NULL, arraySum(share -> ifNull(share, 0), host_shares)) AS host_reserved_bytes,
    memory_used_bytes, memory_total_bytes, utilization, power_w, temperature_c, processes, due_at
FROM placed;
