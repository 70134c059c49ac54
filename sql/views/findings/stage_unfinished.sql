-- A stage that failed, or that has not completed an hour after it began. It is active for a week,
-- or until that stage succeeds later in a run of the same name.
CREATE OR REPLACE VIEW _finding_stage_unfinished (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
SELECT
    'stage_unfinished' AS kind,
    concat(run, '/', toString(position)) AS key,
    -- Without a time, a last stage with no end may simply be under way.
    if(status = 'failed' OR overdue, 'warning', 'info') AS severity,
    began_at AS first_seen_at,
    began_at AS last_seen_at,
    NOT superseded AND began_at > now() - INTERVAL 7 DAY AS active,
    host, labels, path,
    format('{} of {}', name, pipeline) AS subject,
    if(status = 'failed',
        format('Stage {} began and did not succeed.', name),
        format('The log ends in stage {}, which has not completed.', name)) AS summary,
    'Read the log from the stage''s first line on, then run the pipeline again. Whatever the stage was to produce may be missing or partial.' AS remedy,
    format('Stage {} of run {}{}', position, run, ifNull(concat(': ', nullIf(s.evidence, '')), '')) AS evidence,
    map('run', run) AS about
FROM (
    SELECT
        *,
        coalesce(nullIf(run_name, ''), path) AS pipeline,
        coalesce(time, run_started_at, read_at) AS began_at,
        began_at < now() - INTERVAL 1 HOUR AS overdue,
        maxIf(began_at, status = 'succeeded') OVER (PARTITION BY run_kind, pipeline, name) > began_at + toIntervalSecond(if(run_started_at IS NULL, 60, 0))
            OR maxIf((run_offset, position), status = 'succeeded') OVER (PARTITION BY source_id, pipeline, name) > (run_offset, position) AS superseded
    FROM stages
    INNER JOIN _read_times USING source_id
) AS s
WHERE status = 'failed' OR (status = 'unfinished' AND (overdue OR run_started_at IS NULL));
