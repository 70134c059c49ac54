-- Pairs a boot with the engine that started during it, where neither has another candidate.
-- A ten-minute slot is in the join's key so that a host's many engines and boots are never compared all with all.
CREATE OR REPLACE VIEW _boot_ties AS
SELECT host, boot_id, engine_id, gpu_type, model_architecture, gpu_memory_utilization
FROM (
    SELECT
        e.host AS host, b.boot_id AS boot_id, e.engine_id AS engine_id, e.gpu_type AS gpu_type, e.model_architecture AS model_architecture,
        if(e.kv_cache_memory_bytes IS NULL, e.gpu_memory_utilization, NULL) AS gpu_memory_utilization,
        count() OVER (PARTITION BY e.host, b.boot_id) AS engines_of_boot,
        count() OVER (PARTITION BY e.host, e.engine_id) AS boots_of_engine
    FROM engines AS e
    INNER JOIN (
        SELECT
            boot_id, host, version, architecture, tensor_parallel_size,
            toInt64(assumeNotNull(started_at)) AS from_s,
            -- The usage record is written by a thread of its own, which can lag.
            least(toInt64(assumeNotNull(coalesce(ready_at, ended_at, last_seen_at))) + 10, from_s + 86400) AS to_s,
            arrayJoin(range(intDiv(from_s, 600), intDiv(to_s, 600) + 1)) AS slot
        FROM _boots
        WHERE engine = 'vllm' AND host != '' AND started_at IS NOT NULL
    ) AS b ON b.host = e.host AND b.version = e.vllm_version AND b.slot = intDiv(toInt64(e.started_at), 600)
    WHERE toInt64(e.started_at) BETWEEN b.from_s AND b.to_s
        AND ifNull(e.model_architecture = b.architecture OR startsWith(e.model_architecture, 'Transformers'), true)
        AND ifNull(e.tensor_parallel_size = b.tensor_parallel_size, true)
)
WHERE engines_of_boot = 1 AND boots_of_engine = 1;
