-- What pages need to know of the whole database.

-- query: span
-- How many rows there are, and the times they cover. A reject is dated when it was read, so its time is left out.
SELECT sum(n) AS rows, min(since) AS first, max(until) AS last
FROM (
  SELECT count() AS n, minOrNull(toDateTime64(started_at, 3)) AS since, maxOrNull(toDateTime64(last_seen_at, 3)) AS until FROM _engines
  UNION ALL SELECT count(), minOrNull(time), maxOrNull(time) FROM logs WHERE source_id NOT IN (SELECT source_id FROM _extents)
  UNION ALL SELECT count(), minOrNull(first_seen_at), maxOrNull(last_seen_at) FROM _extents
  UNION ALL SELECT count(), minOrNull(started_at), maxOrNull(started_at) FROM runs
  UNION ALL SELECT count(), minOrNull(time), maxOrNull(time) FROM benchmarks
  UNION ALL SELECT count(), minOrNull(created_at), maxOrNull(created_at) FROM plans
  UNION ALL SELECT count(), minOrNull(first_sampled_at), maxOrNull(sampled_at) FROM _gpu_spans
  UNION ALL SELECT count(), NULL, NULL FROM rejects
);

-- query: architectures
-- In the order of the palette, whose first colours are the easiest to tell apart.
SELECT name
FROM (
  SELECT model_architecture AS name, sum(heartbeats + 1) AS records FROM engines GROUP BY name
  UNION ALL SELECT DISTINCT architecture, 0 FROM _boots
)
WHERE name IS NOT NULL
GROUP BY name
ORDER BY sum(records) DESC, name
LIMIT 1000;

-- query: columns
SELECT table, name, replaceRegexpOne(type, '^LowCardinality\\((.*)\\)$', '\\1') AS type, comment
FROM system.columns
WHERE database = currentDatabase() AND NOT startsWith(table, '_') AND comment != ''
  AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine IN ('View', 'Distributed'))
ORDER BY table != 'engines', table, position;
