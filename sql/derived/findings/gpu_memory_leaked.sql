-- An engine's process that is still on a GPU 20 minutes after the engine's last record, when two heartbeats are overdue.

-- step: leaked processes
-- into: stored_findings
-- after: engines' GPUs
-- changed
SELECT DISTINCT toString(host_day) AS unit
FROM stored_engine_gpus
WHERE $__rewritten AND (sampled_at > last_seen_at + INTERVAL 20 MINUTE OR $__hasFinding(host_day));

-- rows
SELECT
    $__step AS rule, toString(host_day) AS unit,
    'gpu_memory_leaked' AS kind,
    concat(engine_id, '/', gpu_uuid) AS key,
    'warning' AS severity,
    e.last_seen_at AS first_seen_at,
    sampled_at AS last_seen_at,
    sampled_at + INTERVAL 5 MINUTE AS active_until,
    host, labels, path,
    format('GPU {} on {}', gpu_index, host) AS subject,
    format('Process {} still held {} of it {} after the last record of its engine.', pid,
        ifNull(formatReadableSize(memory_used_bytes), 'some'),
        formatReadableTimeDelta(age('minute', e.last_seen_at, sampled_at) * 60, 'days')) AS summary,
    format('If the engine has ended, kill {} on {}: the next engine will not fit beside it. If it still serves, its usage records are not reaching Tacho.', pid, host) AS remedy,
    format('{} (pid {}) on {} started with the {} engine {}', process_name, pid, gpu_uuid, ifNull(model_architecture, 'vLLM'), engine_id) AS evidence,
    map('engine_id', engine_id, 'model_architecture', model_architecture, 'vllm_version', vllm_version, 'engine', 'vllm', 'gpu_type', gpu_name) AS about
FROM $__current(stored_engine_gpus, $__among(host_day)) AS e
WHERE sampled_at > e.last_seen_at + INTERVAL 20 MINUTE;

-- fragment: deserted
-- The sampled hosts whose last engine ended some time in the last 6 hours.
(
    SELECT toString(host) AS host, max(last_seen_at) AS ended_at
    FROM $__current(stored_engines, last_seen_at > now() - INTERVAL 6 HOUR AND host_key GLOBAL IN (SELECT cityHash64(host) FROM $__originsOf('gpu') WHERE host != ''))
    GROUP BY host
    HAVING ended_at < now() - INTERVAL 19 MINUTE
);

-- Where no process can be told (a zombie holds the memory, or Tacho runs in a container): a GPU that
-- has stayed a fifth full, and idle, since its host's last engine ended within the last 6 hours.
-- step: leaked memory
-- into: stored_findings
-- after: samples, engines
-- needs: gpu_process_spans
-- changed
-- Only a host whose engines have all ended has its samples read.
SELECT '' AS unit
FROM (SELECT 1)
WHERE (SELECT count() FROM ($__ifSampled(5))) > 0 AND (SELECT count() FROM $__deserted) > 0 OR $__hasFinding('');

-- rows
SELECT
    $__step AS rule, '' AS unit,
    'gpu_memory_leaked' AS kind, concat(gpu_uuid, '/', toString(ended_at)) AS key, 'warning' AS severity,
    ended_at AS first_seen_at, sampled_at AS last_seen_at, sampled_at + INTERVAL 5 MINUTE AS active_until, active_until AS listed_until,
    g.host AS host, labels, '' AS path,
    format('GPU {} on {}', gpu_index, g.host) AS subject,
    format('{} of it is still held {} after the last record of any engine on its host, by nothing that Tacho can identify.',
        formatReadableSize(held_bytes), formatReadableTimeDelta(age('minute', ended_at, sampled_at) * 60, 'days')) AS summary,
    'Find the holder with "fuser -v /dev/nvidia*" on the host, and kill it if it is left over from an engine. If there is none but Tacho\'s sampler, kill that and reset the GPU.' AS remedy,
    format('{} has been idle and at least a fifth full in every sample since the engine ended', gpu_uuid) AS evidence,
    map('gpu_type', gpu_name) AS about
FROM $__deserted AS e
INNER JOIN (
    SELECT
        gpu_uuid, any(r.gpu_index) AS gpu_index, any(r.gpu_name) AS gpu_name, argMax(o.host, time) AS host, argMax(o.labels, time) AS labels,
        min(time) AS first_sampled_at, max(time) AS sampled_at, argMax(memory_used_bytes, time) AS held_bytes,
        maxIf(time, NOT ifNull(memory_used_bytes >= memory_total_bytes / 5, false)) AS free_at,
        maxIf(time, NOT ifNull(utilization < 0.05, false) OR arrayMax(process_starts_ms) > 0) AS explained_at
    FROM (
        SELECT * FROM gpu_readings
        WHERE time > now() - INTERVAL 6 HOUR AND gpu_uuid GLOBAL IN (SELECT gpu_uuid FROM _gpu_spans WHERE pid = 0 AND host GLOBAL IN (SELECT host FROM $__deserted))
    ) AS r
    ANY LEFT JOIN $__originsOf('gpu') AS o ON o.origin_id = xxh3(r.origin)
    GROUP BY gpu_uuid
    HAVING sampled_at > now() - INTERVAL 5 MINUTE AND greatest(free_at, explained_at) < now() - INTERVAL 5 MINUTE
) AS g ON g.host = e.host
-- The engine may have lived, and worked, for 10 minutes past its last record.
WHERE sampled_at > ended_at + INTERVAL 20 MINUTE AND free_at < ended_at + INTERVAL 5 MINUTE
    AND greatest(first_sampled_at, explained_at) < ended_at + INTERVAL 11 MINUTE;
