-- title: Architectures
-- description: The mix of model architectures, by starts and by engine hours.

-- section: architectures | Architectures
SELECT
    $__by(model_architecture, vllm_version) AS grp,
    ifNull(model_architecture, 'unknown') AS architecture,
    count() AS starts,
    starts / sum(starts) OVER (PARTITION BY grp) AS starts_share,
    sum($__hours) AS engine_hours,
    engine_hours / nullIf(sum(engine_hours) OVER (PARTITION BY grp), 0) AS hours_share,
    sum(gpus * $__hours) AS gpu_hours
FROM engines
WHERE $__selected
GROUP BY grp, model_architecture
ORDER BY grp, starts DESC, architecture

-- include: _sglang
