-- What each pipeline run says of itself. A run's first name counts, and its last status.
CREATE OR REPLACE VIEW _runs AS
SELECT id AS run, first_seen_at AS run_started_at, *
FROM (
    SELECT
        log_key, subject_id,
        anyIf(name, kind = 'begin') AS run_kind,
        argMinOrNullIf(name, place, kind = 'run' AND name != '') AS run_name,
        argMaxOrNullIf(text, place, kind = 'run' AND text != '') AS stated_status,
        argMaxOrNullIf(value, place, kind = 'run' AND NOT isNaN(value)) AS stated_seconds,
        minIf(offset, kind = 'begin') AS first_offset,
        minIf(time, kind = 'begin' AND NOT time_carried) AS began_at,
        maxIf(time, kind = 'end' AND NOT time_carried) AS ended_at,
        argMaxOrNullIf(evidence, place, kind = 'other_gates_pass') AS closing_verdict,
        maxIf(step, kind = 'stage') AS last_stage,
        arrayReverseSort(groupArrayIf((place, name, text), kind = 'attribute' AND text != '')) AS newest_first,
        mapSort(mapFilter((key, _) -> key != '', mapFromArrays(
            arrayMap((x, nth) -> if(nth = 1, x.2, ''), newest_first, arrayEnumerateUniq(newest_first.2)), newest_first.3))) AS attributes
    FROM _facts
    WHERE of_run
    GROUP BY log_key, subject_id
    HAVING run_kind != ''
) AS r
INNER JOIN _extents USING (log_key, subject_id);
