-- Finds the job of each boot, and what that adds to the boot's log. A unit is a name by which logs know a job.

-- table
-- Empty texts add nothing, and the verdict counts only if judged is set.
-- unit: $__among(job_key)
-- shard by: subject_id
CREATE TABLE IF NOT EXISTS stored_boot_jobs (
    job_key UInt64, subject_id UInt64, log_key UInt64,
    run_key UInt64, job_host LowCardinality(String), job_labels Map(String, String) CODEC(ZSTD(1)), job_workload LowCardinality(String),
    job_gpus Nullable(Int64), job_gpu_type LowCardinality(String), job_started_ms Int64, job_ended Bool, judged Bool, job_verdict $__verdict,
    digest UInt64,
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_version row_version TYPE minmax,
    INDEX by_subject subject_id TYPE bloom_filter
) ENGINE = ReplacingMergeTree(row_version)
ORDER BY (job_key, subject_id, log_key)
SETTINGS index_granularity = 2048;

-- fragment: jobKey
-- The name of the job that wrote a log with the path $1 and the labels $2, hashed, or 0. The patterns are those of package source.
ifNull(xxh3(arrayFirstOrNull(name -> name != '', [
    arrayStringConcat(extractGroups($1, '/pods/[a-z0-9-]+_[a-z0-9.-]+_([^/_]+)/([a-z0-9-]+)/(\\d+)\\.log[^/]*$'), '/'),
    extract($1, '/containers/[^/]+-([0-9a-f]{64})\\.log$'),
    if($2['pod'] != '', $__containerName($2), extract($2['job'], '^\\d+(?:[_+]\\d+)?$'))
])), 0)

-- fragment: bootsInJobs
-- The slice's boots, each with the run of its job that fits it best.
WITH
    -- A container starts again within seconds, and a requeued job only after minutes.
    if(scheduler = 'slurm', 60000, 2000) AS slack_ms,
    90 * $__day AS longest_ms,
    multiIf(exact OR began_ms = 0 OR started_ms + ended_ms = 0, 0, greatest(
        if(started_ms = 0, ended_ms - longest_ms, started_ms) - began_ms, began_ms - if(ended_ms = 0, started_ms + longest_ms, ended_ms), 0)) AS apart_ms,
    labels['cluster'] AS cluster,
    (apart_ms, NOT arrayExists(node -> splitByChar('.', node)[1] = splitByChar('.', logged_host)[1], nodes), cluster != logged_labels['cluster']) AS misfit
SELECT b.*, j.* EXCEPT (job_key, digest, gone, row_version, changed_at), exact OR apart_ms <= slack_ms AS in_run, slack_ms
FROM (
    SELECT
        job_key, subject_id, log_key, first_offset, port, came_up, reason_stated, logged_host, logged_labels, logged_verdict AS logged,
        first_ms AS began_ms, $__ms(logged.last_seen_at) AS quiet_ms
    FROM $__current(stored_boots, $__among(job_key))
) AS b
INNER JOIN $__current(stored_jobs, $__among(name_key)) AS j ON j.name_key = b.job_key
-- A day lets a log in another time zone, or of a run that is not yet reported, take the job's names.
WHERE apart_ms <= $__day
    AND arrayAll(forced -> logged_labels[forced.1] = forced.2, tenant)
    AND (exact OR cluster = '' OR logged_labels['cluster'] IN ('', cluster))
QUALIFY row_number() OVER (PARTITION BY subject_id, log_key ORDER BY misfit, started_ms DESC, ending = '', notEmpty(tenant), run_key) = 1
    -- Where two clusters fit equally well, neither is taken.
    AND uniqExactIf(cluster, cluster != '') OVER (PARTITION BY subject_id, log_key, misfit) <= 1

-- fragment: bootsAtJobEnds
-- Each with the end that it may take: that of a step in which it ran out of memory, or else the job's.
WITH
    -- A process gets a while to stop, and clocks differ.
    300000 AS grace_ms,
    arrayFirst(s -> began_ms = 0 OR s.to_ms = 0 OR began_ms BETWEEN s.from_ms - 2000 AND s.to_ms AND quiet_ms <= s.to_ms + grace_ms, oom_steps) AS oom,
    logged.outcome IN ('ready', 'unknown') AS silent
