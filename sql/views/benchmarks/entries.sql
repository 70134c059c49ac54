-- The entries of current benchmark documents. A missing key of either map reads as NULL.
CREATE OR REPLACE VIEW _entries AS
SELECT
    d.source_id AS source_id, d.offset AS offset, d.position AS position, d.kind AS kind, d.time AS time,
    CAST(d.texts, 'Map(String, Nullable(String))') AS texts,
    CAST(d.numbers, 'Map(String, Nullable(Float64))') AS numbers,
    d.numbers AS metrics,
    leftPad(lower(hex(cityHash64(toString((d.time, d.texts, d.numbers))))), 16, '0') AS entry_id,
    s.host AS host, s.labels AS labels, s.path AS path
FROM (SELECT * FROM document_entries FINAL) AS d
INNER JOIN _documents AS s ON s.source_id = d.source_id;
