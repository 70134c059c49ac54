-- Benchmark documents. A result is one entry; a plan is one, and one more for each of its cells.
-- Every tool and version reports other figures, so they are kept by name, and the views pick.

-- shard by: source_id
CREATE TABLE IF NOT EXISTS document_entries
(
    source_id UInt64,
    offset    UInt64 COMMENT 'where the JSON object starts',
    position  UInt32 COMMENT 'tells apart the entries of one object',
    kind      String COMMENT 'result, plan, cell or required_cell',
    time      Nullable(DateTime64(3, 'UTC')),
    texts     Map(String, String) CODEC(ZSTD(1)),
    numbers   Map(String, Float64) CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
ORDER BY (source_id, offset, position);
