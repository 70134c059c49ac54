-- Figures of the view engines.

-- query: isRunning
-- The second part follows from the first, and lets an index skip the engines that ended long ago.
(running AND last_seen_at >= now64(9) - INTERVAL 15 MINUTE);

-- query: enginesInView
-- A running engine reaches the present, though its last heartbeat may be older than a short range.
(started_at < $__toTime_ms AND $__lastsUntil($__fromTime_ms) AND ($__overlaps(started_at, last_seen_at) OR $__isRunning AND now64(3) >= $__fromTime_ms))
  AND $__where(engines);

-- query: aliveUntil
-- The last moment at which an engine counts as running.
if(running, greatest(now64(9), last_seen_at), last_seen_at);

-- query: isStart
-- A start is a start record in the range. An engine that only runs on into the range is none.
(start_seen AND $__inRange(started_at));

-- query: engineHours
-- The part of an engine's known lifetime that lies in the range.
(greatest(0, $__clippedEnd(last_seen_at) - $__clippedStart(started_at)) / 3600000);

-- query: gpuHours
gpus * $__engineHours;

-- query: memorySetting
-- Rounded, because 0.1 also comes as 0.09999999999999999.
round(gpu_memory_utilization, 3);

-- query: lifetimeClass
-- 1 for an engine with no heartbeat. Then 2 to 7, which begin at 10 and 30 minutes, 1, 6 and 24 hours, and 7 days.
multiIf(heartbeats = 0, 1, lifetime_min_s < 1800, 2, lifetime_min_s < 3600, 3, lifetime_min_s < 21600, 4,
  lifetime_min_s < 86400, 5, lifetime_min_s < 604800, 6, 7);

-- query: survivalSteps
-- The factors of a Kaplan-Meier estimate for each group $1, in steps of one heartbeat. An engine that ended at step n
-- died before step n + 1. One that runs, or whose later heartbeats went unattributed, is only known to have reached n.
-- The share that reaches a step is the product of "surviving" over the steps before it.
SELECT grp, step, ended, total,
  1 - ifNull(ended / nullIf(sum(total) OVER (PARTITION BY grp ORDER BY step DESC) - (total - ended), 0), 0) AS surviving
FROM (
  SELECT $1 AS grp, if(heartbeats = 0, 0, greatest(toUInt32(lifetime_min_s / 600), 1)) AS step,
    countIf(NOT running AND NOT attribution_capped) AS ended, count() AS total
  FROM $__engines
  WHERE start_seen AND $__enginesInView
  GROUP BY grp, step
);

-- query: enginesWithBoots
-- What $__engines stands for when a key needs the boot: a usage record names no workload or model.
(
  SELECT *
  FROM engines
  ANY LEFT JOIN (SELECT assumeNotNull(engine_id) AS engine_id, workload, model FROM boots AS b WHERE b.engine_id IS NOT NULL) AS tied USING engine_id
);
