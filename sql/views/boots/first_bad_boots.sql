-- Each bad boot that came straight after a good one of its workload, on whatever host. The containers of a pod are kept apart.
-- A boot whose log ends before it came up is bad once another follows it, or after an hour of silence.
CREATE OR REPLACE VIEW _first_bad_boots AS
SELECT *
FROM (
    SELECT
        workload, workload_key, engine, b.boot_id AS boot_id, started_at, b.host AS host, labels, version, outcome, cause, evidence, config,
        coalesce(b.architecture, t.model_architecture) AS architecture,
        outcome IN ('ready', 'stopped') AS is_good,
        map('host', host, 'version', ifNull(version, ''), 'model', ifNull(model, ''), 'gpu_type', ifNull(gpu_type, '')) AS placement,
        lag(is_good) OVER history AS follows_good,
        lag(boot_id) OVER history AS good_boot_id,
        lag(started_at) OVER history AS good_started_at,
        lag(placement) OVER history AS good_placement,
        lag(config) OVER history AS good_config,
        outcome = 'unknown' AND lead(boot_id) OVER history = '' AND last_seen_at > now() - INTERVAL 1 HOUR AS still_starting
    FROM _boots AS b
    ANY LEFT JOIN _boot_ties AS t ON t.host = b.host AND t.boot_id = b.boot_id
    WHERE workload IS NOT NULL AND started_at IS NOT NULL
    WINDOW history AS (PARTITION BY workload_key, labels['container'] ORDER BY started_at, first_offset, boot_id)
)
WHERE follows_good AND NOT is_good AND NOT still_starting;
