-- An engine's process that is still on a GPU 20 minutes after the engine's last record, when two heartbeats are overdue.
CREATE OR REPLACE VIEW _finding_gpu_memory_leaked (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
SELECT
    'gpu_memory_leaked' AS kind,
    concat(engine_id, '/', gpu_uuid) AS key,
    'warning' AS severity,
    e.last_seen_at AS first_seen_at,
    sampled_at AS last_seen_at,
    sampled_at > now() - INTERVAL 5 MINUTE AS active,
    host, labels, path,
    format('GPU {} on {}', gpu_index, host) AS subject,
    format('Process {} still held {} of it {} after the last record of its engine.', pid,
        ifNull(formatReadableSize(memory_used_bytes), 'some'),
        formatReadableTimeDelta(age('minute', e.last_seen_at, sampled_at) * 60, 'days')) AS summary,
    format('If the engine has ended, kill {} on {}: the next engine will not fit beside it. If it still serves, its usage records are not reaching Tacho.', pid, host) AS remedy,
    format('{} (pid {}) on {} started with the {} engine {}', process_name, pid, gpu_uuid, ifNull(model_architecture, 'vLLM'), engine_id) AS evidence,
    map('engine_id', engine_id, 'model_architecture', model_architecture, 'vllm_version', vllm_version) AS about
FROM engine_gpus AS e
WHERE sampled_at > e.last_seen_at + INTERVAL 20 MINUTE;
