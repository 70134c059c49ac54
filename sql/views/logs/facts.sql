-- The current facts of each log, at their offsets in the whole of it.
-- on each shard
CREATE OR REPLACE VIEW _facts AS
SELECT f.* EXCEPT (source_id, offset), log_key, follows, f.offset + base AS offset, offset * 65536 + f.ordinal AS place
FROM log_facts AS f FINAL
INNER JOIN _placements AS p ON p.piece = f.source_id AND p.derivation = f.derivation
WHERE f.tail_end = 0 OR f.tail_end = current_tail;
