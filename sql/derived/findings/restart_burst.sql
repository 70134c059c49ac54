-- Five or more starts of one configuration on a host, each within 10 minutes of the one before, none with a heartbeat.

-- step: restart bursts
-- into: stored_findings
-- after: engines
-- slice: 200000
-- changed
SELECT toString(host_key) AS unit, least(min($__ms(started_at)), $__nowMs) - 2 * $__hour AS since, count() AS weight
FROM stored_engines
WHERE $__changed
GROUP BY host_key
HAVING $__hasFinding(host_key) OR host_key GLOBAL IN (SELECT host_key FROM stored_engines WHERE heartbeats = 0 GROUP BY host_key HAVING count() >= 5)
ORDER BY since;

-- rows
WITH
    5 AS least_starts,
    600 AS longest_gap_s,
    5 AS together_s,       -- ranks and replicas that start together are one start
    660 AS heartbeat_due_s,

    -- A start is twice its time in milliseconds, plus 1 if it reached a heartbeat. Numbers sort far quicker than tuples.
    histories AS (
        SELECT
            host_key, config_id,
            maxIf(toUnixTimestamp64Milli(started_at) / 1000, heartbeats > 0) AS last_good_start,
            arraySort(groupArray(toUnixTimestamp64Milli(started_at) * 2 + (heartbeats > 0))) AS starts
        FROM $__current(stored_engines, $__among(host_key) AND $__notBefore(started_at, $__reachedFrom - $__day) AND config_id != 0)
        GROUP BY host_key, config_id
        HAVING countIf(heartbeats = 0) >= least_starts
    ),

    bursts AS (
        WITH arrayFilter((time, gap, position) -> position = 1 OR gap > together_s, times, arrayDifference(times), arrayEnumerate(times)) AS attempts
        SELECT
            host_key, config_id, last_good_start, length(times) AS start_count, times[1] AS first_s, times[-1] AS last_s,
            toInt64(round(first_s * 1000)) AS first_ms, attempts[least_starts] AS deciding_s,
            arrayReduce('medianExact', arrayPopFront(arrayDifference(attempts))) AS typical_gap_s
        FROM histories
        ARRAY JOIN arrayFilter(run -> length(run) >= least_starts, arraySplit(
            (time, start, before) -> start % 2 OR before % 2 OR intDiv(start, 2) - intDiv(before, 2) > longest_gap_s * 1000,
            arrayMap(start -> intDiv(start, 2) / 1000, starts), starts, arrayShiftRight(starts, 1))) AS times
        WHERE length(attempts) >= least_starts
    )
SELECT
    $__step AS rule, toString(b.host_key) AS unit,
    'restart_burst' AS kind,
    concat(host, '/', toString(b.config_id), '/', toString(first_s)) AS key,
    -- Until their heartbeats are due, the starts may be healthy replicas coming up in turn.
    $__at((deciding_s + heartbeat_due_s) * 1000) AS overdue_at,
    if(overdue_at <= now64(3), 'warning', 'info') AS severity,
    if(overdue_at <= now64(3), $__never, overdue_at) AS due_at,
    toDateTime64(first_s, 3, 'UTC') AS first_seen_at,
    toDateTime64(last_s, 3, 'UTC') AS last_seen_at,
    least(last_seen_at + INTERVAL 1 HOUR, if(last_good_start > last_s, least($__at(last_good_start * 1000), now64(3)), $__never)) AS active_until,
    $__ms(last_seen_at) AS until_ms, b.first_ms AS reach_ms,
    host, labels, path,
    concat(ifNull(c.model_architecture, 'an engine'), if(host = '', '', concat(' on ', host))) AS subject,
    format('One configuration started {} times in {}, and none of them has sent a heartbeat. Usage stats cannot tell a crash from a job shorter than 10 minutes.',
        start_count, formatReadableTimeDelta(ceil((last_s - first_s) / 60) * 60, 'hours')) AS summary,
    'If these were meant to stay up, import their logs and run "tacho report failures". If they are short jobs, one engine kept between them would load the model once.' AS remedy,
    format('Typically {} s apart; vLLM {}, gpu_memory_utilization {}; config_id {}',
        round(typical_gap_s),
        ifNull(c.vllm_version, 'unknown'), ifNull(toString(round(c.gpu_memory_utilization, 3)), 'unknown'), b.config_id) AS evidence,
    map('model_architecture', c.model_architecture, 'vllm_version', c.vllm_version, 'engine', 'vllm', 'gpu_type', c.gpu_type) AS about
FROM (
    -- Each with the origin of its first engine. The latest row has it, so this needs no FINAL.
    SELECT b.*, host, labels, path
    FROM (SELECT * FROM stored_engines WHERE $__among(host_key) AND $__notBefore(started_at, $__reachedFrom - $__day) AND heartbeats = 0 AND NOT gone) AS e
    INNER JOIN bursts AS b ON b.host_key = e.host_key AND b.config_id = e.config_id AND b.first_ms = $__ms(e.started_at)
    ORDER BY row_version DESC, started_at, uuid
    LIMIT 1 BY b.host_key, b.config_id, b.first_ms
) AS b
ANY LEFT JOIN (SELECT config_id, model_architecture, vllm_version, gpu_memory_utilization, gpu_type FROM usage_configs) AS c ON c.config_id = b.config_id;
