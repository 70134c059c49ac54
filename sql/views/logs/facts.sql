-- The facts of current logs, without those of an unfinished line that has grown since.
-- on each shard
CREATE OR REPLACE VIEW _facts AS
SELECT f.*, f.offset * 65536 + f.ordinal AS place
FROM log_facts AS f FINAL
INNER JOIN _sources AS s ON s.source_id = f.source_id
WHERE f.tail_end = 0 OR f.tail_end >= s.length;
