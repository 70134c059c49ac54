-- One row per stage of a pipeline run.
CREATE OR REPLACE VIEW stages (
    run String COMMENT 'The run, as in runs.',
    run_kind String COMMENT 'The run''s kind.',
    run_name Nullable(String) COMMENT 'The run''s name.',
    run_started_at Nullable(DateTime64(3, 'UTC')) COMMENT 'The run''s first time.',
    position UInt32 COMMENT 'Its place among the stages of the run, from 1.',
    name String COMMENT 'The name that the log gives it.',
    status String COMMENT 'succeeded, skipped, failed (it says so, or never ended while a later stage began), or unfinished.',
    time Nullable(DateTime64(3, 'UTC')) COMMENT 'The time of its first line, or the last one before.',
    start_s Float64 COMMENT 'The sum of the earlier stages'' known seconds.',
    seconds Nullable(Float64) COMMENT 'Its duration as logged, else between the times of its first and last lines.',
    evidence String COMMENT 'The line that decided the status.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Labels given at ingestion.',
    path String COMMENT 'The log that it was read from.',
    source_id UInt64 COMMENT 'Identifies the log, with all its rotations, by its content.',
    run_offset UInt64 COMMENT 'Offset of the run''s first line, which orders runs that have no times.'
) AS
SELECT
    run, run_kind, run_name, run_started_at,
    toUInt32(row_number() OVER in_order) AS position,
    stage AS name,
    multiIf(reported != '', reported, step < last_stage, 'failed', 'unfinished') AS status,
    first_time AS time,
    round(sum(ifNull(duration, 0)) OVER in_order - ifNull(duration, 0), 6) AS start_s,
    duration AS seconds,
    line AS evidence,
    host, labels, path, source_id, first_offset AS run_offset
FROM (
    -- A stage can say that it skipped or failed, and then that it completed.
    WITH (transform(text, ['started', 'succeeded'], [0, 1], 2), place) AS weight
    SELECT
        log_key, subject_id, step,
        any(name) AS stage,
        argMaxIf(text, weight, text != 'started') AS reported,
        argMax(evidence, weight) AS line,
        min(time) AS first_time,
        coalesce(
            argMaxOrNullIf(value, place, NOT isNaN(value)),
            dateDiff('millisecond', minIf(time, text = 'started' AND NOT time_carried), maxIf(time, text != 'started' AND NOT time_carried)) / 1000
        ) AS duration
    FROM _facts
    WHERE of_run AND kind = 'stage'
    GROUP BY log_key, subject_id, step
) AS s
INNER JOIN _runs USING (log_key, subject_id)
WINDOW in_order AS (PARTITION BY run ORDER BY step ROWS UNBOUNDED PRECEDING);
