-- Two kinds from one pass over the statistics: a KV cache whose use never reached 10% in an hour
-- or more, and one that was 95% full with requests waiting in six 10-second periods within 10 minutes.
CREATE OR REPLACE VIEW _finding_kv_cache (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
WITH
    0.10 AS oversized_peak, 3600 AS least_watched_s, 30 AS least_lines,
    0.95 AS full_share, 6 AS least_periods,
    if(engine = 'sglang', '--mem-fraction-static', '--gpu-memory-utilization') AS memory_flag,

    usage AS (
        SELECT
            boot_id,
            count() AS lines,
            min(time) AS first_line_at, max(time) AS last_line_at,
            dateDiff('second', first_line_at, last_line_at) AS watched_s,
            formatReadableTimeDelta(ceil(watched_s / 60) * 60, 'days') AS watched,
            max(kv_usage_share) AS peak,
            max(waiting) AS most_waiting,
            -- Periods, not lines: SGLang prints several lines a second.
            arraySort(groupUniqArrayIf(intDiv(toUnixTimestamp(assumeNotNull(time)), 10) * 10, kv_usage_share >= full_share AND waiting > 0)) AS full_at,
            arrayFilter((at, earlier) -> at - earlier <= 600, full_at, arrayShiftRight(full_at, least_periods - 1)) AS saturated_at,
            notEmpty(saturated_at) AS saturated
        FROM engine_stats
        WHERE time IS NOT NULL AND kv_usage_share IS NOT NULL
        GROUP BY boot_id
        HAVING saturated OR (peak < oversized_peak AND watched_s >= least_watched_s AND lines >= least_lines)
    )
SELECT
    if(saturated, 'kv_cache_saturated', 'kv_cache_oversized') AS kind,
    b.boot_id AS key,
    if(saturated, 'warning', 'info') AS severity,
    if(saturated, toDateTime64(full_at[1], 3, 'UTC'), first_line_at) AS first_seen_at,
    if(saturated, toDateTime64(saturated_at[-1], 3, 'UTC'), last_line_at) AS last_seen_at,
    b.ended_at IS NULL AND last_seen_at > now() - if(saturated, 900, 3600) AS active,
    host, labels, path,
    concat(coalesce(workload, path), if(host = '', '', concat(' on ', host))) AS subject,
    if(saturated,
        format('The KV cache was full while requests waited, for about {} of the {} that its log covers.',
            formatReadableTimeDelta(intDiv(length(full_at), 6) * 60, 'days'), watched),
        format('Use of the KV cache peaked at {}% in {}.', round(100 * peak, 1), watched)) AS summary,
    if(saturated,
        format('Add a replica, or make room: raise {}, store the cache as fp8 (--kv-cache-dtype), or spread the model over more GPUs.', memory_flag),
        format('Lower {} and share the GPU, or send it more traffic. Keep room for one request of the longest context, and for the prefix cache, which does not count as use.', memory_flag)) AS remedy,
    format('{} statistics lines; peak use {}% of {} tokens; at most {} requests waiting',
        lines, round(100 * peak, 1), ifNull(toString(kv_cache_tokens), 'an unknown number of'), ifNull(toString(most_waiting), 'an unknown number of')) AS evidence,
    map('boot_id', b.boot_id, 'model_architecture', architecture, 'vllm_version', version) AS about
FROM _boots AS b
INNER JOIN usage AS u ON u.boot_id = b.boot_id;
