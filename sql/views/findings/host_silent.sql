-- A host that was sending heartbeats or GPU samples, and from which nothing has come for 30 minutes.
-- It is active for a day and listed for a week; after that the host is taken to be retired.
CREATE OR REPLACE VIEW _finding_host_silent (
    kind String, key String, severity String, first_seen_at Nullable(DateTime64(3, 'UTC')), last_seen_at Nullable(DateTime64(3, 'UTC')),
    active Nullable(Bool), host String, labels Map(String, String), path String, subject Nullable(String), summary Nullable(String),
    remedy Nullable(String), evidence Nullable(String), about Map(String, Nullable(String))
) AS
WITH
    now() - INTERVAL 7 DAY AS horizon,

    signs AS (
        SELECT host, labels, toDateTime64(last_seen_at, 3, 'UTC') AS at, if(heartbeats > 0, 'heartbeat', 'start') AS sign FROM engine_cache FINAL WHERE last_seen_at > horizon
        UNION ALL
        SELECT host, labels, sampled_at, 'GPU sample' FROM _gpu_spans WHERE pid = 0 AND sampled_at > horizon
        UNION ALL
        SELECT host, labels, assumeNotNull(last_seen_at), 'log line' FROM _extents WHERE last_seen_at BETWEEN horizon AND now() + INTERVAL 1 MINUTE
    ),

    hosts AS (
        SELECT
            host, argMax(s.labels, at) AS labels, max(at) AS heard_at, argMax(sign, at) AS last_sign,
            maxIf(at, sign = 'GPU sample') > heard_at - INTERVAL 30 MINUTE AS sampled,
            maxIf(at, sign = 'heartbeat') > heard_at - INTERVAL 30 MINUTE AS beating
        FROM signs AS s
        WHERE host != ''
        GROUP BY host
    )
SELECT
    'host_silent' AS kind,
    concat(host, '/', toString(heard_at)) AS key,
    'warning' AS severity,
    heard_at AS first_seen_at,
    least(now64(3), heard_at + INTERVAL 1 DAY) AS last_seen_at,
    heard_at > now() - INTERVAL 1 DAY AS active,
    host, labels, '' AS path,
    host AS subject,
    format('Nothing has come from this host for {}. {}', formatReadableTimeDelta(age('minute', heard_at, now()) * 60, 'days'),
        if(sampled, 'Its GPU samples stopped too, so the machine, its Tacho or the network is down.',
            'Its engines have ended, or their records are not arriving: usage stats cannot tell which.')) AS summary,
    'Unless it was shut down on purpose, check that the machine is up, and that Tacho on it, or VLLM_USAGE_STATS_SERVER, reaches this database.' AS remedy,
    format('The last sign was a {} at {} UTC', last_sign, toString(toDateTime(heard_at, 'UTC'))) AS evidence,
    map() AS about
FROM hosts
WHERE heard_at < now() - INTERVAL 30 MINUTE AND (sampled OR beating);
