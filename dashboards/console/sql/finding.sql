-- The page of one finding. Its panels follow from what it concerns, so a new kind needs nothing here.

-- query: subject
-- Of one that has left the view findings, only the events remain. But one also leaves it when an earlier boot gives it another id,
-- and a notification's link must then lead to the finding that holds its first boot.
WITH (
  SELECT any(finding_id)
  FROM (SELECT finding_id, $__findingTopic AS topic, first_seen_at, last_seen_at FROM findings) AS listed_now
  INNER JOIN (
    SELECT $__findingTopic AS topic, time
    FROM finding_events
    WHERE finding_id = $id AND sequence = 1 AND finding_id GLOBAL NOT IN (SELECT finding_id FROM findings WHERE finding_id = $id)
  ) AS opening USING topic
  WHERE time BETWEEN first_seen_at AND last_seen_at
) AS successor
SELECT finding_id AS own_id, subject AS title,
  arrayStringConcat(arrayFilter(part -> part != '', [kind, nullIf(host, subject), concat('team ', nullIf(labels['team'], ''))]), ' · ') AS subtitle,
  if(active, severity, 'over') AS state, first_seen_at AS since, last_seen_at AS until,
  kind, severity, active, listed, summary, evidence AS finding_evidence, remedy AS finding_remedy,
  host, path, workload, engine, labels['namespace'] AS namespace, labels['team'] AS team, engine_id, boot_id, run,
  if(kind = 'mixed_versions', subject, model_architecture) AS architecture,
  extract(subject, '^GPU (\\d+)( on |$)') AS gpu_index, extract(evidence, 'since boot ([0-9a-f]{16})') AS baseline
FROM (
  SELECT finding_id, true AS listed, kind, severity, active, first_seen_at, last_seen_at, host, labels, subject, summary, workload,
    path, evidence, remedy, model_architecture, engine, engine_id, boot_id, run
  FROM findings
  WHERE $__idIs(finding_id, $id) OR finding_id = successor
  UNION ALL
  SELECT finding_id, false, any(kind), argMax(severity, sequence), false, min(time), max(time), argMax(host, sequence), argMax(labels, sequence),
    argMax(subject, sequence), argMax(summary, sequence), argMax(workload, sequence), '', '', '', NULL, NULL, NULL, NULL, NULL
  FROM finding_events
  WHERE $__idIs(finding_id, $id) AND successor = ''
  GROUP BY finding_id
)
ORDER BY listed DESC, last_seen_at DESC, finding_id
LIMIT 1 BY finding_id
LIMIT 51;

-- query: boots
SELECT first_seen_at AS began_at, workload, host, version, outcome, cause, last_phase, boot_id
FROM boots
WHERE $__bootInRange AND first_seen_at IS NOT NULL
  AND if($workload = '', host = $host,
    workload = $workload AND labels['namespace'] = $namespace AND labels['team'] = $team AND $engine IN ('', engine))
ORDER BY began_at DESC, first_offset DESC, boot_id;

-- query: memory
-- A repeated sample changes no maximum, so it needs no FINAL.
SELECT $__timeInterval(time) AS bucket, max(memory_used_bytes) AS held, max(memory_total_bytes) AS installed
FROM gpu_readings
WHERE $__timeFilter_ms(time) AND gpu_uuid GLOBAL IN (SELECT gpu_uuid FROM _gpu_spans WHERE pid = 0 AND host = $host AND gpu_index = $gpu_index)
GROUP BY bucket
ORDER BY bucket;

-- query: utilization
SELECT $__timeInterval(time) AS bucket, max(utilization) AS peak
FROM gpu_readings
WHERE $__timeFilter_ms(time) AND gpu_uuid GLOBAL IN (SELECT gpu_uuid FROM _gpu_spans WHERE pid = 0 AND host = $host AND gpu_index = $gpu_index)
GROUP BY bucket
ORDER BY bucket;

-- query: processes
SELECT pid, process_name, first_sampled_at, sampled_at AS last_sampled_at, memory_used_bytes AS held_bytes
FROM _gpu_spans
WHERE pid != 0 AND host = $host AND gpu_index = $gpu_index AND $__spanInRange(first_sampled_at, sampled_at)
ORDER BY sampled_at DESC, pid, started_ms;

-- query: engines
SELECT started_at, host, model_architecture AS architecture, vllm_version AS version, if(running, 'running', 'ended') AS state,
  last_seen_at, heartbeats, engine_id
FROM engines
WHERE $host IN ('', host) AND ($architecture = '' OR model_architecture = $architecture)
  AND if($kind = 'mixed_versions' AND $active = 'true', $__isRunning, $__spanInRange(started_at, last_seen_at))
ORDER BY started_at DESC, engine_id;

-- query: files
SELECT path, kind, state, last_read_at, last_error FROM sources WHERE host = $host ORDER BY last_read_at DESC, path;

-- query: rejects
SELECT time, line_number, reason, line
FROM rejects
WHERE host = $host AND (path = $path OR $listed = 'false') AND $__inRange(time)
ORDER BY time DESC, path, offset DESC;

-- query: cells
SELECT cell, problem
FROM (
  SELECT arrayJoin(missing_cells) AS cell, 'required, but not in the matrix' AS problem, 0 AS position FROM plans WHERE host = $host AND path = $path
  UNION ALL
  SELECT cell, NULL, position FROM plan_cells WHERE host = $host AND path = $path
)
ORDER BY position, cell;

-- query: history
SELECT time, state AS event, severity, recorded_at AS noticed_at FROM finding_events WHERE finding_id = $id ORDER BY sequence DESC;