SELECT
    * EXCEPT (ending, state, exit_code),
    if(oom.step = '', toString(ending), 'out_of_memory') AS how,
    if(oom.step = '', ended_ms, oom.to_ms) AS end_ms,
    if(oom.step = '', exit_code, NULL) AS code,
    concat(
        multiIf(scheduler != 'slurm', concat('Kubernetes reports ', if(state = '', toString(ending), toString(state))),
            oom.step = '', concat('Slurm reports job ', job, ' as ', if(ending = 'requeued', 'REQUEUED', toString(state))),
            concat('Slurm reports step ', job, '.', oom.step, ' as OUT_OF_MEMORY')),
        ifNull(if(code < 0, concat(', signal ', toString(-code)), concat(', exit code ', toString(code))), ''),
        if(message = '' OR scheduler = 'slurm', '', concat(': ', message))) AS report,
    in_run AND how != ''
        AND (end_ms = 0 OR exact AND how != 'node_failed' OR quiet_ms <= end_ms + grace_ms)
        AND (silent OR end_ms = 0 OR quiet_ms = 0 OR end_ms <= quiet_ms + if(scheduler = 'slurm', 120000, 600000))
        -- A boot had ended if another took its port. Servers that run side by side overlap, or have other ports.
        AND NOT arrayExists(next_ms -> ifNull(next_ms >= quiet_ms AND (oom.step = '' OR end_ms = 0 OR next_ms <= end_ms), false),
            [lagInFrame(toNullable(began_ms)) OVER later, maxOrNull(began_ms) OVER earlier_rows]) AS alive
FROM ($__bootsInJobs)
WINDOW
    later AS (PARTITION BY log_key, run_key, port ORDER BY began_ms DESC, first_offset DESC),
    earlier_rows AS (PARTITION BY log_key, run_key, port ORDER BY began_ms DESC, first_offset DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)

-- fragment: jobVerdicts
-- What the job's end would mean for a boot whose log is silent, and whether it outranks what the log does say.
WITH
    multiIf(code < 0, -code, code BETWEEN 129 AND 159, code - 128, 0) AS signal,
    how IN ('liveness_probe', 'startup_probe') AS probed,
    how NOT IN ('completed', 'failed') AS from_outside
SELECT
    *,
    multiIf(
        how = 'completed', '',
        how = 'out_of_memory', 'host_oom',
        how = 'liveness_probe' AND came_up, 'hang',
        probed, 'killed',
        from_outside, 'job_ended',
        signal IN (4, 6, 7, 8, 11), 'native_crash',
        signal != 0, 'killed',
        -- A batch script fails for reasons of its own, and Slurm then ends what it has left running.
        scheduler = 'slurm', 'job_ended',
        'other') AS job_cause,
    multiIf(
        how IN ('completed', 'deleted') OR came_up AND (job_cause = 'job_ended' OR how = 'failed' AND signal IN (1, 2, 15)), 'stopped',
        came_up, 'crashed', 'failed') AS job_outcome,
    multiIf(
        logged.outcome IN ('ready', 'unknown'), true,
        -- Slurm says so of a job in which any process was killed, at any time.
        how = 'out_of_memory', NOT reason_stated AND (scheduler != 'slurm' OR logged.outcome != 'stopped'),
        from_outside AND ifNull(logged.cause, 'killed') = 'killed') AS outranks,
    multiIf(
        how = 'out_of_memory' AND scheduler = 'slurm', 'The job went over its memory. Ask for more with sbatch --mem, or reduce CPU offload and host caches.',
        how = 'out_of_memory', 'The container ran out of RAM, not of GPU memory. Raise its resources.limits.memory, or reduce CPU offload and host caches.',
        how = 'liveness_probe' AND came_up,
            'It stopped answering its liveness probe. If it was only busy, raise the probe''s timeoutSeconds and failureThreshold. If it hung, take `py-spy dump` of each rank next time.',
        how = 'liveness_probe', 'The liveness probe killed it while it was starting. Add a startup probe that lasts longer than the cold start.',
        how = 'startup_probe', 'The startup probe gave up. Raise its failureThreshold until it lasts longer than the cold start.',
        how = 'node_failed', 'Its node failed or was shut down. Start it again, and tell the cluster''s operators.',
        how = 'evicted', 'Its node ran short of the resource that the evidence names. Request as much of it as the pod uses.',
        how = 'deleted', 'A rollout, a scale-down, a drain or a person deleted its pod. If that was meant, nothing needs doing.',
        how = 'preempted' AND scheduler != 'slurm', 'It had to give way to a pod of higher priority. Give it a higher priorityClassName, or add nodes.',
        how IN ('preempted', 'requeued'), 'The job had to give way. Use a partition that does not preempt, or let it be requeued.',
        how = 'timed_out' AND scheduler = 'slurm', 'The job reached its time limit. Ask for more with sbatch --time.',
        how = 'timed_out', 'The pod reached its activeDeadlineSeconds. Raise that.',
        how = 'cancelled', concat('The job was cancelled. `sacct -j ', job, ' -o State%30` shows by whom.'),
        job_cause = 'job_ended', 'The job''s script failed, and the engine''s log shows no error. Read the end of the job''s output and its standard error.',
        job_cause = 'killed', 'A signal ended it. Look in dmesg for the kernel''s out-of-memory killer, or for a script that kills it.',
        job_cause = 'other', 'It exited, and its log shows no error. Check that all of the log has been read, and what else the container runs.',
        '') AS job_remedy
