-- Three kinds from the last 30 minutes of each workload's scrapes: requests that queue, requests that are preempted, and replicas
-- of which one holds twice the requests of another. Each is listed until 10 minutes after its last evidence.

-- step: troubled serving
-- into: stored_findings
-- after: serving, servers' owners, hosts
-- needs: stored_serving
-- changed
-- It looks again each time that a target's scrapes pass a full minute.
SELECT '' AS unit
FROM stored_serving
WHERE day >= $__dayOf($__nowMs - $__hour) AND $__rewritten AND time > now() - 1800 AND (gone OR intDiv($__ms(time), 60000) != intDiv(previous_ms, 60000))
LIMIT 1;

-- rows
WITH
    600 AS least_queued_s, 1 AS least_wait_s, 10 AS least_preemptions, 0.01 AS least_preempted_share, 1200 AS least_watched_s,

    -- An interval after an absence would speak for time that nobody saw.
    recent AS (
        SELECT
            cityHash64(target_id, toString(model), run.1) AS server_key, any(toString(model)) AS served_model, min(time) AS first_at, max(time) AS last_at,
            sum(least(($__ms(time) - from_ms) / 1000, 300) AS seconds) AS watched_s, sum(ifNotFinite(requests, 0)) AS ended,
            sum(ifNotFinite(running + waiting, running) * seconds) / watched_s AS held, maxIf(kv_usage_share, isFinite(kv_usage_share)) AS peak,
            sumIf(seconds, waiting > 0) AS queued_s, minIf(time, waiting > 0) AS first_queued_at, maxIf(time, waiting > 0) AS last_queued_at,
            -- By Little's law, which needs no histogram.
            sumIf(waiting * seconds, waiting > 0) / greatest(sumIf(requests, waiting > 0 AND requests > 0), 1) AS wait_s,
            sumIf(preemptions, preemptions > 0) AS preempted, minIf(time, preemptions > 0) AS first_preempted_at, maxIf(time, preemptions > 0) AS last_preempted_at
        FROM $__current(stored_serving, day >= $__dayOf($__nowMs - $__hour) AND time > now() - 1800 AND time < now() + 300 AND from_ms < $__ms(time))
        GROUP BY server_key
    ),

    troubles AS (
        SELECT
            r.*, served_model AS model, boot_id, host, labels, workload, engine, version, architecture, gpu_type, if(host = '', target, host) AS place,
            queued_s >= least_queued_s AND wait_s >= least_wait_s AS queues,
            toString(($__figures($__family(workload)), model)) AS family, toString((gpu_type, gpus)) AS gpus_key,
            trouble.1 AS kind, trouble.2 AS shows, trouble.3 AS size, trouble.4 AS since, trouble.5 AS until
        FROM recent AS r
        INNER JOIN (SELECT * FROM _servers WHERE server_key GLOBAL IN (SELECT server_id FROM stored_servers WHERE day >= $__dayOf($__nowMs - $__hour))) AS s USING server_key
        ARRAY JOIN [
            ('requests_queueing', queued_s >= least_queued_s AND wait_s >= least_wait_s, wait_s, first_queued_at, last_queued_at),
            ('requests_preempted', preempted >= greatest(least_preemptions, ended * least_preempted_share), preempted, first_preempted_at, last_preempted_at),
            ('replicas_unbalanced', watched_s >= least_watched_s AND isFinite(held), held, first_at, last_at)] AS trouble
    ),

    -- Each is told by the server that has it worst.
    worst AS (
        SELECT
            *, concat(family, if(kind = 'replicas_unbalanced', gpus_key, '')) AS key,
            count() OVER kin AS servers, sum(shows) OVER kin AS showing, minIf(since, shows) OVER kin AS first_seen_at, maxIf(until, shows) OVER kin AS last_seen_at,
            minIf((size, place, ended), shows) OVER kin AS lightest
        FROM troubles
        WINDOW kin AS (PARTITION BY kind, key)
        ORDER BY shows DESC, size DESC, server_key
        LIMIT 1 BY kind, key
    )
SELECT
    $__step AS rule, '' AS unit, kind, key,
    if(kind = 'replicas_unbalanced' AND NOT queues, 'info', 'warning') AS severity,
    first_seen_at, last_seen_at, last_seen_at + INTERVAL 10 MINUTE AS active_until, active_until AS listed_until,
    if(showing = 1, w.host, '') AS host, labels, '' AS path, ifNull(workload, place) AS subject,
    multiIf(
        kind = 'requests_queueing', format('Requests waited in {} of the last 30 minutes, about {} s each, on {} of {} servers.', round(queued_s / 60), round(wait_s, 1), showing, servers),
        kind = 'requests_preempted', format('{} requests were put back and started again in the last 30 minutes, {} for each 100 requests, on {} of {} servers.',
            preempted, round(100 * preempted / greatest(ended, 1), 1), showing, servers),
        format('Of {} replicas, one held {} requests on average, and another {}.', showing, round(size, 1), round(lightest.1, 1))) AS summary,
    multiIf(
        kind = 'replicas_unbalanced', 'If they answered about as many requests, the busy one is slow: look at its GPU. Else have the balancer choose the replica with the fewest open requests, and check that it reaches them all.',
        kind = 'requests_preempted' OR peak >= 0.9, 'The KV cache was full. "tacho report sizing" gives the memory or the replicas that it needs.',
        format('The KV cache had room, so add a replica, or raise {} if the GPU can take a larger batch.', if(engine = 'sglang', '--max-running-requests', '--max-num-seqs'))) AS remedy,
    concat(format('{} answered {} requests in {} minutes of scrapes, and used up to {}% of its KV cache', place, ended, round(watched_s / 60), round(100 * peak)),
        if(kind = 'replicas_unbalanced', format('; {} answered {}', lightest.2, lightest.3), '')) AS evidence,
    $__aboutBoot AS about
FROM worst AS w
WHERE shows AND (kind != 'replicas_unbalanced' OR size >= greatest(2 * lightest.1, lightest.1 + 4));
