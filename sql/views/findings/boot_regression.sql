-- Two kinds from one comparison of a boot with the previous one of its workload that came up on the same kind of GPU:
-- a quarter less KV capacity, and a cold start half as long again and at least a minute longer.
CREATE OR REPLACE VIEW _finding_boot_regression (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
WITH
    0.75 AS capacity_ratio, 1.5 AS slowdown_ratio, 60 AS least_slowdown_s,

    -- Logs do not name the GPU, but usage records do. Only a host with several kinds needs its starts one by one.
    hosts AS (
        SELECT
            host, groupUniqArray(gpu_type) AS gpu_types,
            if(length(gpu_types) > 1, groupArray((started_at, gpu_type)), []) AS starts
        FROM (SELECT * FROM engine_cache) AS e
        ANY LEFT JOIN (SELECT config_id, gpu_type FROM usage_configs) AS c ON c.config_id = e.config_id
        WHERE host IN (SELECT host FROM _origins WHERE kind = 'log') AND host != '' AND gpu_type IS NOT NULL
        GROUP BY host
    ),

    -- A boot on an unknown kind of GPU is compared only with boots of its own host, if that has one kind at most.
    placed AS (
        SELECT
            boot_id, b.host AS host, labels, path, workload, workload_key, architecture, version, started_at, ready_at, config, kv_cache_tokens, cold_start_s,
            [download_s, weights_s, compile_s, graphs_s, other_s] AS phases,
            if(empty(starts), gpu_types, arrayDistinct(arrayFilter(start -> ifNull(start.1 BETWEEN started_at AND ready_at + 10, false), starts).2)) AS gpu_kinds,
            nullIf(gpu_kinds[1], '') AS gpu_kind
        FROM _boots AS b
        LEFT JOIN hosts AS h ON h.host = b.host
        WHERE came_up AND workload IS NOT NULL AND started_at IS NOT NULL AND (empty(starts) OR length(gpu_kinds) = 1)
    ),

    paired AS (
        SELECT
            boot_id, host, labels, path, workload, workload_key, architecture, version, gpu_kind, started_at, ready_at, config,
            kv_cache_tokens, cold_start_s, phases,
            lagInFrame(boot_id) OVER history AS old_boot_id,
            lagInFrame(version) OVER history AS old_version,
            lagInFrame(config) OVER history AS old_config,
            lagInFrame(kv_cache_tokens) OVER history AS old_tokens,
            lagInFrame(cold_start_s) OVER history AS old_cold_start_s,
            lagInFrame(phases) OVER history AS old_phases,
            last_value(kv_cache_tokens) OVER history AS latest_tokens,
            last_value(cold_start_s) OVER history AS latest_cold_start_s
        FROM placed
        WINDOW history AS (
            -- The containers of one pod share a workload, but may serve different models.
            PARTITION BY workload_key, labels['container'], ifNull(gpu_kind, concat('host ', host)) ORDER BY started_at, boot_id
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    ),

    regressions AS (
        SELECT
            *,
            arrayJoin(arrayFilter((kind, worse) -> ifNull(worse, false), ['kv_capacity_drop', 'cold_start_regression'], [
                kv_cache_tokens <= old_tokens * capacity_ratio,
                cold_start_s >= greatest(old_cold_start_s * slowdown_ratio, old_cold_start_s + least_slowdown_s)])) AS kind,
            kind = 'kv_capacity_drop' AS smaller,
            arrayMap((new, old) -> ifNull(new, 0) - ifNull(old, 0), phases, arrayResize(old_phases, length(phases))) AS growth,
            indexOf(growth, arrayMax(growth)) AS worst_phase,
            arrayConcat(
                if(ifNull(version != old_version, false), [format('version {} → {}', assumeNotNull(old_version), assumeNotNull(version))], []),
                arrayMap(setting -> format('{} {} → {}', setting,
                        if(mapContains(old_config, setting), left(old_config[setting], 60), '(not logged)'),
                        if(mapContains(config, setting), left(config[setting], 60), '(not logged)')),
                    -- Settings that both logs state come first: a new version logs many that nobody chose.
                    arraySort(setting -> (NOT (mapContains(config, setting) AND mapContains(old_config, setting)), setting), arrayFilter(
                        setting -> config[setting] != old_config[setting] AND NOT match(setting, assumeNotNull((SELECT pattern FROM _volatile_settings))),
                        arrayDistinct(arrayConcat(mapKeys(config), mapKeys(old_config))))))) AS changes
        FROM paired
    )
SELECT
    kind,
    boot_id AS key,
    'warning' AS severity,
    started_at AS first_seen_at,
    coalesce(ready_at, started_at) AS last_seen_at,
    -- Active for a day, unless the latest boot is as good as before.
    last_seen_at > now() - INTERVAL 1 DAY
        AND if(smaller, latest_tokens <= old_tokens * capacity_ratio, latest_cold_start_s >= old_cold_start_s * slowdown_ratio) AS active,
    host, labels, path,
    concat(workload, if(host = '', '', concat(' on ', host))) AS subject,
    concat(
        if(smaller,
            format('KV capacity fell by {}%, from {} to {} tokens', round(100 - 100 * kv_cache_tokens / old_tokens), old_tokens, kv_cache_tokens),
            format('The cold start grew from {} s to {} s', round(old_cold_start_s), round(cold_start_s))),
        ', against the previous boot on ', ifNull(gpu_kind, 'this host (its GPU type is unknown)'), '.') AS summary,
    multiIf(
        smaller AND empty(changes), 'The same settings gave less, so look for another process on the GPU ("tacho report gpus").',
        smaller, 'Fewer requests fit at once. Unless that was meant, undo the change named in the evidence, or give the engine more memory.',
        growth[worst_phase] <= 0, 'The log does not say where the time went. Compare the two boots'' lines in the logs view.',
        format('The phase that grew most, by {} s, is {}', round(growth[worst_phase]), [
            'the download. Keep the model on a local or shared disk.',
            'loading the weights. Check the disk or network that holds them.',
            'compilation. Keep the compile cache (~/.cache/vllm) between boots; a new version or setting fills it once.',
            'graph capture. Capture fewer batch sizes.',
            'the time that no log line explains. Look for gaps between the boot''s lines in the logs view.'][worst_phase])) AS remedy,
    format('{} since boot {}{}', if(empty(changes), 'No logged setting or version changed', 'Changed'), old_boot_id,
        if(empty(changes), '', concat(': ', arrayStringConcat(arraySlice(changes, 1, 8), '; '),
            if(length(changes) > 8, format('; and {} more', length(changes) - 8), '')))) AS evidence,
    map('boot_id', boot_id, 'model_architecture', architecture, 'vllm_version', version) AS about
FROM regressions;
