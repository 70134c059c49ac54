-- What has changed since the last good boot. `tacho why`, the diff report, the console, Grafana and notifications all use
--
--   SELECT setting, good, bad FROM $__bootChanges($__withLastGood(boot_id = '…')) ORDER BY place

-- query: workloadOf
-- Of a boot or a finding whose workload is named $1. Boots are compared only where this is equal.
($1, ifNull(engine, ''), labels['namespace'], labels['team']);

-- query: isGood
-- It came up, and did not crash within an hour.
(came_up AND (outcome != 'crashed' OR ifNull(ended_at > ready_at + INTERVAL 1 HOUR, false)));

-- query: bootOrder
-- Boots whose log has no times are in the order of their lines.
(ifNull(toUnixTimestamp64Milli(first_seen_at), 0), first_offset);

-- query: withLastGood
-- A table of boot_id and good_boot_id: each boot that meets the condition $1, and the last good boot of its workload that
-- began before it. A boot that has none has no row. The containers of a pod are kept apart.
-- Servers that are killed without a word stay `ready`, so where such boots loop, the good one is from before the loop.
(
  SELECT judged AS boot_id, argMax(candidate, (began, candidate)) AS good_boot_id
  FROM (
    SELECT boot_id AS candidate, workload_key, labels['container'] AS container, $__bootOrder AS began
    FROM boots
    WHERE $__isGood AND workload_key IN $__valuesOf(workload_key, boots WHERE $1)
  ) AS candidates
  INNER JOIN (
    SELECT judged, workload_key, container,
      min(if(ifNull(outcome = 'ready' AND own.1 BETWEEN loop_from AND loop_to, false), (loop_from, toUInt64(0)), own)) AS deadline
    FROM (
      SELECT boot_id AS judged, outcome, workload_key, $__workloadOf(ifNull(workload, path)) AS kin, labels['container'] AS container, $__bootOrder AS own
      FROM boots
      WHERE $1
    ) AS chosen
    LEFT JOIN (
      SELECT $__workloadOf(subject) AS kin,
        ifNull(toUnixTimestamp64Milli(first_seen_at), 0) AS loop_from, ifNull(toUnixTimestamp64Milli(last_seen_at), 0) AS loop_to
      FROM findings
      WHERE kind = 'crash_loop'
    ) AS loops USING kin
    GROUP BY judged, workload_key, container
  ) AS asked USING (workload_key, container)
  WHERE began < deadline
  GROUP BY judged
);

-- query: comparedBoots
-- The same table for the boot whose id is $1 and the one whose id is $2, or the last good one if $2 is empty.
(
  SELECT boot_id, good_boot_id FROM $__withLastGood($2 = '' AND boot_id = $1) WHERE $2 = ''
  UNION ALL
  SELECT boot_id, $2 FROM boots WHERE $2 != '' AND boot_id = $1
);

-- query: bootChanges
-- What differs within each pair of the table $1, as boot_id, good_boot_id, setting, good, bad and place, the order to show them in.
-- A value is NULL where that boot's log does not state it. Settings that differ between any two boots of one configuration are left
-- out, as by the fragment settingsOf in sql/derived/boots.
(
  WITH
    assumeNotNull((SELECT groupArray((boot_id, good_boot_id)) FROM $1)) AS pairs,
    ['host', 'version', 'model', 'gpu_type'] AS placement,
    ['', 'None', 'False', '[]', '{}'] AS unset
  SELECT pair.1 AS boot_id, pair.2 AS good_boot_id, setting, good, bad,
    row_number() OVER (PARTITION BY pair ORDER BY NOT has(placement, setting), good IS NULL OR bad IS NULL, setting) AS place
  FROM (
    SELECT pair, setting, nullIf(anyIf(value, id = pair.2), '') AS good, nullIf(anyIf(value, id = pair.1), '') AS bad,
      -- A boot that failed before vLLM printed its effective settings has not dropped them.
      max(setting = 'max_seq_len' AND bad IS NULL) OVER (PARTITION BY pair) AS cut_short
    FROM (
      SELECT boot_id AS id, stated.1 AS setting, stated.2 AS value
      FROM boots
      ARRAY JOIN mapUpdate(config, mapFromArrays(placement, [host, ifNull(version, ''), ifNull(model, ''), ifNull(gpu_type, '')])) AS stated
      WHERE boot_id IN (SELECT arrayJoin(arrayConcat(pairs.1, pairs.2)))
    ) AS settings_stated
    INNER JOIN (SELECT arrayJoin(pairs) AS pair, arrayJoin([pair.1, pair.2]) AS id) AS sides USING id
    GROUP BY pair, setting
  )
  WHERE ifNull(good, '') != ifNull(bad, '')
    AND NOT match(setting, '(^|[._])(port|cache_dir|random_seed|engine_id|instance_id|addr|ip|uuid|pid)$')
    AND NOT (has(unset, ifNull(good, '')) AND has(unset, ifNull(bad, '')))
    AND NOT (bad IS NULL AND (cut_short OR has(placement, setting)))
);
