-- Each host that has boots or scraped servers, with its kinds of GPU. Logs do not name them, but usage records and samples do.

-- table
-- gpu_types are those of usage records.
-- unit: $__among(host_key)
-- shard by: host_key
CREATE TABLE IF NOT EXISTS stored_hosts (
    host_key UInt64, gpu_types Array(String), sampled_types Array(String), only_gpu_type String, digest UInt64,
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_version row_version TYPE minmax
) ENGINE = ReplacingMergeTree(row_version)
ORDER BY (host_key);

-- fragment: sampledTypes
(
    SELECT cityHash64(host) AS host_key, arraySort(groupUniqArray(latest.3)) AS sampled_types
    FROM (SELECT origin_id, latest FROM gpu_process_spans WHERE pid = 0 AND latest.3 != '') AS g
    INNER JOIN $__originsOf('gpu') AS o USING origin_id
    WHERE host != ''
    GROUP BY host_key
)

-- step: hosts
-- into: stored_hosts
-- after: samples, engines, logged boots, scheduled boots, servers, servers' owners
-- needs: stored_boots or stored_servers or stored_hosts
-- changed
SELECT DISTINCT toString(host_key) AS unit
FROM (
    SELECT host_key FROM stored_boots WHERE $__changed
    UNION ALL SELECT host_key FROM stored_servers WHERE $__changed
    UNION ALL SELECT host_key FROM stored_engines WHERE $__changed AND host_key GLOBAL IN (SELECT host_key FROM stored_hosts)
    UNION ALL SELECT host_key FROM $__sampledTypes AS s INNER JOIN $__current(stored_hosts, true) AS h USING host_key WHERE s.sampled_types != h.sampled_types
);

-- rows
SELECT
    h.host_key AS host_key, gpu_types, sampled_types,
    if(length(if(empty(sampled_types), gpu_types, sampled_types) AS types) = 1, types[1], '') AS only_gpu_type, cityHash64(gpu_types, only_gpu_type) AS digest
FROM (SELECT host_key FROM $__current(stored_boots, $__among(host_key)) UNION DISTINCT SELECT host_key FROM $__current(stored_servers, $__among(host_key))) AS h
ANY LEFT JOIN (
    SELECT host_key, arraySort(groupUniqArray(assumeNotNull(gpu_type))) AS gpu_types
    FROM (SELECT DISTINCT host_key, config_id FROM $__current(stored_engines, $__among(host_key)) WHERE host_key != cityHash64('')) AS e
    ANY LEFT JOIN (SELECT config_id, gpu_type FROM usage_configs) AS c USING config_id
    WHERE gpu_type IS NOT NULL
    GROUP BY host_key
) AS u ON u.host_key = h.host_key
ANY LEFT JOIN $__sampledTypes AS s ON s.host_key = h.host_key;
