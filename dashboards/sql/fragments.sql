-- Parts that several queries share. Each is written out where $__NAME(…) appears, with $1, $2… as its arguments.

-- query: labels
-- A row matches when it has a chosen value for every chosen key.
$__conditionalAll(arrayCount((k, v) -> concat(k, '=', v) IN (${label:singlequote}), mapKeys(labels), mapValues(labels)) = arrayUniq(arrayMap(pair -> splitByChar('=', pair)[1], [${label:singlequote}])), $label)

-- query: running
-- Engines running at each tick of the interval, by the column $1, named $2: the eight largest series, and "other".
-- An engine adds one at its first tick and takes it away after its last, so the work does not grow with its lifetime.
WITH
  intDiv(toInt64($__fromTime) + $__interval_s - 1, $__interval_s) AS first_tick,
  intDiv(toInt64(least($__toTime, now())), $__interval_s) + 1 AS end_tick
SELECT toDateTime(tick * $__interval_s) AS time, series AS $2, sum(change) OVER (PARTITION BY series ORDER BY tick) AS engines
FROM (
  SELECT if(place <= 8, name, 'other') AS series, tick, sum(delta) AS change
  FROM (
    SELECT ifNull($1, 'unknown') AS name, sumMap([up, down], [1, -1]) AS deltas, row_number() OVER (ORDER BY sum(down - up) DESC, name) AS place
    FROM (
      SELECT $1,
        greatest(first_tick, intDiv(toUnixTimestamp64Second(started_at) + $__interval_s - 1, $__interval_s)) AS up,
        if(running, end_tick, least(end_tick, intDiv(toUnixTimestamp64Second(last_seen_at), $__interval_s) + 1)) AS down
      FROM engines
      WHERE up < down
        AND $__where(model_architecture, vllm_version)
    )
    GROUP BY name
  )
  ARRAY JOIN deltas.1 AS tick, deltas.2 AS delta
  WHERE tick < end_tick
  GROUP BY series, tick
  ORDER BY series, tick WITH FILL FROM first_tick TO greatest(first_tick, end_tick)
)
WHERE series != ''
ORDER BY time, series;

-- query: enginesInView
-- A running engine reaches the present, though its last heartbeat may be older than a short time range.
$__overlaps(started_at, if(running, NULL, last_seen_at))
  AND $__where(model_architecture, vllm_version)

-- query: hoursInRange
-- The part of an engine's known lifetime that lies in the time range.
(greatest(0, least(toUnixTimestamp64Milli(last_seen_at), toUnixTimestamp64Milli($__toTime_ms))
    - greatest(toUnixTimestamp64Milli(started_at), toUnixTimestamp64Milli($__fromTime_ms))) / 3600000)

-- query: bootsInView
-- For _boots, which is the boots view without its costly tie to engines.
$__overlaps(first_seen_at, last_seen_at)
  AND $__where(architecture, version)

-- query: runsInView
-- For the parts of runs. A run whose log gives no time is in every range.
$__overlaps(run_started_at, run_started_at)
  AND $__where(NULL, NULL)

-- query: statsByWorkload
-- Stats lines as time, workload and value, for the ten workloads that lead. $1 gives one engine's value in a bucket,
-- and the aggregate function $2 combines the engines.
SELECT time, workload, value
FROM (
  SELECT ifNull(name, 'unknown') AS workload, groupArray((bucket, total)) AS points
  FROM (
    SELECT name, bucket, $2(reading) AS total
    FROM (
      SELECT boot_id, $__timeInterval(assumeNotNull(time)) AS bucket, $1 AS reading
      FROM engine_stats
      WHERE $__timeFilter_ms(time)
      GROUP BY boot_id, engine_index, bucket
    ) AS stats
    INNER JOIN (SELECT boot_id, workload AS name FROM _boots WHERE $__bootsInView) AS boots USING boot_id
    GROUP BY name, bucket
  )
  GROUP BY workload
  ORDER BY sum(total) DESC, workload
  LIMIT 10
)
ARRAY JOIN points.1 AS time, points.2 AS value
ORDER BY time, workload
