-- The queries of alerts.go. Labels must not change while a finding lasts, or Grafana would notify again.

-- query: crash-loop
SELECT subject, count() AS findings FROM findings WHERE kind = 'crash_loop' AND active GROUP BY subject;

-- query: failed-gate
SELECT subject, count() AS findings FROM findings WHERE kind = 'gate_failed' AND active GROUP BY subject;

-- query: silent-host
SELECT host, count() AS findings FROM findings WHERE kind = 'host_silent' AND active GROUP BY host;
