-- Gives 1,000 scattered engines a heartbeat and marks them, as a write does, with no refresh after it.
CREATE OR REPLACE TABLE bench_changed ENGINE = Memory AS
SELECT uuid, last_seen_at + INTERVAL 600 SECOND AS log_time FROM engines WHERE start_seen ORDER BY cityHash64(uuid) LIMIT 1 BY uuid LIMIT 1000;

INSERT INTO usage_records (uuid, log_time, origin) SELECT uuid, log_time, '4\0\0{}' FROM bench_changed;

INSERT INTO usage_changes (prefix, change_id, uuids) SELECT left(uuid, 2) AS prefix, rand64(), groupArray(uuid) FROM bench_changed GROUP BY prefix;

DROP TABLE bench_changed
