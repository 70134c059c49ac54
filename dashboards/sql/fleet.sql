-- The queries of fleet.go.

-- query: running-now
SELECT count() AS engines
FROM engines
WHERE running
  AND $__where(model_architecture, vllm_version);

-- query: starts
SELECT count() AS starts
FROM engines
WHERE start_seen AND $__timeFilter_ms(started_at)
  AND $__where(model_architecture, vllm_version);

-- query: gpu-hours
SELECT sum(gpus * $__hoursInRange) AS gpu_hours
FROM engines
WHERE $__overlaps(started_at, last_seen_at)
  AND $__where(model_architecture, vllm_version);

-- query: running-by-architecture
$__running(model_architecture, architecture);

-- query: running-by-version
$__running(vllm_version, version);

-- query: starts-over-time
SELECT time, if(place <= 8, name, 'other') AS architecture, sum(amount) AS starts
FROM (
  SELECT ifNull(model_architecture, 'unknown') AS name, sumMap([$__timeInterval(started_at)], [1]) AS buckets,
    row_number() OVER (ORDER BY count() DESC, name) AS place
  FROM engines
  WHERE start_seen AND $__timeFilter_ms(started_at)
    AND $__where(model_architecture, vllm_version)
  GROUP BY name
)
ARRAY JOIN buckets.1 AS time, buckets.2 AS amount
GROUP BY time, architecture
ORDER BY time, architecture;

-- query: architectures
SELECT ifNull(model_architecture, 'unknown') AS architecture, count() AS engines, sum($__hoursInRange) AS engine_hours,
  engine_hours / nullIf(sum(engine_hours) OVER (), 0) AS hours_share
FROM engines
WHERE $__overlaps(started_at, last_seen_at)
  AND $__where(model_architecture, vllm_version)
GROUP BY architecture
ORDER BY engine_hours DESC, engines DESC, architecture
LIMIT 100;

-- query: versions
SELECT ifNull(vllm_version, 'unknown') AS version, count() AS engines, sum($__hoursInRange) AS engine_hours,
  engine_hours / nullIf(sum(engine_hours) OVER (), 0) AS hours_share, max(last_seen_at) AS last_seen
FROM engines
WHERE $__overlaps(started_at, last_seen_at)
  AND $__where(model_architecture, vllm_version)
GROUP BY version
ORDER BY $__versionOrder(version) DESC
LIMIT 100;
