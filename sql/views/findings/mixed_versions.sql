-- One architecture whose running engines are on several vLLM versions.
CREATE OR REPLACE VIEW _finding_mixed_versions (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
WITH
    by_version AS (
        SELECT
            model_architecture, vllm_version,
            uniqExact(uuid, ordinal) AS engine_count, min(started_at) AS since, max(last_seen_at) AS until,
            groupUniqArray(host) AS hosts, groupUniqArray(labels) AS label_sets
        FROM (SELECT * FROM engine_cache WHERE last_seen_at >= now() - INTERVAL 15 MINUTE) AS e
        ANY LEFT JOIN (SELECT config_id, model_architecture, vllm_version FROM usage_configs) AS c ON c.config_id = e.config_id
        WHERE model_architecture IS NOT NULL AND vllm_version IS NOT NULL
        GROUP BY model_architecture, vllm_version
    )
SELECT
    'mixed_versions' AS kind,
    model_architecture AS key,
    'info' AS severity,
    arraySort(groupArray(since))[2] AS first_seen_at,
    max(until) AS last_seen_at,
    true AS active,
    if(uniqExactArray(hosts) = 1, any(hosts)[1], '') AS host,
    -- Only the labels that all of its engines share.
    mapFilter((name, value) -> arrayAll(set -> set[name] = value, groupArrayArray(label_sets)), any(label_sets)[1]) AS labels,
    '' AS path,
    model_architecture AS subject,
    format('{} running engines of this architecture are on {} vLLM versions.', sum(engine_count), count()) AS summary,
    'Finish the roll-out or roll it back: versions differ in defaults and kernels, so replicas of one model can answer differently. Ignore this if they serve unrelated models.' AS remedy,
    arrayStringConcat(arraySort(groupArray(format('{} × {} ({}{})', vllm_version, engine_count,
        arrayStringConcat(arraySlice(arraySort(arrayMap(name -> if(name = '', 'unknown host', name), hosts)), 1, 3), ', '),
        if(length(hosts) > 3, ', …', '')))), '; ') AS evidence,
    map('model_architecture', model_architecture) AS about
FROM by_version
GROUP BY model_architecture
HAVING count() > 1;
