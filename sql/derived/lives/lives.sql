-- Joins each boot with its engine and its scraped servers. On a host that has only usage records a life is just an engine,
-- and the views read it from there.

-- table
-- Times are in milliseconds, and 0 if unknown.
-- unit: $__among(host_key)
-- window: day >= $__dayOf($__since) AND day >= $__dayOf($__sinceOf(host_key))
-- shard by: life_key
CREATE TABLE IF NOT EXISTS stored_lives (
    day Int32, from_ms Int64, life_key UInt64, host_key UInt64, to_ms Int64,
    subject_id UInt64, log_key UInt64, boot_day Int32, boot_ms Int64, engine_day Int32, engine_started_at DateTime64(9, 'UTC'),
    targets Array(UInt64), first_series UInt64,
    ready_ms Int64, served_ms Int64, logged_to_ms Int64, scraped_from_ms Int64, scraped_to_ms Int64, came_up Bool, tensor_parallel_size Nullable(Int64),
    engine_id Nullable(String) CODEC(ZSTD(1)), boot_id Nullable(String) CODEC(ZSTD(1)), basis LowCardinality(String),
    host LowCardinality(String), labels Map(String, String) CODEC(ZSTD(1)), workload LowCardinality(Nullable(String)), model LowCardinality(Nullable(String)),
    engine LowCardinality(String), version LowCardinality(Nullable(String)), architecture LowCardinality(Nullable(String)),
    gpu_type LowCardinality(Nullable(String)), gpus Nullable(Int64), outcome LowCardinality(Nullable(String)),
    digest UInt64,
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_version row_version TYPE minmax
) ENGINE = ReplacingMergeTree(row_version)
PRIMARY KEY (day, from_ms)
ORDER BY (day, from_ms, life_key, host_key)
SETTINGS index_granularity = 2048;

-- fragment: livesOfSlice
$__current(stored_lives, $__among(host_key) AND day >= $__dayOf($__since) AND day >= $__dayOf($__sinceOf(host_key)))

-- fragment: reach
-- From when a rewritten row that began at $1 can change a life: all of it has changed, or it has only lasted longer.
if(changed_at >= $__from OR $__rebuilding, $1 - $__hour, day * $__day)

-- step: lives
-- into: stored_lives
-- after: engines, logged boots, scheduled boots, boots, servers, servers' owners, hosts
-- needs: stored_boots or stored_servers or stored_hosts
-- slice: 100000
-- changed
SELECT toString(host_key) AS unit, greatest(min(start), 0) AS since, count() AS weight
FROM (
    SELECT host_key, $__reach(first_ms) AS start FROM stored_boots WHERE $__rewritten
    UNION ALL SELECT host_key, $__reach($__ms(started_at)) FROM stored_engines WHERE $__rewritten AND host_key GLOBAL IN (SELECT host_key FROM stored_hosts)
    UNION ALL SELECT host_key, $__reach(from_ms) FROM stored_servers WHERE $__rewritten
    UNION ALL SELECT host_key, 0 FROM stored_hosts WHERE $__changed
)
GROUP BY host_key
ORDER BY since;

