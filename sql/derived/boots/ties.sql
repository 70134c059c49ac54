-- Pairs a boot with the engine that started during it, where neither has another candidate.

-- table
-- unit: $__among(host_key)
-- window: started_ms >= $__since
-- shard by: subject_id
CREATE TABLE IF NOT EXISTS stored_ties (
    started_ms Int64, subject_id UInt64, log_key UInt64, host_key UInt64,
    engine_id String, gpu_type LowCardinality(Nullable(String)), architecture LowCardinality(Nullable(String)), reserved_share Nullable(Float64),
    device_gib Nullable(Float64), digest UInt64,
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_version row_version TYPE minmax,
    INDEX by_subject subject_id TYPE bloom_filter
) ENGINE = ReplacingMergeTree(row_version)
ORDER BY (started_ms, subject_id, log_key, host_key)
SETTINGS index_granularity = 2048;

-- fragment: changedHosts
-- The hosts that have both engines and boots, with the start of each of either that has changed.
(
    SELECT host_key, first_ms AS start
    FROM stored_boots
    WHERE $__changed AND host_key GLOBAL IN (SELECT cityHash64(host) FROM origins WHERE kind = 'usage')
    UNION ALL
    SELECT host_key, $__ms(started_at)
    FROM stored_engines
    WHERE $__changed AND host_key GLOBAL IN (SELECT host_key FROM stored_boots)
)

-- step: ties
-- into: stored_ties
-- after: engines, logged boots, scheduled boots
-- needs: stored_boots, stored_engines or stored_ties
-- slice: 400000
-- changed
-- A boot takes at most a day to come up, so a start can change the ties of that long before.
SELECT toString(host_key) AS unit, min(start) - $__day - $__hour AS since, count() AS weight FROM $__changedHosts GROUP BY host_key ORDER BY since;

-- rows
-- A ten-minute slot is in the join's key so that a host's many engines and boots are never compared all with all.
SELECT *, cityHash64(toString((engine_id, gpu_type, architecture, reserved_share, device_gib))) AS digest
FROM (
    SELECT
        started_ms, subject_id, log_key, e.host_key AS host_key, engine_id, gpu_type, model_architecture AS architecture, reserved_share, device_gib,
        count() OVER (PARTITION BY subject_id, log_key) AS engines_of_boot,
        count() OVER (PARTITION BY engine_id) AS boots_of_engine
    FROM (
        SELECT
            $__engineId AS engine_id, host_key, toInt64(started_at) AS started_s, labels AS engine_labels,
            vllm_version, model_architecture, tensor_parallel_size, gpu_type, $__reservedShare AS reserved_share,
            round(nullIf(gpu_memory_per_device, 0) / exp2(30), 2) AS device_gib
        FROM $__current(stored_engines, $__among(host_key) AND $__notBefore(started_at, $__since - 1000)) AS e
        ANY LEFT JOIN usage_configs AS c ON c.config_id = e.config_id
    ) AS e
    INNER JOIN (
        SELECT
            subject_id, log_key, host_key, version, logged_architecture, tensor_parallel_size, logged_labels, $__ms(started_at) AS started_ms,
            intDiv(started_ms, 1000) AS from_s,
            -- The usage record is written by a thread of its own, which can lag.
            least(toInt64(assumeNotNull(coalesce(ready_at, ended_at, last_seen_at))) + 10, from_s + 86400) AS to_s,
            arrayJoin(range(intDiv(from_s, 600), intDiv(to_s, 600) + 1)) AS slot
        FROM $__current(stored_boots, $__among(host_key) AND $__notBefore(first_seen_at, $__since - 2 * $__day))
        WHERE engine = 'vllm' AND host != '' AND started_at IS NOT NULL
    ) AS b ON b.host_key = e.host_key AND b.version = e.vllm_version AND b.slot = intDiv(started_s, 600)
    WHERE started_s BETWEEN from_s AND to_s
        AND ifNull(model_architecture = logged_architecture OR startsWith(model_architecture, 'Transformers'), true)
        AND ifNull(e.tensor_parallel_size = b.tensor_parallel_size, true)
        AND $__ofOneTenant(engine_labels, logged_labels)
)
WHERE engines_of_boot = 1 AND boots_of_engine = 1;
