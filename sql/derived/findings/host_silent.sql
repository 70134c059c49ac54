-- A host that was sending heartbeats or GPU samples, and from which nothing has come for 30 minutes.
-- It is active for a day and listed for a week; after that the host is taken to be retired.
-- Every host that is sending has a row, which the clock brings into the view if nothing more comes.

-- fragment: weekAgo
intDiv($__nowMs, $__day) - 7

-- step: silent hosts
-- into: stored_findings
-- after: samples, engines, logged boots, scheduled boots, boots, runs
-- needs: stored_engines or gpu_process_spans
-- changed
SELECT DISTINCT toString(host_key) AS unit
FROM (
    SELECT host_key FROM stored_engines WHERE $__rewritten AND day >= $__weekAgo
    UNION ALL SELECT host_key FROM stored_boots WHERE $__rewritten AND day >= $__weekAgo AND $__hasFinding(host_key)
    UNION ALL SELECT host_key FROM stored_runs WHERE $__rewritten AND day >= $__weekAgo AND $__hasFinding(host_key)
    UNION ALL
    SELECT cityHash64(host) FROM $__originsOf('gpu') WHERE origin_id GLOBAL IN (
        SELECT origin_id FROM gpu_process_spans WHERE pid = 0 AND last_seen_at >= greatest($__at($__sampledSince), now() - INTERVAL 7 DAY))
);

-- rows
WITH
    now() - INTERVAL 7 DAY AS horizon,
    now() + INTERVAL 1 MINUTE AS present,

    signs AS (
        SELECT host, labels, toDateTime64(last_seen_at, 3, 'UTC') AS at, if(heartbeats > 0, 'heartbeat', 'start') AS sign
        FROM $__current(stored_engines, $__among(host_key) AND last_seen_at > horizon)
        UNION ALL
        SELECT host, labels, sampled_at, 'GPU sample' FROM _gpu_spans WHERE pid = 0 AND sampled_at > horizon AND $__among(cityHash64(host))
        UNION ALL
        SELECT host, labels, assumeNotNull(last_seen_at), 'log line' FROM $__current(stored_boots, $__among(host_key) AND last_seen_at BETWEEN horizon AND present)
        UNION ALL
        SELECT host, labels, assumeNotNull(last_seen_at), 'log line' FROM $__current(stored_runs, $__among(host_key) AND last_seen_at BETWEEN horizon AND present)
    ),

    hosts AS (
        SELECT
            host, argMax(s.labels, (at, sign, toString(s.labels))) AS labels, max(at) AS heard_at, argMax(sign, (at, sign)) AS last_sign,
            maxIf(at, sign = 'GPU sample') > heard_at - INTERVAL 30 MINUTE AS sampled,
            maxIf(at, sign = 'heartbeat') > heard_at - INTERVAL 30 MINUTE AS beating
        FROM signs AS s
        WHERE host != ''
        GROUP BY host
    )
SELECT
    $__step AS rule, toString(cityHash64(toString(host))) AS unit,
    'host_silent' AS kind,
    host AS key, concat('/', toString(heard_at)) AS episode,
    'warning' AS severity,
    heard_at AS first_seen_at,
    heard_at AS last_seen_at,
    heard_at + INTERVAL 30 MINUTE AS listed_from, heard_at + INTERVAL 1 DAY AS active_until, heard_at + INTERVAL 7 DAY AS listed_until,
    host, labels, '' AS path,
    host AS subject,
    concat('Nothing has come from this host for {age}. ',
        if(sampled, 'Its GPU samples stopped too, so the machine, its Tacho or the network is down.',
            'Its engines have ended, or their records are not arriving: usage stats cannot tell which.')) AS summary,
    'Unless it was shut down on purpose, check that the machine is up, and that Tacho on it, or VLLM_USAGE_STATS_SERVER, reaches this database.' AS remedy,
    format('The last sign was a {} at {} UTC', last_sign, toString(toDateTime(heard_at, 'UTC'))) AS evidence,
    map() AS about
FROM hosts
WHERE sampled OR beating;
