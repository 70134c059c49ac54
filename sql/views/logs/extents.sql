-- Where each boot and run is from, and how far it reaches in its log.
-- on each shard
CREATE OR REPLACE VIEW _extents AS
SELECT
    e.source_id AS source_id, e.subject_id AS subject_id,
    any(s.host) AS host, any(s.labels) AS labels, any(s.path) AS path,
    min(e.first_time) AS first_seen_at, max(e.last_time) AS last_seen_at,
    max(e.last_stats_at) AS last_stats_at, max(e.offset) AS last_offset
FROM log_extents AS e FINAL
INNER JOIN _sources AS s ON s.source_id = e.source_id
WHERE e.tail_end = 0 OR e.tail_end >= s.length
GROUP BY e.source_id, e.subject_id;
