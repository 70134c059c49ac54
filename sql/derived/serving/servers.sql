-- A server is one run of a scraped process. It is written with the owner that it had, and again once its owner has been looked for.

-- table
-- host_key and from_ms are its owner's, if it has one.
-- unit: $__among(target_id)
-- window: day >= $__dayOf($__since) AND last_ms >= $__sinceOf(target_id)
-- shard by: target_id
CREATE TABLE IF NOT EXISTS stored_servers (
    day Int32, target_id UInt64, server_id UInt64, host_key UInt64, from_ms Int64, life_key UInt64, last_ms Int64,
    run $__run, scraped_model String, scraped_version String, target String, scraped_host String, scraped_labels Map(String, String), owner $__owner,
    host LowCardinality(String), labels Map(String, String),
    digest UInt64,
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_version row_version TYPE minmax
) ENGINE = ReplacingMergeTree(row_version)
PRIMARY KEY (day, target_id)
ORDER BY (day, target_id, server_id, host_key, from_ms)
SETTINGS index_granularity = 1024;

-- fragment: owner
-- The boot or engine that a server is, if life_key is not 0. Else it has only what its job says, and whether several boots fit it.
Tuple(life_key UInt64, from_ms Int64, boot_id String, engine_id String, host String, labels Map(String, String), workload String, model String,
    version String, architecture String, gpu_type String, gpus Int64, among_boots Bool)

-- fragment: withOwner
-- The servers of the query $1, with the columns that follow from their owners.
SELECT
    *, $__dayOf(last_ms) AS day,
    if(owner.1 = 0, server_id, owner.1) AS life_key, least(if(run.3 = 0, run.1, run.3), if(owner.1 = 0, run.1, owner.2)) AS from_ms,
    if(owner.1 = 0, scraped_host, owner.5) AS host, cityHash64(host) AS host_key, mapSort(mapUpdate(scraped_labels, owner.6)) AS labels,
    cityHash64(toString((run, scraped_version, target, scraped_host, scraped_labels, owner))) AS digest
FROM $1

-- fragment: place
-- Where the host $1 with the labels $2 is: in a pod, at an address, or on a machine, whatever its domain.
multiIf($2['pod'] != '', concat($2['namespace'], '/', $2['pod']), $__isAddress($1), $1, lower(splitByChar('.', $1)[1]))

-- fragment: isAddress
(isIPv4String($1) OR isIPv6String($1))

-- fragment: serversOfSlice
$__current(stored_servers, $__among(target_id) AND day >= $__dayOf($__since) AND last_ms >= $__sinceOf(target_id))

-- step: servers
-- into: stored_servers
-- after: scraped hours
-- changed
SELECT toString(target_id) AS unit, $__ms(min(time)) AS since, count() AS weight
FROM scraped_hours
WHERE written_at >= $__from OR $__rebuilding
GROUP BY target_id
ORDER BY since;

-- rows
$__withOwner((
    SELECT target_id, r.server_id AS server_id, first AS run, scraped_model, scraped_version, last_ms,
        path AS target, o.host AS scraped_host, o.labels AS scraped_labels, owner
    FROM (
        SELECT target_id, $__serverId AS server_id, any(run) AS first, model AS scraped_model, argMax(version, (to_ms, version)) AS scraped_version, max(to_ms) AS last_ms
        FROM scraped_hours FINAL
        ARRAY JOIN runs AS run, models AS model, versions AS version, to_ms
        WHERE $__among(target_id) AND $__notBefore(time, $__since) AND $__ms(time) >= $__sinceOf(target_id)
        GROUP BY target_id, model, server_id
    ) AS r
    ANY LEFT JOIN $__originsOf('scrape') AS o ON o.origin_id = r.first.4
    ANY LEFT JOIN (SELECT server_id, owner FROM stored_servers FINAL WHERE NOT gone AND $__among(target_id) AND day >= $__dayOf($__since) - 1) AS s ON s.server_id = r.server_id
));

-- step: servers' owners
-- into: stored_servers
-- after: servers, engines, logged boots, scheduled boots, boots, scheduled jobs
-- needs: stored_servers
-- slice: 500
-- changed
-- The new servers, and those that have run since something began on their host. One with no owner may have it on any host.
WITH
    starts AS (
        SELECT host_key, min(start) AS start
        FROM (
            SELECT host_key, first_ms AS start FROM stored_boots WHERE $__changed
            UNION ALL SELECT host_key, $__ms(started_at) FROM stored_engines WHERE $__changed
            UNION ALL SELECT 0, started_ms FROM stored_jobs WHERE $__changed AND exact
        )
        WHERE (SELECT count() FROM stored_servers) > 0
        GROUP BY host_key
    ),
    (SELECT minOrNull(start) FROM starts) AS earliest
SELECT toString(target_id) AS unit, min(last_ms) AS since, count() AS weight
FROM (SELECT target_id, host_key, last_ms, owner.1 = 0 AS alone, $__changed AS is_new FROM stored_servers FINAL WHERE NOT gone AND day >= $__dayOf(least(
    ifNull(earliest, $__ms($__never)), (SELECT ifNull(minOrNull(day) * $__day, $__ms($__never)) FROM stored_servers WHERE $__changed)) - $__hour)) AS s
ANY LEFT JOIN (SELECT host_key, toNullable(start) AS start FROM starts) AS c USING host_key
WHERE is_new OR last_ms >= if(alone, earliest, start) - $__hour
GROUP BY target_id
ORDER BY since;

