-- title: What changed
-- description: Each workload's last good boot against the first bad one after it, across hosts; or any boot against another.
-- empty: No workload has a bad boot after a good one. Boots of different models are compared if they share a workload.
-- param: workload | | only this workload, or the workloads of this model
-- param: boot | | compare this boot with the last good one before it; the start of its id will do
-- param: against | | with --boot, compare it with this boot instead

-- section: changes | Differences
-- note: A setting is empty where that boot's log does not state it. A workload with no row here changed nothing that its logs show.
-- include: _compared
SELECT workload, setting, good, bad, boot_id AS bad_boot_id
FROM $__bootChanges(compared) AS changes
INNER JOIN bad_boots USING boot_id
ORDER BY workload, started_at DESC, boot_id, place;

-- section: boots | The boots compared
-- include: _compared
SELECT
    workload, good_boot_id, toDateTime(good_started_at) AS good_started,
    boot_id AS bad_boot_id, toDateTime(started_at) AS bad_started, outcome, cause, evidence,
    engine, nullIf(labels['namespace'], '') AS namespace, nullIf(labels['team'], '') AS team
FROM (SELECT * FROM compared INNER JOIN bad_boots USING boot_id) AS pairs
INNER JOIN (
    SELECT boot_id AS good_boot_id, started_at AS good_started_at FROM boots WHERE boot_id IN (SELECT good_boot_id FROM compared)
) AS good_boots USING good_boot_id
ORDER BY workload, started_at DESC, boot_id;
