-- Figures of the views serving and serving_rollups.

-- query: hoursInView
-- The rows of serving_rollups that make up the hours which the range touches, each once. If $1 is true, six hours come as one row where they can.
(period_s = 21600 AND $__wholeSixHours($1) OR period_s = 3600 AND time > $__fromTime_ms - 3600 AND time < $__toTime_ms AND NOT $__wholeSixHours($1))
  AND $__where(serving_rollups);

-- query: wholeSixHours
($1 AND time >= toDateTime64(intDiv(toInt64($__fromTime) + 21599, 21600) * 21600, 3, 'UTC') AND time < toDateTime64(intDiv(toInt64($__toTime), 21600) * 21600, 3, 'UTC'));

-- query: scrapedByWorkload
-- Scrapes as time, workload and value, for the ten workloads that lead. The aggregate $1 gives one target's reading in a bucket,
-- and $2 combines the readings. Only rows that meet $3 count. Only buckets too short for a roll-up read each scrape.
SELECT time, workload, value
FROM (
  SELECT ifNull(name, 'unknown') AS workload, groupArray((bucket, total)) AS points
  FROM (
    SELECT name, bucket, $2 AS total
    FROM (
      SELECT workload AS name, $__timeInterval(time) AS bucket, $1 AS reading
      FROM (
        SELECT time, workload, host, target, seconds, generation_tokens, first_token, peak_waiting, peak_kv_usage_share
        FROM serving_rollups
        WHERE $__interval_s % 3600 = 0 AND $__hoursInView($__interval_s % 21600 = 0)
          OR $__interval_s % 3600 != 0 AND $__interval_s % 600 = 0 AND $__periodsOf(600) AND $__where(serving_rollups)
        UNION ALL
        SELECT time, workload, host, target, seconds, toFloat64(generation_tokens), first_token, waiting, kv_usage_share
        FROM serving
        WHERE $__interval_s % 600 != 0 AND $__inRange(time) AND $__where(serving)
      )
      WHERE $3
      GROUP BY name, host, target, bucket
    )
    GROUP BY name, bucket
    HAVING total IS NOT NULL
  )
  GROUP BY workload
  ORDER BY sum(total) DESC, workload
  LIMIT 10
)
ARRAY JOIN points.1 AS time, points.2 AS value
ORDER BY time, workload;
