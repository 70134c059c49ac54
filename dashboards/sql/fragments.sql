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

-- query: hoursInRange
-- The part of an engine's known lifetime that lies in the time range.
(dateDiff('millisecond', greatest(started_at, $__fromTime_ms), least(last_seen_at, $__toTime_ms)) / 3600000)
