-- A file, or a host's posts, with 10 or more rejects in the last hour that are a tenth or more of
-- its records, and twice the share of the day before.

-- step: rising rejects
-- into: stored_findings
-- after: rejects, engines
-- needs: rejected_records
-- changed
SELECT '' AS unit FROM (SELECT count() AS recent FROM rejected_records WHERE time > now() - INTERVAL 1 HOUR) WHERE recent >= 10;

-- rows
WITH
    now() - INTERVAL 1 HOUR AS hour_ago,
    now() - INTERVAL 25 HOUR AS day_before,

    rejected AS (
        SELECT
            host, path, any(r.labels) AS labels,
            countIf(time > hour_ago) AS recent, countIf(time <= hour_ago) AS earlier,
            maxIf(line_number, time > hour_ago) - minIf(line_number, time > hour_ago) + 1 AS lines_spanned,
            minIf(time, time > hour_ago) AS first_seen_at, max(time) AS last_seen_at,
            $__at(-groupArraySorted(10)(-$__ms(time))[-1]) AS tenth_latest_at,
            argMax(format('line {}: {}', line_number, reason), (time, offset)) AS example
        FROM rejects AS r
        WHERE time > day_before
        GROUP BY host, path
        HAVING recent >= 10
    ),

    -- Good records are estimated from lifetimes, one every 10 minutes, which spares a scan of the heartbeats.
    accepted AS (
        SELECT
            host, path,
            sumIf(least(heartbeats, intDiv(dateDiff('second', hour_ago, last_seen_at), 600)) + 1, last_seen_at > hour_ago) AS recent,
            sumIf(least(heartbeats, intDiv(dateDiff('second', greatest(started_at, day_before), least(last_seen_at, hour_ago)), 600)) + 1, started_at <= hour_ago) AS earlier
        FROM $__current(stored_engines, last_seen_at > day_before AND (host, path) GLOBAL IN (SELECT host, path FROM rejects WHERE time > hour_ago))
        GROUP BY host, path
    ),

    -- An old file that is read today has no records of the last hour, but its rejects lie among its lines.
    shares AS (
        SELECT
            r.host AS host, r.path AS path, labels, first_seen_at, last_seen_at, tenth_latest_at, example, r.recent AS reject_count,
            r.recent / greatest(r.recent + a.recent, lines_spanned) AS share,
            r.earlier / greatest(r.earlier + a.earlier, 1) AS earlier_share
        FROM accepted AS a
        RIGHT JOIN rejected AS r ON r.host = a.host AND r.path = a.path
    )
SELECT
    $__step AS rule, '' AS unit,
    'rejects_rising' AS kind,
    concat(host, '/', path) AS key,
    'warning' AS severity,
    first_seen_at, last_seen_at,
    tenth_latest_at + INTERVAL 1 HOUR AS active_until, active_until AS listed_until, greatest(first_seen_at + 3601, now64(3) + 60) AS due_at,
    host, labels, path,
    concat(if(path = '', 'posted records', path), if(host = '', '', concat(' from ', host))) AS subject,
    format('{} records were rejected in the last hour: about {}% of the recent ones, against {}% in the day before.',
        reject_count, round(100 * share), round(100 * earlier_share)) AS summary,
    'Read them in the rejects view. Torn records mean a full disk or several machines writing one file; a new shape means a writer that Tacho does not know.' AS remedy,
    example AS evidence,
    map() AS about
FROM shares
WHERE share >= greatest(0.1, 2 * earlier_share);
