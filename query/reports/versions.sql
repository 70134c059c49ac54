-- title: Versions
-- description: The mix of vLLM versions in release order, with when each was first and last seen.

-- section: versions | vLLM versions
SELECT
    $__by(model_architecture, vllm_version) AS grp,
    ifNull(vllm_version, 'unknown') AS version,
    count() AS starts,
    starts / sum(starts) OVER (PARTITION BY grp) AS starts_share,
    sum($__hours) AS engine_hours,
    engine_hours / nullIf(sum(engine_hours) OVER (PARTITION BY grp), 0) AS hours_share,
    min(started_at) AS first_seen,
    max(last_seen_at) AS last_seen
FROM engines
WHERE $__selected
GROUP BY grp, vllm_version
ORDER BY grp, $__versionOrder(version), version

-- include: _sglang
