-- The queries of boots.go.

-- query: boots
SELECT count() AS boots FROM _boots WHERE $__bootsInView;

-- query: came-up
SELECT countIf(came_up) / nullIf(count(), 0) AS share FROM _boots WHERE $__bootsInView;

-- query: bad
SELECT count() AS boots FROM _boots WHERE outcome IN ('failed', 'crashed') AND $__bootsInView;

-- query: cold-start
SELECT quantileExactInclusiveOrNull(0.5)(cold_start_s) AS median_s FROM _boots WHERE $__bootsInView;

-- query: outcomes
SELECT $__timeInterval(assumeNotNull(first_seen_at)) AS time, outcome, count() AS boots
FROM _boots
WHERE $__timeFilter_ms(first_seen_at)
  AND $__where(architecture, version)
GROUP BY time, outcome
ORDER BY time, outcome;

-- query: causes
SELECT ifNull(cause, 'other') AS reason, countIf(outcome = 'failed') AS failed, countIf(outcome = 'crashed') AS crashed
FROM _boots
WHERE outcome IN ('failed', 'crashed') AND $__bootsInView
GROUP BY reason
ORDER BY count() DESC, reason
LIMIT 12;

-- query: failures
SELECT ifNull(ended_at, last_seen_at) AS time, workload, host, version, outcome, cause, evidence, remedy, boot_id
FROM _boots
WHERE outcome IN ('failed', 'crashed') AND $__bootsInView
ORDER BY time DESC
LIMIT 100;

-- query: phases
-- Sums over a common count, so that the phases add up to the mean even where some boots skip one.
SELECT ifNull(workload, 'unknown') AS name, sum(download_s) / count() AS download, sum(weights_s) / count() AS weights,
  sum(compile_s) / count() AS compile, sum(graphs_s) / count() AS graphs, sum(other_s) / count() AS other
FROM _boots
WHERE cold_start_s IS NOT NULL AND $__bootsInView
GROUP BY name
ORDER BY avg(cold_start_s) DESC, name
LIMIT 12;

-- query: kv-capacity
SELECT workload, version, argMax(kv_cache_tokens, (first_seen_at, boot_id)) AS kv_tokens, count() AS boots, max(first_seen_at) AS latest_at
FROM _boots
WHERE kv_cache_tokens IS NOT NULL AND $__bootsInView
GROUP BY workload, version
ORDER BY workload, $__versionOrder(version) DESC
LIMIT 200;

-- query: throughput
$__statsByWorkload(avg(generation_tokens_per_s), avg);

-- query: kv-usage
$__statsByWorkload(max(kv_usage_share), max);

-- query: waiting
$__statsByWorkload(max(waiting), max);

-- query: logs
SELECT time, level, message, host, path, boot_id
FROM logs
WHERE level IN ('WARNING', 'ERROR', 'CRITICAL') AND $__timeFilter_ms(time)
  AND $__where(NULL, NULL)
  AND $__conditionalAll(boot_id IN (SELECT boot_id FROM _boots WHERE architecture IN (${architecture:singlequote})), $architecture)
  AND $__conditionalAll(boot_id IN (SELECT boot_id FROM _boots WHERE version IN (${version:singlequote})), $version)
ORDER BY time DESC, offset DESC
LIMIT 300;
