-- The page of one pipeline run.

-- query: subject
SELECT ifNull(name, run) AS title, arrayStringConcat(arrayFilter(part -> part != '', [host, kind]), ' · ') AS subtitle, status AS state
FROM runs
WHERE run = ${id:singlequote};

-- query: summary
SELECT started_at, seconds AS duration_s,
  if(stages > 0, concat(toString(failed_stages), ' of ', toString(stages)), NULL) AS stages_failed,
  if(gates > 0, concat(toString(failed_gates), ' of ', toString(gates)), NULL) AS gates_failed, labels, path
FROM runs
WHERE run = ${id:singlequote};

-- query: stages
SELECT name, start_s, seconds, status FROM stages WHERE run = ${id:singlequote} ORDER BY position LIMIT 500;

-- query: gates
SELECT name AS gate, verdict, title, value, threshold, evidence FROM gates WHERE run = ${id:singlequote} ORDER BY position LIMIT 500;

-- query: measurements
SELECT step, name, count() AS readings, min(value) AS least, quantileExactInclusive(0.5)(value) AS median, max(value) AS most, unit
FROM measurements
WHERE run = ${id:singlequote}
GROUP BY step, name, unit
ORDER BY min(offset), name
LIMIT 500;

-- query: attributes
SELECT attributes FROM runs WHERE run = ${id:singlequote};
