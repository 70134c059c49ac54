-- When each log was last seen to grow: the only date that a log without times has.
CREATE OR REPLACE VIEW _read_times (source_id UInt64, read_at DateTime64(3, 'UTC')) AS
SELECT if(log_id GLOBAL IN (SELECT id FROM _shared_ids), bitXor(log_id, log_salt), log_id) AS source_id, toDateTime64(fromUnixTimestamp64Nano(max(seen_at)), 3, 'UTC') AS read_at
FROM (SELECT * FROM _placements) AS p
INNER JOIN (SELECT source_id AS piece_id, seen_at FROM source_copies) AS c USING piece_id
GROUP BY source_id;

-- A failed gate. It is active for a week, or until a later run of the same name decides that gate again.
CREATE OR REPLACE VIEW _finding_gate_failed (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
SELECT
    'gate_failed' AS kind,
    concat(run, '/', toString(position)) AS key,
    'critical' AS severity,
    decided_at AS first_seen_at,
    decided_at AS last_seen_at,
    NOT superseded AND decided_at > now() - INTERVAL 7 DAY AS active,
    host, labels, path,
    format('{} of {}', name, pipeline) AS subject,
    format('Gate {}{} failed{}.', name, ifNull(concat(' (', nullIf(title, ''), ')'), ''),
        ifNull(format(': {} against a threshold of {}', value, threshold), '')) AS summary,
    'Hold back what this run tested until the gate passes. "tacho report gates" shows how earlier runs did.' AS remedy,
    evidence,
    map('run', run) AS about
FROM (
    SELECT
        *,
        coalesce(nullIf(run_name, ''), path) AS pipeline,
        coalesce(time, run_started_at, read_at) AS decided_at,
        -- The order in which one import reads its files says nothing of the order of their runs.
        max(decided_at) OVER (PARTITION BY run_kind, pipeline, name) > decided_at + toIntervalSecond(if(run_started_at IS NULL, 60, 0))
            OR max(run_offset) OVER (PARTITION BY source_id, pipeline, name) > run_offset AS superseded
    FROM gates
    INNER JOIN _read_times USING source_id
    WHERE verdict IN ('pass', 'fail')
)
WHERE verdict = 'fail';
