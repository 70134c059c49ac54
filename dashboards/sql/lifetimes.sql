-- The queries of lifetimes.go.

-- query: engines
SELECT count() AS engines
FROM engines
WHERE $__enginesInView;

-- query: short
SELECT countIf(heartbeats = 0) / nullIf(count(), 0) AS share
FROM engines
WHERE start_seen AND NOT running AND $__enginesInView;

-- query: median
SELECT quantileExactOrNull(0.5)(lifetime_min_s) AS median_s
FROM engines
WHERE start_seen AND heartbeats > 0 AND $__enginesInView;

-- query: longest
SELECT maxOrNull(lifetime_min_s) AS longest_s
FROM engines
WHERE $__enginesInView;

-- query: timeline
SELECT concatWithSeparator(' · ', if(host = '', 'unknown host', host), ifNull(model_architecture, 'unknown'),
    toString(row_number() OVER (PARTITION BY host, model_architecture ORDER BY started_at, engine_id))) AS lane,
  started_at AS start, if(running, greatest(now64(9), last_seen_at), last_seen_at) AS end, if(running, 'running', 'ended') AS state, engine_id
FROM (
  SELECT engine_id, host, model_architecture, started_at, last_seen_at, running
  FROM engines
  WHERE heartbeats > 0 AND $__enginesInView
  ORDER BY $__hoursInRange DESC, started_at DESC
  LIMIT 25
)
ORDER BY host, start;

-- query: distribution
WITH [600, 1800, 3600, 21600, 86400, 604800] AS bounds
SELECT ['under 10 min', '10 to 30 min', '30 to 60 min', '1 to 6 h', '6 to 24 h', '1 to 7 days', 'over 7 days'][class] AS lifetime,
  countIf(NOT alive) AS ended, countIf(alive) AS running
FROM (
  SELECT if(heartbeats = 0, 1, greatest(2, indexOf(bounds, roundDown(toUInt32(lifetime_min_s), bounds)) + 1)) AS class, running AS alive
  FROM engines
  WHERE start_seen AND $__enginesInView
)
GROUP BY class
ORDER BY class;

-- query: survival
-- An engine last heard at one age had ended by the next heartbeat, 600 s later. Beyond a day, ages go by the hour.
SELECT age_s, share
FROM (
  SELECT groupArray(age) AS ages, arrayCumSum(groupArray(log(1 - ended / at_risk))) AS logs
  FROM (
    SELECT if(beats <= 144, beats, ceil(beats / 6) * 6) * 600 AS age, countIf(NOT running) AS ended,
      sum(countIf(NOT running)) OVER (ORDER BY age DESC) + sum(countIf(running)) OVER (ORDER BY age DESC) AS at_risk
    FROM (
      SELECT round(lifetime_min_s / 600) + (NOT running) AS beats, running
      FROM engines
      WHERE start_seen AND $__enginesInView
    )
    WHERE beats > 0
    GROUP BY age
    ORDER BY age
  )
  HAVING notEmpty(ages)
)
ARRAY JOIN arrayPushFront(ages, 0) AS age_s, arrayPushFront(arrayMap(l -> if(isFinite(l), exp(l), 0), logs), 1) AS share
ORDER BY age_s;

-- query: table
SELECT started_at, host, model_architecture AS architecture, vllm_version AS version, if(running, 'running', 'ended') AS state,
  lifetime_min_s, lifetime_max_s, gpus, gpu_type, gpu_memory_utilization, engine_id
FROM engines
WHERE $__enginesInView
ORDER BY started_at DESC
LIMIT 200;
