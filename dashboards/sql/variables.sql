-- The choices of each filter.

-- query: host
SELECT DISTINCT host FROM engines WHERE host != '' ORDER BY host LIMIT 10000;

-- query: architecture
SELECT DISTINCT model_architecture AS architecture FROM engines WHERE architecture != '' ORDER BY architecture LIMIT 10000;

-- query: version
SELECT version FROM (SELECT DISTINCT vllm_version AS version FROM engines) WHERE version != '' ORDER BY $__versionOrder(version) DESC LIMIT 10000;

-- query: label
SELECT DISTINCT arrayJoin(arrayMap((k, v) -> concat(k, '=', v), mapKeys(labels), mapValues(labels))) AS label
FROM (SELECT DISTINCT labels FROM engines) ORDER BY label LIMIT 10000;
