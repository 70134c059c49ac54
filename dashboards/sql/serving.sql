-- The queries of serving.go.

-- query: requests
SELECT round(sum(requests)) AS ended FROM serving_rollups WHERE $__hoursInView(true);

-- query: generated
SELECT round(sum(generation_tokens)) AS tokens FROM serving_rollups WHERE $__hoursInView(true);

-- query: first-token
SELECT $__quantile(histogram, 0.95) AS first_token_s FROM (SELECT $__merged(first_token) AS histogram FROM serving_rollups WHERE $__hoursInView(true));

-- query: preemptions
SELECT round(sum(preemptions)) AS preempted FROM serving_rollups WHERE $__hoursInView(true);

-- query: workloads
SELECT workload, requests, generation_tokens, busy_share, queued_share, preemptions,
  $__quantile(first, 0.95) AS first_token_p95_s, between_tokens_s, peak_kv_share, cache_hit_share
FROM (
  SELECT workload, toUInt64(round(sum(h.requests))) AS requests, toUInt64(round(sum(h.generation_tokens))) AS generation_tokens,
    sum(busy_seconds) / nullIf(sum(busy_seconds + idle_seconds), 0) AS busy_share, sum(queued_seconds) / sum(seconds) AS queued_share,
    toUInt64(round(sum(h.preemptions))) AS preemptions, $__merged(first_token) AS first,
    sum(inter_token_sum_s) / nullIf(sum(inter_tokens), 0) AS between_tokens_s, max(peak_kv_usage_share) AS peak_kv_share,
    sum(prefix_hit_share * prompt_tokens) / nullIf(sumIf(prompt_tokens, prefix_hit_share IS NOT NULL), 0) AS cache_hit_share
  FROM serving_rollups AS h
  WHERE $__hoursInView(true)
  GROUP BY workload
)
ORDER BY generation_tokens DESC, workload
LIMIT 100;

-- query: throughput
$__scrapedByWorkload(sum(generation_tokens) / sum(seconds), sum(reading), true);

-- query: latency
-- Histograms are slow to add up, so the ten are picked by their means and how long they served.
$__scrapedByWorkload($__merged(first_token), $__quantile($__merged(reading), 0.95), ifNull(workload, '') GLOBAL IN (
  SELECT ifNull(workload, '') AS name FROM serving_rollups WHERE $__hoursInView(true)
  GROUP BY name HAVING sum(first_tokens) > 0 ORDER BY sum(first_token_sum_s) / sum(first_tokens) * uniqExact(time) DESC, name LIMIT 10));

-- query: waiting
$__scrapedByWorkload(max(peak_waiting), max(reading), true);

-- query: kv-usage
$__scrapedByWorkload(max(peak_kv_usage_share), max(reading), true);
