SELECT table, name, type, comment
FROM system.columns
WHERE database = currentDatabase()
  AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View' AND NOT startsWith(name, '_'))
ORDER BY table, position
