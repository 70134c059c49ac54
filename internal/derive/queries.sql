-- What a refresh asks, whatever the plan.

-- query: plan hash
SELECT hash FROM _plan;

-- query: plan
SELECT text FROM _plan;

-- query: now
SELECT toUnixTimestamp64Nano(now64(9));

-- query: now and empty tables
-- A table that is spread over a cluster, or replicated, may have rows elsewhere.
SELECT toUnixTimestamp64Nano(now64(9)), groupArray(name)
FROM system.tables
WHERE database = currentDatabase() AND engine IN ('MergeTree', 'ReplacingMergeTree', 'AggregatingMergeTree') AND total_rows = 0;

-- query: marks
-- Those that are at least $1 milliseconds old, with how many pieces one of logs names. A rebuild waits until its plan is in place.
SELECT toString(kind), change_id, length(starts), marked_at
FROM changes FINAL
WHERE NOT done AND multiIf(
    kind = 'rebuild', plan_hash = (SELECT hash FROM _plan),
    kind = 'rebuilding' OR delay_s + $1 = 0, true,
    marked_at + (delay_s * 1000 + $1) * 1000000 <= toUnixTimestamp64Nano(now64(9)))
ORDER BY marked_at, change_id;

-- query: ask for a rebuild
INSERT INTO changes (kind, change_id, plan_hash) SELECT 'rebuild', rand64(), $1;

-- query: replicated tables
SELECT name FROM system.tables WHERE database = currentDatabase() AND startsWith(engine, 'Replicated');

-- query: cleared marks
-- A condition on the rows that have been cleared, and still name their units.
NOT done AND (kind, change_id) IN (SELECT kind, change_id FROM changes WHERE done);

-- query: spent clearings
-- A condition on the rows that clear nothing any more. A writer may still be about to repeat the mark of a recent one.
done AND marked_at < toUnixTimestamp64Nano(now64(9) - INTERVAL 10 MINUTE) AND (kind, change_id) NOT IN (SELECT kind, change_id FROM changes WHERE NOT done);
