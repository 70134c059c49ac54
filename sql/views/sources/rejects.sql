-- One row per record that could not be read. Kept for 90 days.
-- on each shard
CREATE OR REPLACE VIEW rejects (
    time DateTime64(3, 'UTC') COMMENT 'When Tacho first read it.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Labels given at ingestion.',
    path String COMMENT 'The file that held it; empty if it was posted.',
    offset UInt64 COMMENT 'Where it begins, in decompressed bytes.',
    line_number UInt64 COMMENT 'The line on which it begins, from 1.',
    kind String COMMENT 'The class of the reason, such as invalid_json, bad_field or too_long.',
    reason String COMMENT 'What is wrong with it.',
    line String COMMENT 'Its first 2 KiB, with secrets masked.'
) AS
SELECT
    CAST(r.time AS DateTime64(3, 'UTC')) AS time,
    host, labels, path,
    offset,
    CAST(r.line_number AS UInt64) AS line_number,
    CAST(r.kind AS String) AS kind, CAST(r.reason AS String) AS reason, CAST(r.line AS String) AS line
FROM rejected_records AS r FINAL
ANY LEFT JOIN (SELECT * FROM _origins WHERE kind = 'reject') AS o ON o.origin_id = xxh3(r.origin);
