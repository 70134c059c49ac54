-- One row per GPU sampled in the last 15 minutes: its latest sample, beside what running vLLM engines reserved on it.
CREATE OR REPLACE VIEW gpu_usage (
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Labels of the latest sample.',
    gpu_index UInt16 COMMENT 'The GPU''s number on its host.',
    gpu_uuid String COMMENT 'The GPU''s own id.',
    gpu_name String COMMENT 'The GPU''s product name.',
    sampled_at DateTime64(3, 'UTC') COMMENT 'Time of the latest sample.',
    engines Nullable(UInt64) COMMENT 'Running vLLM engines on this GPU. NULL while the host has an engine that may or may not be on it.',
    reserved_bytes Nullable(Int64) COMMENT 'What those engines reserved here. NULL if engines is, or if one of them has no known reservation.',
    host_engines UInt64 COMMENT 'Running vLLM engines on the whole host, less those whose process was seen to end. The same on each of its rows.',
    host_reserved_bytes Nullable(Int64) COMMENT 'What those engines reserved. The same on each of the host''s rows.',
    memory_used_bytes Nullable(UInt64) COMMENT 'Memory allocated by all processes.',
    memory_total_bytes Nullable(UInt64) COMMENT 'Memory installed.',
    utilization Nullable(Float64) COMMENT 'Share of time in which a kernel ran: 0 to 1.',
    power_w Nullable(Float64) COMMENT 'Power drawn, in watts.',
    temperature_c Nullable(Float64) COMMENT 'Temperature, in degrees Celsius.',
    processes Nullable(UInt64) COMMENT 'Compute processes that the driver lists.'
) AS
WITH
    latest AS (
        SELECT *, count() OVER (PARTITION BY host) AS host_gpus, groupArray((gpu_uuid, time, processes IS NULL)) OVER (PARTITION BY host) AS host_samples
        FROM (
            SELECT * FROM gpu_samples
            WHERE time >= now() - INTERVAL 15 MINUTE
            ORDER BY time DESC
            LIMIT 1 BY gpu_uuid
        )
    ),

    -- An engine's places are (GPU, when its process was last seen there, bytes reserved there).
    running_engines AS (
        SELECT e.host AS host, groupArray(CAST((e.reserved_bytes, t.places), 'Tuple(bytes Nullable(Int64), places Array(Tuple(String, DateTime64(3), Nullable(Int64))))')) AS all_engines
        FROM engines AS e
        LEFT JOIN (
            SELECT engine_id, groupArray((gpu_uuid, sampled_at, reserved_bytes)) AS places FROM engine_gpus WHERE running GROUP BY engine_id
        ) AS t ON t.engine_id = e.engine_id
        WHERE e.running AND e.host != '' AND (e.gpus IS NOT NULL OR NOT e.start_seen)
        GROUP BY e.host
    ),

    placed AS (
        SELECT
            g.*,
            -- An engine counts as running for 15 minutes after its last record, but the samples can tell that its process has gone.
            arrayFilter(engine -> empty(engine.places) OR arrayExists(place ->
                NOT arrayExists(sample -> sample.1 = place.1 AND sample.2 > place.2 AND NOT sample.3, g.host_samples), engine.places),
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
    memory_used_bytes, memory_total_bytes, utilization, power_w, temperature_c, processes
FROM placed;
