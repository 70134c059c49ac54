-- title: Overview
-- description: The fleet at a glance: what needs a look, how much ran, and on what.

-- section: findings | Needs a look
-- cards: summary
-- note: The 5 most serious active findings. `tacho report findings` has them all, with evidence and remedies.
SELECT severity, kind, subject, summary
FROM findings
WHERE active AND $__overlaps(first_seen_at, NULL) AND $__where(model_architecture, vllm_version)
ORDER BY severity_rank DESC, last_seen_at DESC, finding_id
LIMIT 5

-- section: fleet | vLLM engines
-- main
-- note: Hours are lower bounds: an engine can live up to 10 minutes past its last record.
SELECT
    $__by(model_architecture, vllm_version) AS grp,
    count() AS engines,
    countIf(e.running) AS running,
    uniqExact(host) AS hosts,
    sum(e.heartbeats) AS heartbeats,
    countIf(e.heartbeats = 0 AND NOT e.running) AS under_10_minutes,
    sum($__hours) AS engine_hours,
    sum(gpus * $__hours) AS gpu_hours,
    min(started_at) AS first_seen,
    max(last_seen_at) AS last_seen
FROM (SELECT * FROM engines WHERE $__selected) AS e
GROUP BY grp
HAVING engines > 0
ORDER BY grp

-- section: mix | What ran, by engine hours (the first 10)
SELECT
    ifNull(model_architecture, 'unknown') AS architecture,
    ifNull(vllm_version, 'unknown') AS version,
    count() AS starts,
    sum($__hours) AS engine_hours,
    engine_hours / nullIf(sum(engine_hours) OVER (), 0) AS hours_share
FROM engines
WHERE $__selected
GROUP BY model_architecture, vllm_version
ORDER BY engine_hours DESC, starts DESC, architecture, version
LIMIT 10

-- section: boots | Boots in logs
-- note: SGLang writes no usage records, so it shows only here.
SELECT
    engine,
    count() AS boots,
    countIf(outcome = 'ready') AS ready,
    countIf(outcome = 'stopped') AS stopped,
    countIf(outcome = 'crashed') AS crashed,
    countIf(outcome = 'failed') AS failed,
    countIf(outcome = 'unknown') AS unknown
FROM $__boots
WHERE $__overlaps(started_at, last_seen_at) AND $__where(architecture, version)
GROUP BY engine
ORDER BY engine DESC

-- section: other | Also stored
-- note: See the reports pipelines, benchmarks and logs, and the view rejects.
SELECT * FROM (
    SELECT kind AS what, count() AS count FROM _sources WHERE $__where(NULL, NULL) GROUP BY kind
    UNION ALL
    SELECT 'rejected record', count() FROM rejects WHERE $__where(NULL, NULL)
)
WHERE count > 0
ORDER BY what
