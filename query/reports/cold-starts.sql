-- title: Cold starts
-- description: How long boots took to come up, and where the time went.
-- empty: No log shows a boot from its first line to ready. Import one: tacho import vllm.log
-- param: limit | 10 | how many of the slowest boots to list

-- section: workloads | By workload
-- note: Phases are means over all of a row's boots, so they add up to the mean. The other phase is what the log does not explain.
SELECT
    $__by(architecture, version) AS grp,
    workload, count() AS boots,
    round(quantileExactInclusive(0.5)(cold_start_s), 1) AS median_s, round(max(cold_start_s), 1) AS max_s, round(avg(cold_start_s), 1) AS mean_s,
    round(sum(b.download_s) / boots, 1) AS download_s, round(sum(b.weights_s) / boots, 1) AS weights_s,
    round(sum(b.compile_s) / boots, 1) AS compile_s, round(sum(b.graphs_s) / boots, 1) AS graphs_s,
    round(sum(b.other_s) / boots, 1) AS other_s
FROM $__boots AS b
WHERE cold_start_s IS NOT NULL AND $__overlaps(started_at, ready_at) AND $__where(architecture, version)
GROUP BY grp, workload
ORDER BY grp, median_s DESC, workload;

-- section: slowest | Slowest boots
SELECT
    boot_id, toDateTime(started_at) AS started, host, workload, version,
    cold_start_s, download_s, weights_s, compile_s, graphs_s, other_s, compile_cache_hit
FROM $__boots
WHERE cold_start_s IS NOT NULL AND $__overlaps(started_at, ready_at) AND $__where(architecture, version)
ORDER BY cold_start_s DESC, boot_id
LIMIT toUInt64($__param(limit));
