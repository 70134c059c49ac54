-- The queries of the Boot dashboard in details.go.

-- query: verdict
SELECT first_seen_at AS began_at, workload, host, version, outcome, cause, evidence, remedy
FROM boots
WHERE boot_id = ${boot:singlequote};

-- query: changes
SELECT setting, good, bad FROM $__bootChanges($__comparedBoots(${boot:singlequote}, ${against:singlequote})) ORDER BY place;

-- query: compared
SELECT first_seen_at AS began_at, outcome, cold_start_s, kv_cache_tokens, boot_id
FROM boots
WHERE boot_id IN $__valuesOf(arrayJoin([good_boot_id, boot_id]), $__comparedBoots(${boot:singlequote}, ${against:singlequote}))
ORDER BY boot_id = ${boot:singlequote};

-- query: log
-- The boot's span lets an index pass over other lines. Grafana needs a time, so a line before the log's first takes the boot's.
WITH
  (SELECT min(first_seen_at) FROM boots WHERE boot_id = ${boot:singlequote}) AS began_at,
  (SELECT max(last_seen_at) FROM boots WHERE boot_id = ${boot:singlequote}) AS ended_at
SELECT coalesce(written_at, began_at, toDateTime64(0, 3, 'UTC')) AS time, level, message, process, location
FROM (
  SELECT time AS written_at, level, message, process, location, offset
  FROM logs
  WHERE ${boot:singlequote} != '' AND boot_id = ${boot:singlequote} AND (time BETWEEN began_at - INTERVAL 1 HOUR AND ended_at + INTERVAL 1 HOUR OR time IS NULL)
    AND $__lineMatches(${search:singlequote}, ${level:singlequote})
  ORDER BY offset DESC
  LIMIT 1000
)
ORDER BY offset;

-- query: phases
$__bootPhases(${boot:singlequote});

-- query: settings
SELECT setting, value
FROM boots
ARRAY JOIN mapKeys(config) AS setting, mapValues(config) AS value
WHERE boot_id = ${boot:singlequote}
ORDER BY setting;
