-- What GPU time was spent on, and what it cost, from the view life_parts.

-- query: partsInView
$__spanInRange(started_at, ended_at) AND $__lastsUntil($__fromTime_ms) AND $__where(life_parts);

-- query: spent
-- The figures of the range for each group $1, kind of GPU and bucket of $2 milliseconds. Hours are NULL if no life's GPUs are known.
(
  SELECT
    grp, gpu_type, bucket, $__priceOf(ifNull(gpu_type, '')) AS price,
    sum(span.3 * held) AS total, sum(span.4 * held) AS starting, sum(span.5 * held) AS failed, sum(span.6 * held) AS serving,
    sum(span.7 * held) AS idle, sum(span.8 * held) AS metered, sum(span.9 * held) AS uncertain,
    sum(span.10 * part) AS prompted, sum(span.11 * part) AS generated, sum(span.10 * held) AS metered_prompted, sum(span.11 * held) AS metered_generated,
    max(span.12 AND span.11 IS NOT NULL) AS estimated
  FROM (
    SELECT
      *, greatest(span.1, toUnixTimestamp64Milli($__fromTime_ms)) AS up, least(span.2, toUnixTimestamp64Milli($__toTime_ms)) AS down, span,
      arrayJoin(range(intDiv(up, $2), intDiv(greatest(down - 1, up), $2) + 1)) * $2 AS bucket,
      if(span.1 = span.2, 1, (least(down, bucket + $2) - greatest(up, bucket)) / (span.2 - span.1)) AS part, if(has_gpus, part, NULL) AS held
    FROM (SELECT $1 AS grp, gpu_type, gpus IS NOT NULL AS has_gpus, spans FROM life_parts WHERE $__partsInView)
    ARRAY JOIN spans AS span
    WHERE up < down OR span.1 = span.2 AND up = down AND span.1 < toUnixTimestamp64Milli($__toTime_ms)
  )
  GROUP BY grp, gpu_type, bucket
);

-- query: allTime
-- A bucket that holds any range.
100000000000000;

-- query: priceOf
-- That of the pattern with most letters that matches the kind of GPU $1, or NULL. Of equal ones the last counts.
arrayLastOrNull(entry -> ilike($1, entry.1), arraySort(entry -> length(replaceAll(entry.1, '%', '')), $__prices)).2;

-- query: storedPrices
-- What $__prices stands for unless a report is given its own: (pattern, price) in the order stated.
(SELECT arraySort((entry, place) -> place, groupArray((pattern, price)), groupArray(position)) FROM gpu_prices);

-- query: costOf
-- Of the hours $1 in rows of $__spent; NULL if none has a price.
round(sum($1 * price), 6);

-- query: unclassed
greatest(total - serving - idle - starting - failed, 0 * total);

-- query: costPerMillion
-- Of the tokens $1. Like the next, it takes only the hours whose tokens are known, and the tokens whose GPUs are.
round(1e6 * sum(metered * price) / nullIf(sumIf($1, price IS NOT NULL), 0), 6);

-- query: tokensPerHour
round(sum(metered_prompted + metered_generated) / nullIf(sumIf(metered, metered_generated IS NOT NULL OR failed > 0), 0));

-- query: costColumns
-- All figures of some rows of $__spent.
round(sum(total), 9) AS gpu_hours, round(sum(serving), 9) AS serving_gpu_hours, round(sum(idle), 9) AS idle_gpu_hours,
round(sum(starting), 9) AS starting_gpu_hours, round(sum(failed), 9) AS failed_gpu_hours, round(sum($__unclassed), 9) AS unclassed_gpu_hours,
$__costOf(total) AS cost, toUInt64(round(sum(prompted))) AS prompt_tokens, toUInt64(round(sum(generated))) AS generation_tokens,
toBool(max(estimated)) AS tokens_estimated, $__tokensPerHour AS tokens_per_gpu_hour,
$__costPerMillion(metered_prompted + metered_generated) AS cost_per_million_tokens, $__costPerMillion(metered_generated) AS cost_per_million_generated,
round(sum(uncertain), 9) AS uncertain_gpu_hours, round(sum(total * (price IS NULL)), 9) AS unpriced_gpu_hours,
arrayStringConcat(arraySort(groupUniqArrayIf(ifNull(gpu_type, 'unknown'), price IS NULL AND total > 0)), '; ') AS unpriced_gpus;

-- query: costByPeriod
-- For each group $1 and period of the kind $2, in UTC.
SELECT
  grp,
  multiIf(
    $2 = 'all', 'all',
    $2 = 'week', toString(toMonday(toDate(intDiv(bucket, 86400000)))),
    left(toString(toDateTime(intDiv(bucket, 1000), 'UTC')), transform($2, ['hour', 'day', 'month'], [16, 10, 7], 4))) AS period,
  $__costColumns
FROM $__spent($1, if($2 = 'hour', 3600000, 86400000))
GROUP BY grp, period
HAVING ifNull(gpu_hours, 1) > 0 OR generation_tokens > 0;

-- query: gpuKinds
SELECT ifNull(gpu_type, 'unknown') AS gpu, round(sum(total), 9) AS gpu_hours, any(price) AS price_per_hour, $__costOf(total) AS cost
FROM $__spent('', $__allTime)
GROUP BY gpu
HAVING gpu_hours > 0
ORDER BY gpu_hours DESC, gpu;

-- query: runners
-- The engines of usage records, and the lives that are known to be none of those, such as SGLang's.
-- A part that ends at midnight gives way to the next.
(
  SELECT started_at, last_seen_at, running, model_architecture::Nullable(String) AS architecture, vllm_version::Nullable(String) AS version, gpus
  FROM engines
  WHERE $__enginesInView
  UNION ALL
  SELECT started_at, greatest(started_at, ended_at - toIntervalMillisecond(toUnixTimestamp64Milli(ended_at) % 86400000 = 0)), running, architecture,
    coalesce(p.version, if(engine = 'sglang', 'SGLang', NULL)), gpus
  FROM (SELECT * FROM life_parts WHERE $__besideEngines AND ($__partsInView OR $__runsNow AND started_at < $__toTime_ms AND now64(3) >= $__fromTime_ms)) AS p
);

-- query: besideEngines
-- The first part follows from the second, and spares reading the engines.
basis != 'usage' AND engine_id IS NULL AND NOT doubled;

-- query: runsNow
(running AND ended_at >= now64(9) - INTERVAL 15 MINUTE AND $__lastsUntil(now64(3)) AND $__where(life_parts));

-- query: runningNow
(
  SELECT toNullable(engine_id) AS engine_id, NULL::Nullable(String) AS boot_id, host::String AS host, 'vllm' AS engine,
    model_architecture::Nullable(String) AS architecture, vllm_version::Nullable(String) AS version, gpus, last_seen_at
  FROM engines
  WHERE $__isRunning AND $__lastsUntil(now64(3)) AND $__where(engines)
  UNION ALL
  SELECT engine_id, boot_id, host, engine, architecture, version, gpus, ended_at FROM life_parts WHERE $__besideEngines AND $__runsNow
);
