-- A host on which several workloads have failed for a cause that lies in the hardware, each within a day of the last.

-- step: faulty hosts
-- into: stored_findings
-- after: logged boots, scheduled boots, boots
-- slice: 20000
-- changed
SELECT DISTINCT toString(host_key) AS unit FROM stored_boots WHERE $__changed AND (actor = 'hardware' OR $__hasFinding(host_key));

-- rows
WITH
    2 AS least_workloads,
    failures AS (
        SELECT
            host_key, host, boot_id, workload_key, coalesce(workload, path) AS name, cause, evidence AS line, remedy AS advice, labels AS own_labels,
            assumeNotNull(ifNull(ended_at, last_seen_at)) AS failed_at,
            failed_at > lagInFrame(failed_at) OVER (PARTITION BY host_key ORDER BY failed_at, boot_id) + INTERVAL 1 DAY AS opens
        FROM $__current(stored_boots, $__among(host_key) AND actor = 'hardware' AND outcome IN ('failed', 'crashed') AND host != '' AND last_seen_at IS NOT NULL)
    ),
    spells AS (
        SELECT
            host_key, host, uniqExact(workload_key) AS workloads, count() AS boots,
            min(failed_at) AS first_seen_at, max(failed_at) AS last_seen_at, argMin(boot_id, (failed_at, boot_id)) AS first_boot,
            arraySort(groupUniqArray(name)) AS names, arraySort(groupUniqArray(toString(cause))) AS causes, groupUniqArray(own_labels) AS label_sets,
            -- A GPU that is too old is no fault, so any other cause says more.
            argMax((boot_id, line, advice), (cause != 'gpu_unsupported', failed_at, boot_id)) AS witness
        FROM (SELECT *, sum(opens) OVER (PARTITION BY host_key ORDER BY failed_at, boot_id) AS spell FROM failures)
        GROUP BY host_key, host, spell
        HAVING workloads >= least_workloads
    )
SELECT
    $__step AS rule, toString(host_key) AS unit,
    'host_hardware' AS kind,
    first_boot AS key,
    if(causes = ['gpu_unsupported'], 'warning', 'critical') AS severity,
    first_seen_at, last_seen_at, last_seen_at + INTERVAL 1 DAY AS active_until,
    host,
    -- Only the labels that all of its boots share.
    mapFilter((label, value) -> arrayAll(set -> set[label] = value, label_sets), label_sets[1]) AS labels,
    '' AS path,
    host AS subject,
    format('{} boots of {} workloads went wrong on this host for a cause in its hardware: {}. Workloads: {}{}.', boots, workloads, arrayStringConcat(causes, ', '),
        arrayStringConcat(arraySlice(names, 1, 3), ', '), if(length(names) > 3, ', …', '')) AS summary,
    witness.3 AS remedy, witness.2 AS evidence,
    map('boot_id', witness.1) AS about
FROM spells;
