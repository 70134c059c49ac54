-- The pairs of boots that the diff report compares. They are found once, however often they are read.
WITH
    assumeNotNull((
        SELECT groupArray((boot_id, good_boot_id))
        FROM (
            SELECT boot_id, good_boot_id FROM $__comparedBoots($__param(boot), $__param(against)) WHERE $__param(boot) != ''
            UNION ALL
            SELECT boot_id, good_boot_id FROM _first_bad_boots
            WHERE $__param(boot) = '' AND has(['', workload, model, good_model], $__param(workload))
                AND $__inRange(started_at) AND $__where(_first_bad_boots)
            ORDER BY started_at DESC, boot_id
            LIMIT 1 BY workload_key
        )
    )) AS found,
    compared AS (SELECT found_pair.1 AS boot_id, found_pair.2 AS good_boot_id FROM (SELECT arrayJoin(found) AS found_pair)),
    bad_boots AS (
        SELECT boot_id, workload, started_at, outcome, cause, evidence, engine, labels FROM boots WHERE boot_id IN (SELECT boot_id FROM compared)
    )
