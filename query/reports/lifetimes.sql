-- title: Lifetimes
-- description: How long engines live: a distribution, and a survival curve in which running engines count as censored.

-- section: distribution | How long engines lived
-- note: An engine that ended before its first heartbeat lived under 10 minutes. Usage stats cannot say how much under, or why it ended.
WITH
    [600, 1800, 3600, 21600, 86400, 604800] AS bounds,
    ['under 10 minutes', '10 to 30 minutes', '30 to 60 minutes', '1 to 6 hours', '6 to 24 hours', '1 to 7 days', 'over 7 days',
     'still running', 'start not seen'] AS names
SELECT grp, names[class] AS lifetime, engines, engines / sum(engines) OVER (PARTITION BY grp) AS share, engine_hours
FROM (
    SELECT
        $__by(model_architecture, vllm_version) AS grp,
        multiIf(running, 8, NOT start_seen, 9, heartbeats = 0, 1,
            indexOf(bounds, toUInt32(roundDown(lifetime_min_s, bounds))) + 1) AS class,
        count() AS engines,
        sum($__hours) AS engine_hours
    FROM engines
    WHERE $__selected
    GROUP BY grp, class
)
ORDER BY grp, class

-- section: survival | Survival
-- note: Kaplan-Meier estimate in steps of one heartbeat. A running engine counts only for as long as it has lived. Engines whose start was not seen are left out.
WITH
    -- An ended engine at step n died before step n + 1. A running one is only known to have reached step n.
    steps AS (
        SELECT
            $__by(model_architecture, vllm_version) AS grp,
            if(heartbeats = 0, 0, greatest(toUInt32(lifetime_min_s / 600), 1)) AS step,
            countIf(NOT running AND NOT attribution_capped) AS ended,
            count() AS total
        FROM engines
        WHERE $__selected AND start_seen
        GROUP BY grp, step
    ),
    hazards AS (
        SELECT *, ended / nullIf(sum(total) OVER (PARTITION BY grp ORDER BY step DESC) - (total - ended), 0) AS hazard
        FROM steps
    )
SELECT
    grp,
    mark * 600 AS age_s,
    sumIf(total, step >= mark) AS reached,
    sumIf(ended, step < mark) AS ended_before,
    sumIf(total - ended, step < mark) AS still_younger,
    arrayProduct(groupArray(if(step < mark, 1 - ifNull(hazard, 0), 1))) AS surviving_share
FROM hazards
ARRAY JOIN [1, 3, 6, 12, 36, 72, 144, 288, 1008, 4320, 12960] AS mark
GROUP BY grp, mark
HAVING reached > 0 OR (mark = 1 AND ended_before > 0)
ORDER BY grp, mark

-- include: _sglang