FROM ($__bootsAtJobEnds)

-- step: boots' jobs
-- into: stored_boot_jobs
-- after: scheduled jobs, logged boots
-- needs: stored_jobs
-- slice: 4000
-- changed
SELECT toString(name_key) AS unit FROM stored_jobs WHERE name_key GLOBAL IN (SELECT job_key FROM stored_boots WHERE $__changed AND job_key != 0)
UNION DISTINCT
SELECT toString(job_key) FROM stored_boots WHERE job_key GLOBAL IN (SELECT name_key FROM stored_jobs WHERE $__changed);

-- rows
SELECT *, cityHash64(toString((run_key, job_host, job_labels, job_workload, job_gpus, job_gpu_type, job_started_ms, job_ended, judged, if(judged, toString(job_verdict), '')))) AS digest
FROM (
    WITH
        -- What a waiting boot has said is still the best reason.
        outranks AND job_cause != '' AND NOT (logged.outcome = 'unknown' AND logged.cause IS NOT NULL AND how != 'out_of_memory') AS explains,
        if(end_ms = 0, NULL, $__at(greatest(end_ms, quiet_ms))) AS end_at,
        count() OVER (PARTITION BY job_key, run_key) = 1 AS alone
    SELECT
        job_key, subject_id, log_key, run_key, if(length(nodes) = 1, nodes[1], '') AS job_host, labels AS job_labels,
        multiIf(
            logged_labels['workload'] != '', '',
            labels['workload'] != '', labels['workload'],
            scheduler != 'slurm', if(name = '', '', concat(labels['namespace'], '/', name)),
            logged_labels['job_name'] != '', '',
            labels['job_name']) AS job_workload,
        if(alone, gpus, NULL) AS job_gpus, gpu_type AS job_gpu_type, if(alone AND exact, started_ms, 0) AS job_started_ms,
        toBool(how != '') AS job_ended, toBool(alive) AS judged,
        (
            if(outranks, job_outcome, logged.outcome),
            if(explains, job_cause, logged.cause),
            if(explains, report, logged.evidence),
            if(explains, NULL, logged.evidence_offset),
            if(explains, coalesce(nullIf(job_remedy, ''), c.remedy), logged.remedy),
            if(explains, c.actor, logged.actor),
            if(explains, coalesce(code, logged.exit_code), coalesce(logged.exit_code, code)),
            if(explains, $__signature(report), logged.signature),
            coalesce(logged.ended_at, end_at),
            if(logged.outcome IN ('ready', 'unknown'), coalesce(end_at, logged.last_seen_at), logged.last_seen_at)
        ) AS job_verdict
    FROM ($__jobVerdicts) AS v
    GLOBAL ANY LEFT JOIN (SELECT cause, actor, remedy FROM ($__causes)) AS c ON c.cause = v.job_cause
);
