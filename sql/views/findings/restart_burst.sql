-- Five or more starts of one configuration on a host, each within 10 minutes of the one before, none with a heartbeat.
CREATE OR REPLACE VIEW _finding_restart_burst (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
WITH
    5 AS least_starts,
    600 AS longest_gap_s,
    5 AS together_s,       -- ranks and replicas that start together are one start
    660 AS heartbeat_due_s,

    -- A start is (seconds since 1970, whether it reached a heartbeat).
    histories AS (
        SELECT
            host, config_id, any(e.labels) AS labels, any(e.path) AS path,
            maxIf(toUnixTimestamp64Milli(started_at) / 1000, heartbeats > 0) AS last_good_start,
            arraySort(groupArray((toUnixTimestamp64Milli(started_at) / 1000, heartbeats > 0))) AS starts
        FROM engine_cache AS e FINAL
        -- Counting first is far cheaper than gathering the starts of every configuration.
        WHERE config_id != 0 AND cityHash64(host, config_id) GLOBAL IN (
            SELECT cityHash64(host, config_id) AS pair FROM engine_cache WHERE heartbeats = 0 GROUP BY pair HAVING count() >= least_starts)
        GROUP BY host, config_id
    ),

    bursts AS (
        SELECT
            host, config_id, labels, path,
            burst.1 AS times,
            arrayFilter((time, gap, position) -> position = 1 OR gap > together_s, times, arrayDifference(times), arrayEnumerate(times)) AS attempts,
            last_good_start > times[-1] AS recovered
        FROM histories
        ARRAY JOIN arrayFilter(run -> length(run) >= least_starts, arraySplit(
            (start, gap, after_heartbeat) -> start.2 OR after_heartbeat OR gap > longest_gap_s,
            starts, arrayDifference(starts.1), arrayShiftRight(starts.2, 1))) AS burst
        WHERE length(attempts) >= least_starts
    )
SELECT
    'restart_burst' AS kind,
    concat(host, '/', toString(b.config_id), '/', toString(times[1])) AS key,
    -- Until their heartbeats are due, the starts may be healthy replicas coming up in turn.
    if(attempts[least_starts] < toUnixTimestamp(now()) - heartbeat_due_s, 'warning', 'info') AS severity,
    toDateTime64(times[1], 3, 'UTC') AS first_seen_at,
    toDateTime64(times[-1], 3, 'UTC') AS last_seen_at,
    last_seen_at > now() - INTERVAL 1 HOUR AND NOT recovered AS active,
    host, labels, path,
    concat(ifNull(c.model_architecture, 'an engine'), if(host = '', '', concat(' on ', host))) AS subject,
    format('One configuration started {} times in {}, and none of them has sent a heartbeat. Usage stats cannot tell a crash from a job shorter than 10 minutes.',
        length(times), formatReadableTimeDelta(ceil((times[-1] - times[1]) / 60) * 60, 'hours')) AS summary,
    'If these were meant to stay up, import their logs and run "tacho report failures". If they are short jobs, one engine kept between them would load the model once.' AS remedy,
    format('Typically {} s apart; vLLM {}, gpu_memory_utilization {}; config_id {}',
        round(arrayReduce('medianExact', arrayPopFront(arrayDifference(attempts)))),
        ifNull(c.vllm_version, 'unknown'), ifNull(toString(round(c.gpu_memory_utilization, 3)), 'unknown'), b.config_id) AS evidence,
    map('model_architecture', c.model_architecture, 'vllm_version', c.vllm_version) AS about
FROM bursts AS b
ANY LEFT JOIN (SELECT config_id, model_architecture, vllm_version, gpu_memory_utilization FROM usage_configs) AS c ON c.config_id = b.config_id;
