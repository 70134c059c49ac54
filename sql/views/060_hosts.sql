-- Each host that has sent usage records, with the labels of its latest engine.
CREATE OR REPLACE VIEW _hosts (host String, labels Map(String, String), last_seen_at DateTime64(9, 'UTC')) AS
SELECT e.host AS host, argMax(e.labels, e.last_seen_at) AS labels, max(e.last_seen_at) AS last_seen_at
FROM _engines AS e
GROUP BY e.host;
