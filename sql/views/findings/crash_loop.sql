-- Three or more boots of one workload in a row, on any hosts, that failed, crashed or were killed in silence.
CREATE OR REPLACE VIEW _finding_crash_loop (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
WITH
    3 AS least_boots,
    3600 AS longest_gap_s,

    ordered AS (
        SELECT
            boot_id, host, labels, path, architecture, version, outcome, came_up, cause, evidence, remedy, last_phase, ready_at,
            coalesce(nullIf(workload, ''), path) AS name,
            assumeNotNull(first_seen_at) AS began,
            assumeNotNull(coalesce(ended_at, last_seen_at, first_seen_at)) AS ended,
            -- A log that stops mid-boot may belong to a replica that is still loading. It counts as dead
            -- once a later boot began after its last line, and took over its file or left it quiet for a while.
            outcome = 'unknown' AND max(began) OVER later >= ended
                AND (ended < now() - INTERVAL 2 MINUTE OR first_offset < max(first_offset) OVER (PARTITION BY source_id)) AS silent,
            outcome IN ('failed', 'crashed') OR silent AS bad
        FROM _boots
        WHERE first_seen_at IS NOT NULL
        WINDOW later AS (PARTITION BY name ORDER BY began, first_offset, boot_id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
    ),

    -- A boot that is still under way, or was stopped before it came up, neither extends a loop nor ends it.
    marked AS (
        SELECT
            *,
            NOT bad OR NOT lagInFrame(bad) OVER history
                OR began > lagInFrame(ended) OVER history + longest_gap_s
                OR ifNull(ended > ready_at + longest_gap_s, false) AS opens, -- a crash after a long life is news, not a loop
            minIf(began, NOT bad) OVER (PARTITION BY name ORDER BY began, boot_id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS next_good_at
        FROM ordered
        WHERE bad OR came_up
        WINDOW history AS (PARTITION BY name ORDER BY began, boot_id)
    ),

    loops AS (
        SELECT
            name,
            count() AS boots,
            countIf(outcome = 'failed') AS failed, countIf(outcome = 'crashed') AS crashed, countIf(silent) AS vanished,
            min(began) AS first_seen_at, max(ended) AS last_seen_at,
            argMin(boot_id, (began, boot_id)) AS first_boot,
            nullIf(max(next_good_at), toDateTime64(0, 3)) AS recovered_at,
            arraySort(groupUniqArray(host)) AS hosts,
            arraySort(groupUniqArrayIf(cause, cause IS NOT NULL)) AS causes,
            -- The latest boot that says most about why.
            argMax(CAST((boot_id, labels, path, architecture, version, cause, evidence, remedy, last_phase),
                'Tuple(id String, labels Map(String, String), path String, architecture Nullable(String), version Nullable(String),
                    cause Nullable(String), line Nullable(String), remedy Nullable(String), phase Nullable(String))'),
                (cause IS NOT NULL, ifNull(cause, '') != 'other', began, boot_id)) AS witness
        FROM (SELECT *, sum(opens) OVER (PARTITION BY name ORDER BY began, boot_id) AS streak FROM marked)
        WHERE bad
        GROUP BY name, streak
        HAVING boots >= least_boots
    )
SELECT
    'crash_loop' AS kind,
    first_boot AS key,
    'critical' AS severity,
    first_seen_at, last_seen_at,
    -- Where boots die after coming up, a new one that is up proves nothing until it has lasted.
    last_seen_at > now() - longest_gap_s AND (recovered_at IS NULL OR crashed > 0 AND recovered_at > now() - INTERVAL 15 MINUTE) AS active,
    if(length(hosts) = 1, hosts[1], '') AS host, witness.labels AS labels, witness.path AS path,
    name AS subject,
    format('{} boots in a row went wrong in {}{}: {}. {}', boots,
        formatReadableTimeDelta(ceil(dateDiff('second', first_seen_at, last_seen_at) / 60) * 60, 'days'),
        if(length(hosts) > 1, format(', on {} hosts', length(hosts)), ''),
        arrayStringConcat(arrayFilter(part -> NOT startsWith(part, '0 '),
            [format('{} failed', failed), format('{} crashed', crashed), format('{} never came up', vanished)]), ', '),
        if(empty(causes), 'Their logs stop without an error.', format('Cause: {}.', arrayStringConcat(causes, ', ')))) AS summary,
    ifNull(witness.remedy, 'Something outside the engine ended them. Look for the kernel''s out-of-memory killer in dmesg, a container memory limit, or a probe that gives up before the model has loaded.') AS remedy,
    ifNull(witness.line, format('The last log stops in phase {}.', ifNull(witness.phase, 'unknown'))) AS evidence,
    map('boot_id', witness.id, 'model_architecture', witness.architecture, 'vllm_version', witness.version) AS about
FROM loops;
