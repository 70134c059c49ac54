-- title: GPU hours
-- description: GPU hours by day or month, clipped to the range: counted once from all sources, and as each source alone has them.
-- param: period | month | day or month

-- section: periods | GPU hours
-- note: gpu_hours counts each engine once, SGLang too, and `tacho report cost` splits it. The columns before it overlap, and cannot be added.
-- note: The least counts each vLLM engine to its last record, the most 10 minutes longer. Engines that share a GPU each count it. Periods are in UTC.
-- note: Two columns come from logs, each up to a boot's last line: SGLang, which writes no usage records, and boots of either engine that never came up.
WITH
    $__param(period) = 'day' AS daily,
    spans AS (
        SELECT
            $__by(engines) AS grp,
            'engine' AS source,
            gpus,
            $__clippedStart(started_at) AS begins,
            $__clippedEnd(last_seen_at) AS least_ends,
            $__clippedEnd(if(running, $__aliveUntil, last_seen_at + INTERVAL 600 SECOND)) AS most_ends
        FROM $__engines
        -- The most that an engine can count reaches less than 15 minutes past its last record.
        WHERE $__spanInRange(started_at, last_seen_at + INTERVAL 15 MINUTE) AND $__lastsUntil($__fromTime_ms) AND $__where(engines) AND begins < most_ends
            AND NOT throwIf($__param(period) NOT IN ('day', 'month'), 'period must be day or month')
        UNION ALL
        SELECT
            $__by(boots) AS grp,
            if(came_up, 'log only', 'never came up') AS source,
            gpus,
            $__clippedStart(assumeNotNull(first_seen_at)) AS begins,
            $__clippedEnd(assumeNotNull(coalesce(ended_at, last_seen_at))) AS least_ends,
            least_ends AS most_ends
        FROM boots
        WHERE (engine != 'vllm' OR NOT came_up) AND first_seen_at IS NOT NULL AND $__bootsInView AND begins < most_ends
    ),
    days AS (
        SELECT
            grp,
            source,
            day,
            countIf(day = intDiv(begins, 86400000)) AS begun,
            count() AS present,
            sum(gpus * greatest(least(least_ends, (day + 1) * 86400000) - greatest(begins, day * 86400000), 0)) / 3.6e6 AS least_hours,
            sum(gpus * (least(most_ends, (day + 1) * 86400000) - greatest(begins, day * 86400000))) / 3.6e6 AS most_hours
        FROM spans
        ARRAY JOIN range(intDiv(begins, 86400000), intDiv(most_ends - 1, 86400000) + 1) AS day
        GROUP BY grp, source, day
        UNION ALL
        SELECT grp, 'life', intDiv(bucket, 86400000), 0, 0, total, 0 FROM $__spent($__by(life_parts), 86400000) WHERE total > 0
    )
SELECT
    grp,
    formatDateTime(toDate32('1970-01-01') + day, if(daily, '%F', '%Y-%m')) AS period,
    sumIf(begun, source = 'engine') + argMinIf(present - begun, day, source = 'engine') AS engines,
    sumIf(least_hours, source = 'engine') AS gpu_hours_min,
    sumIf(most_hours, source = 'engine') AS gpu_hours_max,
    sumIf(least_hours, source = 'log only') AS log_only_gpu_hours,
    sumIf(least_hours, source = 'never came up') AS never_came_up_gpu_hours,
    gpu_hours / nullIf(sum(gpu_hours) OVER (), 0) AS share,
    sumIf(least_hours, source = 'life') AS gpu_hours
FROM days
GROUP BY grp, period
ORDER BY grp, period