-- rows
WITH
    -- A life that reaches into the window may have parts that do not.
    parts AS (
        SELECT
            'boot' AS part, day AS part_day, cityHash64(ifNull(engine_id, boot_id)) AS life_key, host_key,
            if(start_seen OR job_started_ms = 0, first_ms, least(first_ms, job_started_ms)) AS up, greatest($__ms(coalesce(ended_at, last_seen_at)), first_ms) AS down,
            toString(host) AS host, labels, workload::Nullable(String) AS workload, model::Nullable(String) AS model, toString(engine) AS engine,
            version::Nullable(String) AS version, architecture::Nullable(String) AS architecture, tensor_parallel_size,
            held_gpus AS gpus, job_gpus, gpu_type::Nullable(String) AS gpu_type, nullIf(toString(job_gpu_type), '') AS job_gpu_type, engine_id,
            (boot_id, subject_id, log_key, first_ms, toString(outcome), came_up, $__ms(ready_at), served_ms, $__ms(logged_verdict.10),
                ended_at IS NOT NULL, ended_at IS NOT NULL AND logged_verdict.9 IS NULL, start_seen) AS boot,
            toDateTime64(0, 9, 'UTC') AS engine_started_at, (toUInt64(0), toUInt64(0), toInt64(0)) AS server
        FROM $__current(stored_boots, $__among(host_key) AND (day >= $__dayOf($__since) OR (day, first_ms) GLOBAL IN (SELECT boot_day, boot_ms FROM $__livesOfSlice)) AND first_ms != 0)
        UNION ALL
        SELECT
            'engine', day, cityHash64($__engineId), host_key, $__ms(started_at), $__ms(last_seen_at), toString(host), labels, NULL, NULL, 'vllm',
            vllm_version::Nullable(String), model_architecture::Nullable(String), tensor_parallel_size,
            if(c.gpu_type IS NULL, NULL, $__ranks), NULL, c.gpu_type::Nullable(String), NULL, $__engineId,
            ('', 0, 0, 0, '', false, 0, 0, 0, 0, 0, false), started_at, (0, 0, 0)
        FROM $__current(stored_engines, $__among(host_key) AND (day >= $__dayOf($__since) OR (day, started_at) GLOBAL IN (SELECT engine_day, engine_started_at FROM $__livesOfSlice))) AS e
        GLOBAL ANY LEFT JOIN usage_configs AS c USING config_id
        UNION ALL
        -- A server that may be any of several boots is in one of their lives already.
        SELECT
            'server', day, life_key, host_key, if(run.3 = 0, run.1, run.3), last_ms, toString(host), scraped_labels, nullIf(owner.7, ''), nullIf(scraped_model, ''), run.5,
            nullIf(scraped_version, ''), NULL, NULL, NULL, nullIf(owner.12, -1), NULL, nullIf(owner.11, ''), NULL,
            ('', 0, 0, 0, '', false, 0, 0, 0, 0, 0, false), toDateTime64(0, 9, 'UTC'), (target_id, cityHash64(target_id, scraped_model), run.2)
        FROM $__current(stored_servers, $__among(host_key) AND NOT owner.13
            AND day >= $__dayOf(least($__since, (SELECT ifNull(minOrNullIf(scraped_from_ms, scraped_from_ms != 0), $__since) FROM $__livesOfSlice))))
    ),

    -- The parts' names are in the order in which their word counts.
    joined AS (
        SELECT
            life_key, host_key, anyIf(boot, part = 'boot') AS b, max(p.engine_started_at) AS engine_started_at,
            maxIf(part_day, part = 'boot') AS boot_day, maxIf(part_day, part = 'engine') AS engine_day,
            ifNull(minOrNullIf(up, boot.12), min(up)) AS from_ms,
            minIf(server.3, part = 'server') AS scraped_from_ms, maxIf(down, part = 'server') AS scraped_to_ms,
            maxIf(down, part = 'boot') AS boot_to_ms, maxIf(down, part = 'engine') AS engine_to_ms,
            arraySort(groupUniqArrayIf(server.1, part = 'server')) AS targets, minIf(server.2, part = 'server') AS first_series,
            any(p.host) AS host, any(p.engine) AS engine, max(p.engine_id) AS engine_id,
            mapSort(mapUpdate(mapUpdate(argMinIf(p.labels, server.1, part = 'server'), anyIf(p.labels, part = 'engine')), anyIf(p.labels, part = 'boot'))) AS labels,
            argMin(p.workload, (part, server.1)) AS named, argMin(p.model, (part, server.2)) AS model, argMin(p.version, (part, server.1)) AS version,
            argMin(p.architecture, part) AS architecture, argMin(p.tensor_parallel_size, part) AS tensor_parallel_size,
            coalesce(argMin(p.gpus, part), argMin(job_gpus, (part, server.1))) AS gpus, max(p.gpu_type) AS reported_type, argMin(job_gpu_type, (part, server.1)) AS scheduled_type
        FROM parts AS p
        GROUP BY life_key, host_key
    )
SELECT
    *, $__dayOf(to_ms) AS day,
    -- Once a source has fallen a day behind, a later line or scrape changes days that had been settled.
    cityHash64(toString((
        engine_id, boot_id, basis, labels, workload, model, version, architecture, gpu_type, gpus, outcome, tensor_parallel_size, came_up, ready_ms, served_ms,
        first_series, scraped_from_ms, if($__dayOf(logged_to_ms) < day, logged_to_ms, 0), if($__dayOf(scraped_to_ms) < day, scraped_to_ms, 0)))) AS digest
FROM (
    SELECT
        life_key, j.host_key AS host_key, from_ms,
        -- A heartbeat shows that the engine holds its GPUs. A scrape shows only its front end, which can outlast it.
        greatest(boot_to_ms, engine_to_ms, if(b.10, 0, scraped_to_ms), from_ms) AS to_ms,
        b.2 AS subject_id, b.3 AS log_key, boot_day, b.4 AS boot_ms, engine_day, engine_started_at, targets, first_series,
        b.7 AS ready_ms, b.8 AS served_ms, b.9 AS logged_to_ms, scraped_from_ms, scraped_to_ms, toBool(b.6 OR b.1 = '') AS came_up, tensor_parallel_size,
        engine_id, nullIf(b.1, '') AS boot_id,
        multiIf(b.11, 'scheduler', engine_to_ms > boot_to_ms + 900000, 'usage', b.1 != '', 'log', gpus IS NOT NULL, 'scheduler', 'scrape') AS basis,
        host, labels, coalesce(nullIf(labels['workload'], ''), named, model) AS workload, model, engine, version, architecture,
        coalesce(nullIf(labels['gpu_type'], ''), reported_type, nullIf(only_gpu_type, ''), scheduled_type) AS gpu_type, gpus, nullIf(b.5, '') AS outcome
    FROM joined AS j
    INNER JOIN (SELECT host_key, only_gpu_type FROM $__current(stored_hosts, $__among(host_key))) AS h ON h.host_key = j.host_key
);
