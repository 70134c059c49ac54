-- Engines from raw records: the one place that says what an engine is.

-- table
-- The day of the last record leads the key, so all rows that still change lie together at the end.
-- unit: $__amongNames(uuid)
-- shard by: CRC32(left(uuid, 2))
CREATE TABLE IF NOT EXISTS stored_engines (
    day Int32, started_at DateTime64(9, 'UTC'), uuid String CODEC(NONE), host_key UInt64,
    last_seen_at DateTime64(9, 'UTC'), heartbeats UInt64, config_id UInt64,
    host LowCardinality(String), path LowCardinality(String), labels Map(String, String),
    forked Bool, forked_times Array(Int64), capped Bool,
    digest UInt64,
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_version row_version TYPE minmax,
    INDEX by_start started_at TYPE minmax,
    INDEX by_end last_seen_at TYPE minmax,
    INDEX by_uuid uuid TYPE bloom_filter
) ENGINE = ReplacingMergeTree(row_version)
PRIMARY KEY (day, started_at)
ORDER BY (day, started_at, uuid, host_key)
SETTINGS index_granularity = 2048;

-- rebuild
INSERT INTO changes (kind, change_id, units) SELECT 'usage', rand64(), groupUniqArray(uuid) FROM usage_records GROUP BY left(uuid, 2);

-- step: engines
-- into: stored_engines
-- after: usage
-- slice: 170000
-- changed
-- Where the marks name a good part of all UUIDs, deriving whole ranges is quicker than picking them out.
-- A range then weighs its share of the stored engines too.
WITH
    assumeNotNull((SELECT count() FROM stored_engines)) AS stored,
    assumeNotNull((SELECT (sum(length(units)), max(notEmpty(starts))) FROM $__marks('usage'))) AS marked,
    marked.2 OR marked.1 > least(greatest(stored / 10, 2000), 100000) AS many
SELECT if(many, concat(left(uuid, 2), '*'), uuid) AS unit, count() + toUInt64(if(many, count() * stored / marked.1, 0)) AS weight
FROM (SELECT arrayJoin(units) AS uuid FROM $__marks('usage'))
GROUP BY unit
ORDER BY trimRight(unit, '*');

-- rows
-- Duplicates cannot change any aggregate here, so it needs no FINAL.
WITH
    600000000000 AS heartbeat_period_ns,
    20000 AS max_forked_records,

    uuids AS (
        SELECT
            uuid,
            arrayCompact(arraySort(groupArray(toUnixTimestamp64Nano(log_time)))) AS times,
            groupArrayIf(toUnixTimestamp64Nano(log_time), config_id != 0) AS start_times,
            groupArrayIf(config_id, config_id != 0) AS start_configs,
            groupArrayIf(origin, config_id != 0) AS start_origins,
            minIf(origin, config_id = 0) AS heartbeat_origin
        FROM usage_records
        WHERE $__amongNames(uuid) AND $__notFromTheFuture(log_time)
        GROUP BY uuid
        SETTINGS optimize_aggregation_in_order = 1
    ),

    -- A start opens an engine, and so does a heartbeat that comes before every start.
    -- Copies of one start yield the least origin and the greatest configuration, as a merge does.
    opened AS (
        SELECT
            uuid, times,
            toUInt8(NOT has(start_times, times[1])) AS orphans,
            arrayConcat(arrayWithConstant(orphans, times[1]), start_times) AS copy_times,
            arrayConcat(arrayWithConstant(orphans, heartbeat_origin), start_origins) AS copy_origins,
            arrayConcat(arrayWithConstant(orphans, toUInt64(0)), start_configs) AS copy_configs,
            arrayCompact(copy -> copy.1, arraySort(arrayZip(copy_times, copy_origins))) AS openers,
            arrayCompact(copy -> copy.1, arraySort(copy -> (copy.1, bitNot(copy.2)), arrayZip(copy_times, copy_configs))).2 AS configs
        FROM uuids
    ),

    -- Only a UUID with several engines has records to fold. They are brought together, because
    -- each step of a fold costs as much for a block with one of them as for a block with many.
    measured AS (
        SELECT
            uuid, openers, configs,
            length(times) AS record_count,
            times[-1] AS last_time,
            toBool(length(openers) > 1) AS forked,
            arrayResize(times, if(forked, least(length(times), max_forked_records), 0)) AS folded_times
        FROM opened
        ORDER BY length(folded_times)
        SETTINGS query_plan_remove_redundant_sorting = 0
    ),

    -- The fold takes (time, is a heartbeat) in order, and keeps each engine's last time and each record's engine.
    attributed AS (
        SELECT
            uuid, openers, configs, record_count, last_time, forked, folded_times,
            arrayResize(
                arrayCompact(record -> record.1, arraySort(arrayConcat(
                    arrayMap(opener -> (opener.1, false), openers),
                    arrayMap(time -> (time, true), folded_times)))).2,
                length(folded_times)) AS is_heartbeat,
            arrayFold(
                (state, time, heartbeat) -> (
                    arrayConcat(
                        arraySlice(state.1, 1, (toInt32(if(heartbeat,
                            indexOf(arrayMap(last -> abs(time - last - heartbeat_period_ns), state.1) AS misses, arrayMin(misses)),
                            length(state.1) + 1)) AS owner) - 1),
                        [time],
                        arraySlice(state.1, owner + 1)),
                    arrayPushBack(state.2, toUInt16(owner))),
                folded_times, is_heartbeat, (emptyArrayInt64(), emptyArrayUInt16())).2 AS owners
        FROM measured
    ),

    grouped AS (
        SELECT
            uuid, openers, configs, record_count, last_time, forked,
            arraySort(arrayZip(owners, folded_times)) AS by_owner,
            arrayResize(arraySplit((time, rank) -> rank = 1, by_owner.2, arrayEnumerateUniq(by_owner.1)), length(openers)) AS times_by_engine
        FROM attributed
    )
SELECT
    uuid,
    fromUnixTimestamp64Nano(opener.1, 'UTC') AS started_at,
    fromUnixTimestamp64Nano(if(forked, greatest(forked_times[-1], opener.1), last_time), 'UTC') AS last_seen_at,
    toUInt64(if(forked, greatest(length(forked_times), 1), record_count) - (config_id != 0)) AS heartbeats,
    config_id,
    host, path, labels,
    forked,
    forked_times,
    toBool(forked AND record_count > max_forked_records) AS capped,
    toInt32(intDiv($__ms(last_seen_at), $__day)) AS day, host_key,
    cityHash64(heartbeats > 0, config_id, origin_key) AS digest
FROM grouped
ARRAY JOIN openers AS opener, configs AS config_id, times_by_engine AS forked_times
ANY LEFT JOIN (
    SELECT origin_id, toLowCardinality(host) AS host, toLowCardinality(path) AS path, labels,
        cityHash64(toString(host)) AS host_key, cityHash64(toString(host), toString(path), labels) AS origin_key
    FROM $__originsOf('usage')
) AS o ON o.origin_id = xxh3(opener.2);
