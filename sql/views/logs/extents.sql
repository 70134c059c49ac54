-- How far each boot and run had got at the end of each piece. The greatest progress is the latest.
-- on each shard
CREATE OR REPLACE VIEW _piece_extents AS
SELECT
    log_key, subject_id, if(e.public_id = 0, subject_id, e.public_id) AS plain_id, salt, log_id, log_salt, host, labels, path,
    first_time, last_time, last_stats_at, e.offset + base AS offset, follows, (NOT follows, base + toUInt64(skip), e.tail_end) AS progress
FROM log_extents AS e FINAL
INNER JOIN _pieces AS p ON p.piece = e.source_id AND p.derivation = e.derivation
WHERE e.tail_end = 0 OR e.tail_end = current_tail;

-- The public id of each boot and run, where it is from, and how far it reaches in its log.
CREATE OR REPLACE VIEW _extents AS
WITH argMax(plain_id, progress) AS subject, any(log_id) AS log
SELECT
    log_key, subject_id,
    leftPad(lower(hex(if(subject GLOBAL IN (SELECT id FROM _shared_ids), bitXor(subject, any(salt)), subject))), 16, '0') AS id,
    if(log GLOBAL IN (SELECT id FROM _shared_ids), bitXor(log, any(log_salt)), log) AS source_id,
    argMax(e.host, progress) AS host, argMax(e.labels, progress) AS labels, argMax(e.path, progress) AS path,
    coalesce(argMin(first_time, (follows, progress)), min(first_time)) AS first_seen_at,
    -- A later piece can show that the last lines were the next boot's.
    greatest(argMax(last_time, progress), maxIf(last_time, follows)) AS last_seen_at,
    max(e.last_stats_at) AS last_stats_at, max(offset) AS last_offset
FROM _piece_extents AS e
GROUP BY log_key, subject_id;
