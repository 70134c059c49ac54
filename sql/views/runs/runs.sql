-- One row per run of a deployment, acceptance or other pipeline.
CREATE OR REPLACE VIEW runs (
    run String COMMENT 'Made from the content of the log, so it survives a re-import.',
    kind String COMMENT 'The format''s name, such as deployment or acceptance.',
    name Nullable(String) COMMENT 'What was deployed or tested.',
    status String COMMENT 'The log''s own last word. Without one: failed or unfinished if a stage or gate is, else unknown.',
    started_at Nullable(DateTime64(3, 'UTC')) COMMENT 'The first time in its lines.',
    last_seen_at Nullable(DateTime64(3, 'UTC')) COMMENT 'The last time in its lines.',
    seconds Nullable(Float64) COMMENT 'Its duration as logged, else from its first line to its closing one, else the sum of its stages.',
    stages UInt64 COMMENT 'How many stages began.',
    failed_stages UInt64 COMMENT 'How many of them failed.',
    gates UInt64 COMMENT 'How many gates it has.',
    failed_gates UInt64 COMMENT 'How many of them failed.',
    attributes Map(String, String) COMMENT 'What else the log says of it, such as its header.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Labels given at ingestion.',
    path String COMMENT 'The log that it was read from.',
    source_id UInt64 COMMENT 'Identifies the log, with all its rotations, by its content.',
    first_offset UInt64 COMMENT 'Offset of its first line in logs.',
    last_offset UInt64 COMMENT 'Offset of its last line in logs.'
) AS
SELECT
    r.run AS run, run_kind AS kind, run_name AS name,
    coalesce(stated_status, multiIf(failed_stages + failed_gates > 0, 'failed', unfinished_stages > 0, 'unfinished', 'unknown')) AS status,
    run_started_at AS started_at, last_seen_at,
    coalesce(stated_seconds, dateDiff('millisecond', began_at, ended_at) / 1000, stage_seconds) AS seconds,
    stage_count AS stages, failed_stages, gate_count AS gates, failed_gates,
    attributes, host, labels, path, source_id, first_offset, last_offset
FROM _runs AS r
LEFT JOIN (
    SELECT run, count() AS stage_count, round(sum(seconds), 6) AS stage_seconds,
        countIf(status = 'failed') AS failed_stages, countIf(status = 'unfinished') AS unfinished_stages
    FROM stages
    GROUP BY run
) AS s ON s.run = r.run
LEFT JOIN (
    SELECT run, count() AS gate_count, countIf(verdict = 'fail') AS failed_gates FROM gates GROUP BY run
) AS g ON g.run = r.run;
