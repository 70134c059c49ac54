-- The queries of gpus.go.

-- query: reserved-now
SELECT if(count() = 0, 0, sum(reserved_bytes)) AS total_bytes
FROM engines
WHERE $__isRunning AND $__lastsUntil(now64(3))
  AND $__where(engines);

-- query: used-now
SELECT sum(memory_used_bytes) AS total_bytes
FROM gpu_usage
WHERE $__where(gpu_usage);

-- query: utilization-now
SELECT avg(utilization) AS share
FROM gpu_usage
WHERE $__where(gpu_usage);

-- query: sampled
SELECT count() AS gpus
FROM gpu_usage
WHERE $__where(gpu_usage);

-- query: settings
SELECT ifNull(toString(value), 'unknown') AS setting, engines
FROM (
  SELECT $__memorySetting AS value, count() AS engines
  FROM engines
  WHERE $__enginesInView
  GROUP BY value
  ORDER BY engines DESC, value
  LIMIT 12
)
ORDER BY value DESC;

-- query: settings-by-architecture
SELECT ifNull(model_architecture, 'unknown') AS architecture, gpu_type, $__memorySetting AS setting, count() AS engines,
  avg(reserved_bytes) AS reserved_each_bytes, sum($__gpuHours) AS gpu_hours
FROM engines
WHERE $__enginesInView
GROUP BY architecture, gpu_type, setting
ORDER BY gpu_hours DESC, engines DESC, architecture, gpu_type, setting
LIMIT 200;

-- query: reserved-by-architecture
SELECT ifNull(model_architecture, 'unknown') AS architecture, sum(reserved_bytes) AS reserved, sum(memory_used_bytes) AS used
FROM engine_gpus
WHERE $__isRunning AND reserved_bytes IS NOT NULL AND memory_used_bytes IS NOT NULL
  AND $__where(engine_gpus)
GROUP BY architecture
ORDER BY reserved DESC
LIMIT 10;

-- query: engines
SELECT host, gpu_index AS gpu, model_architecture AS architecture, vllm_version AS version, reserved_bytes, memory_used_bytes AS used_bytes,
  peak_memory_bytes AS peak_bytes, engine_id
FROM engine_gpus
WHERE $__isRunning
  AND $__where(engine_gpus)
ORDER BY abs(reserved_bytes - memory_used_bytes) DESC, host, gpu, engine_id
LIMIT 200;

-- query: devices
SELECT host, gpu_index AS gpu, gpu_name, engines, reserved_bytes, memory_used_bytes AS used_bytes, memory_total_bytes AS total_bytes,
  utilization, power_w, temperature_c
FROM gpu_usage
WHERE $__where(gpu_usage)
ORDER BY host, gpu, gpu_uuid
LIMIT 500;

-- query: utilization
$__meanByGPU(utilization, utilization, utilization_samples);

-- query: memory
$__meanByGPU(memory_used_bytes / nullIf(memory_total_bytes, 0), memory_used_share, share_samples);
