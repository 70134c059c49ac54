-- Each log and document that is still current, with the origin that wins.
-- on each shard
CREATE OR REPLACE VIEW _sources (
    source_id UInt64, kind String, host String, labels Map(String, String), path String, length UInt64, lines UInt64
) AS
SELECT
    source_id,
    source_kind AS kind,
    substring(splitByChar('\0', winner)[1], 2) AS host,
    JSONExtract(splitByChar('\0', winner)[3], 'Map(String, String)') AS labels,
    splitByChar('\0', winner)[2] AS path,
    longest AS length,
    most_lines AS lines
FROM (
    SELECT source_id, max(kind) AS source_kind, argMin(origin, (diverged, origin)) AS winner, max(length) AS longest, max(lines) AS most_lines
    FROM source_origins FINAL
    WHERE seen_at > retired_at
    GROUP BY source_id
);
