-- title: GPU settings
-- description: The values of gpu_memory_utilization, overall and by architecture and GPU type, with the memory they reserve.

-- section: values | gpu_memory_utilization
-- note: This is what engines asked for, not what they used. `tacho report gpus` has the measurements.
SELECT
    $__by(model_architecture, vllm_version) AS grp,
    round(gpu_memory_utilization, 3) AS utilization,
    count() AS starts,
    starts / sum(starts) OVER (PARTITION BY grp) AS starts_share,
    sum($__hours) AS engine_hours,
    sum(gpus * $__hours) AS gpu_hours
FROM engines
WHERE $__selected
GROUP BY grp, utilization
ORDER BY grp, starts DESC, utilization

-- section: settings | By architecture and GPU type
-- main
-- note: reserved is the mean for one engine, over all its GPUs.
SELECT
    $__by(model_architecture, vllm_version) AS grp,
    ifNull(model_architecture, 'unknown') AS architecture,
    gpu_type,
    round(gpu_memory_utilization, 3) AS utilization,
    count() AS starts,
    avg(reserved_bytes / exp2(30)) AS reserved_gib,
    sum($__hours) AS engine_hours,
    sum(gpus * $__hours) AS gpu_hours
FROM engines
WHERE $__selected
GROUP BY grp, model_architecture, gpu_type, utilization
ORDER BY grp, architecture, gpu_type, utilization

-- include: _sglang
