-- What GPU time was spent on, and what it cost, from the view life_parts.

-- query: partsInView
$__spanInRange(started_at, ended_at) AND $__lastsUntil($__fromTime_ms) AND $__where(life_parts);

-- query: spent
-- The figures of the range for each group $1, kind of GPU and bucket of $2 milliseconds. Hours are NULL if no life's GPUs are known.
(
  WITH if(length_ms = 0, 1, (least(down, bucket + $2) - greatest(up, bucket)) / length_ms) AS part
  SELECT
    grp, gpu_type, number * $2 AS bucket, $__priceOf(ifNull(gpu_type, '')) AS price,
    if(max(has_gpus), 1, NULL) AS known, known * sum(all_hours * part) AS total, known * sum(starting_hours * part) AS starting,
    known * sum(failed_hours * part) AS failed, known * sum(serving_hours * part) AS serving, known * sum(idle_hours * part) AS idle,
    known * sum(metered_hours * part) AS metered, known * sum(uncertain_hours * part) AS uncertain,
    sum(prompts * part) AS prompted, sum(answers * part) AS generated,
    sumIf(prompts * part, has_gpus) AS metered_prompted, sumIf(answers * part, has_gpus) AS metered_generated, max(guessed AND answers IS NOT NULL) AS estimated
  FROM (
    SELECT
      *, greatest(span.1, toUnixTimestamp64Milli($__fromTime_ms)) AS up, least(span.2, toUnixTimestamp64Milli($__toTime_ms)) AS down,
      span.3 AS all_hours, span.4 AS starting_hours, span.5 AS failed_hours, span.6 AS serving_hours, span.7 AS idle_hours, span.8 AS metered_hours,
      span.9 AS uncertain_hours, span.10 AS prompts, span.11 AS answers, span.12 AS guessed, span.2 - span.1 AS length_ms
    FROM (SELECT $1 AS grp, gpu_type, gpus IS NOT NULL AS has_gpus, spans FROM life_parts WHERE $__partsInView)
    ARRAY JOIN spans AS span
    WHERE up < down OR length_ms = 0 AND up = down AND up < toUnixTimestamp64Milli($__toTime_ms)
  )
  ARRAY JOIN range(intDiv(up, $2), intDiv(greatest(down - 1, up), $2) + 1) AS number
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
FROM $__spent($1, multiIf($2 = 'hour', 3600000, $2 = 'all', $__allTime, 86400000))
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
