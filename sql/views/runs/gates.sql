-- One row per check of a pipeline run.
CREATE OR REPLACE VIEW gates (
    run String COMMENT 'The run, as in runs.',
    run_kind String COMMENT 'The run''s kind.',
    run_name Nullable(String) COMMENT 'The run''s name.',
    run_started_at Nullable(DateTime64(3, 'UTC')) COMMENT 'The run''s first time.',
    position UInt32 COMMENT 'Its place among the gates of the run, from 1.',
    name String COMMENT 'The name that the log gives it.',
    title Nullable(String) COMMENT 'What it checks.',
    verdict String COMMENT 'fail, pass (it says so, or the closing verdict does not name it), or unknown.',
    value Nullable(Float64) COMMENT 'Its last measurement that has a threshold.',
    threshold Nullable(Float64) COMMENT 'That measurement''s threshold.',
    evidence Nullable(String) COMMENT 'That measurement''s line, and the line that decided the verdict.',
    time Nullable(DateTime64(3, 'UTC')) COMMENT 'The time of its first line, or the last one before.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Labels given at ingestion.',
    path String COMMENT 'The log that it was read from.',
    source_id UInt64 COMMENT 'Identifies the log, with all its rotations, by its content.',
    run_offset UInt64 COMMENT 'Offset of the run''s first line, which orders runs that have no times.'
) AS
SELECT
    run, run_kind, run_name, run_started_at,
    toUInt32(row_number() OVER (PARTITION BY run ORDER BY step)) AS position,
    gate AS name, heading AS title,
    multiIf(failure != '', 'fail', success != '' OR closing_verdict IS NOT NULL, 'pass', 'unknown') AS verdict,
    measured AS value, bound AS threshold,
    nullIf(arrayStringConcat(arrayDistinct(arrayFilter(line -> line != '', [
        measurement, multiIf(failure != '', failure, success != '', success, ifNull(concat('not named in: ', closing_verdict), ''))
    ])), '; '), '') AS evidence,
    first_time AS time,
    host, labels, path, source_id, first_offset AS run_offset
FROM (
    WITH kind = 'measurement' AND NOT isNaN(threshold) AS has_threshold
    SELECT
        log_key, subject_id, step,
        anyIf(name, kind = 'gate') AS gate,
        argMinOrNullIf(text, place, kind = 'gate_title') AS heading,
        argMinIf(evidence, place, kind = 'gate' AND text = 'fail') AS failure,
        argMinIf(evidence, place, kind = 'gate' AND text = 'pass') AS success,
        argMaxOrNullIf(value, place, has_threshold) AS measured,
        argMaxOrNullIf(threshold, place, has_threshold) AS bound,
        argMaxIf(evidence, place, has_threshold) AS measurement,
        min(time) AS first_time
    FROM _facts
    WHERE of_run AND step != 0
    GROUP BY log_key, subject_id, step
    HAVING gate != ''
) AS g
INNER JOIN _runs USING (log_key, subject_id);
