-- What each daemon last said about each path that it follows. A daemon repeats
-- itself every few minutes, so the rows that expire are those of files and
-- daemons that are gone.
-- shard by: CRC32(daemon)
CREATE TABLE IF NOT EXISTS followed_files (
    daemon       LowCardinality(String),
    path         String,
    name         String, -- the path that its rows carry: that of the file it is a rotation of
    host         LowCardinality(String),
    labels       Map(String, String),
    kind         LowCardinality(String),
    state        LowCardinality(String),
    size_bytes   Int64, -- negative unless it is a regular file
    read_bytes   Int64,
    last_read_at DateTime64(9, 'UTC'),
    last_error   String,
    reported_at  DateTime64(9, 'UTC')
) ENGINE = ReplacingMergeTree(reported_at)
ORDER BY (daemon, path)
TTL toDateTime(reported_at) + INTERVAL 7 DAY;
