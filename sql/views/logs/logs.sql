-- One row per line of a text log, without wrappers, colour codes, secrets or prompts.
-- hasToken(message, 'word') is answered from an index.
-- on each shard
CREATE OR REPLACE VIEW logs (
    time Nullable(DateTime64(3, 'UTC')) COMMENT 'The wrapper''s time, else the line''s own, else the last one seen. NULL before the log''s first.',
    time_carried Bool COMMENT 'True if the line has no time of its own.',
    level Nullable(String) COMMENT 'DEBUG, INFO, WARNING, ERROR or CRITICAL.',
    process Nullable(String) COMMENT 'The innermost process prefix, else the container or unit.',
    pid Nullable(UInt32) COMMENT 'The process''s id, as seen inside its container.',
    location Nullable(String) COMMENT 'The source file and line that wrote it.',
    message String COMMENT 'The text after the header.',
    boot_id Nullable(String) COMMENT 'The boot that the line belongs to.',
    host String COMMENT 'The machine; empty if unknown.',
    labels Map(String, String) COMMENT 'Labels given at ingestion.',
    path String COMMENT 'The log that it was read from.',
    source_id UInt64 COMMENT 'Identifies the log by its content, whatever its path.',
    offset UInt64 COMMENT 'Where the line begins, in decompressed bytes. Sort by it for the order in the file.'
) AS
SELECT
    l.time AS time, l.time_carried AS time_carried,
    nullIf(['DEBUG', 'INFO', 'WARNING', 'ERROR', 'CRITICAL'][l.level], '') AS level,
    nullIf(l.process, '') AS process, nullIf(l.pid, 0) AS pid, nullIf(l.location, '') AS location,
    l.message AS message,
    if(l.boot_id = 0, NULL, leftPad(lower(hex(l.boot_id)), 16, '0')) AS boot_id,
    s.host AS host, s.labels AS labels, s.path AS path, l.source_id AS source_id, l.offset AS offset
FROM log_lines AS l FINAL
INNER JOIN _sources AS s ON s.source_id = l.source_id
WHERE l.tail_end = 0 OR l.tail_end >= s.length;
