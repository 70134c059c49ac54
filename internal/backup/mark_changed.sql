-- Marks every UUID as changed, so that engines derives it anew and its cache is refilled.
INSERT INTO usage_changes (prefix, change_id, uuids)
SELECT left(uuid, 2) AS prefix, rand64(), groupUniqArray(uuid)
FROM usage_records
GROUP BY prefix