-- rows
WITH
    -- An idle server is silent, but one whose log has been so for longer than this is taken to be another.
    7 * $__day AS longest_silence,
    (SELECT min(run.1) FROM $__serversOfSlice) AS first_scrape,

    -- A boot on an unknown host, or a target that has only an address, is looked for by its model.
    candidates AS (
        SELECT
            true AS is_boot, toString(engine) AS kind, start_seen, first_ms AS began_ms, $__ms(ready_at) AS ready_ms, $__ms(last_seen_at) AS seen_ms,
            $__ms(ended_at) AS ended_ms, ifNull(toUInt16OrNull(port), if(engine = 'vllm', 8000, 30000)) AS own_port,
            (
                cityHash64(ifNull(engine_id, boot_id)), first_ms, boot_id, ifNull(engine_id, ''), host, labels,
                ifNull(workload, ''), ifNull(model, ''), ifNull(version, ''), ifNull(architecture, ''), ifNull(gpu_type, ''), coalesce(held_gpus, job_gpus, -1), false
            )::$__owner AS found,
            arrayJoin(arrayDistinct([$__place(toString(host), labels), $__place(toString(host), map('', '')), concat('any ', found.8), if(host = '', concat('unplaced ', found.8), '')])) AS key
        FROM $__current(stored_boots, day >= $__dayOf(first_scrape - longest_silence) AND came_up AND NOT ifNull(offline, false))
        UNION ALL
        SELECT
            false, 'vllm', config_id != 0, $__ms(started_at), $__ms(started_at) + $__hour, $__ms(last_seen_at + $__runningFor), 0, 0,
            (
                cityHash64($__engineId), $__ms(started_at), '', $__engineId, host, labels, '', '', ifNull(vllm_version, ''), ifNull(model_architecture, ''),
                ifNull(gpu_type, ''), if(gpu_type IS NULL, -1, $__ranks), false
            )::$__owner,
            arrayJoin(arrayDistinct([$__place(toString(host), labels), $__place(toString(host), map('', ''))]))
        FROM $__current(stored_engines, day >= $__dayOf(first_scrape - $__hour)) AS e
        GLOBAL ANY LEFT JOIN usage_configs AS c USING config_id
        WHERE ifNull(context NOT IN ('LLM_CLASS', 'OPENAI_BATCH_RUNNER'), true)
    ),

    fitting AS (
        WITH
            run.1 AS run_ms, run.3 AS started_ms, greatest(started_ms, run.2 * (run.2 < run_ms)) AS born_ms, own_port = run.6 AS same_port, found.8 = scraped_model AS same_model,
            started_ms = 0 OR NOT start_seen OR began_ms <= started_ms + 600000 AND (ready_ms = 0 OR started_ms <= ready_ms + 60000) AS same_start
        SELECT DISTINCT
            server_id, found, is_boot,
            -- A port has one server at a time, so of those that have fallen silent the last is the one.
            (is_boot, s.key = place, same_start, same_port + same_model, seen_ms >= run_ms, if(seen_ms >= run_ms, 0, began_ms)) AS fit
        FROM (
            SELECT *, $__place(scraped_host, scraped_labels) AS place,
                arrayJoin([place, concat(if(place = '' OR $__isAddress(place), 'any ', 'unplaced '), scraped_model)]) AS key
            FROM $__serversOfSlice
        ) AS s
        INNER JOIN candidates AS c ON c.key = s.key
        WHERE s.key != '' AND kind = run.5
            AND (same_port OR same_model OR NOT is_boot OR scraped_labels['pod'] != '')
            AND arrayAll(name -> scraped_labels[name] = '' OR found.6[name] IN ('', scraped_labels[name]), ['container', 'cluster'])
            AND (scraped_version = '' OR found.9 IN ('', scraped_version))
            AND began_ms <= if(start_seen, run_ms + 5000, last_ms + 300000)
            AND seen_ms >= greatest(born_ms - 5000, run_ms - if(is_boot, longest_silence, 0)) AND (ended_ms = 0 OR ended_ms >= run_ms - 5000)
            -- A log in another time zone has the wrong start.
            AND (same_start OR same_port AND same_model)
            AND $__ofOneTenant(scraped_labels, found.6)
        QUALIFY fit = max(fit) OVER (PARTITION BY server_id)
    )
$__withOwner((
    SELECT
        target_id, s.server_id AS server_id, last_ms, run, scraped_model, scraped_version, target, scraped_host, scraped_labels,
        if(fits = 1, best, (0, 0, '', '', '', map(), job_workload, '', '', '', job_gpu_type, ifNull(job_gpus, -1), fits > 1 AND boots)::$__owner) AS owner
    FROM $__serversOfSlice AS s
    ANY LEFT JOIN (SELECT server_id, uniqExact(found.1) AS fits, any(found) AS best, any(is_boot) AS boots FROM fitting GROUP BY server_id) AS f ON f.server_id = s.server_id
    ANY LEFT JOIN (
        SELECT name_key, max(gpus) AS job_gpus, max(toString(gpu_type)) AS job_gpu_type, max(if(name = '', '', concat(labels['namespace'], '/', name))) AS job_workload
        FROM $__current(stored_jobs, name_key GLOBAL IN (SELECT xxh3($__containerName(scraped_labels)) FROM $__serversOfSlice))
        GROUP BY name_key
    ) AS j ON j.name_key = xxh3($__containerName(scraped_labels))
));
