-- One row per number that a pipeline run reported.
CREATE OR REPLACE VIEW measurements (
    run String COMMENT 'The run, as in runs.',
    run_kind String COMMENT 'The run''s kind.',
    run_name Nullable(String) COMMENT 'The run''s name.',
    run_started_at Nullable(DateTime64(3, 'UTC')) COMMENT 'The run''s first time.',
    step Nullable(String) COMMENT 'The stage or gate that was under way.',
    name String COMMENT 'What was measured, as the rule names it.',
    value Float64 COMMENT 'The number.',
    unit Nullable(String) COMMENT 'Its unit.',
    threshold Nullable(Float64) COMMENT 'The bound that the run compared it with.',
    time Nullable(DateTime64(3, 'UTC')) COMMENT 'The time of its line, or the last one before.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Labels given at ingestion.',
    path String COMMENT 'The log that it was read from.',
    offset UInt64 COMMENT 'Its line''s offset in logs.'
) AS
SELECT
    r.run AS run, r.run_kind AS run_kind, r.run_name AS run_name, r.run_started_at AS run_started_at,
    nullIf(s.step_name, '') AS step, m.name AS name, m.value AS value, nullIf(m.text, '') AS unit,
    if(isNaN(m.threshold), NULL, m.threshold) AS threshold, m.time AS time,
    r.host AS host, r.labels AS labels, r.path AS path, m.offset AS offset
FROM (SELECT * FROM _facts WHERE of_run AND kind = 'measurement') AS m
INNER JOIN _runs AS r ON r.log_key = m.log_key AND r.subject_id = m.subject_id
LEFT JOIN (
    SELECT log_key, subject_id, step, any(name) AS step_name
    FROM _facts
    WHERE of_run AND kind IN ('stage', 'gate')
    GROUP BY log_key, subject_id, step
) AS s ON s.log_key = m.log_key AND s.subject_id = m.subject_id AND s.step = m.step;
