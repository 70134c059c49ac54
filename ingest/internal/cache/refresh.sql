-- Caches the engines of the UUIDs that the marks name.
--
-- The version is taken before the records are read. So of two refreshes that
-- overlap, the later one has seen at least the records behind the marks that
-- either of them goes on to clear.
INSERT INTO engine_cache
SELECT *, $__version
FROM _derived_engines
WHERE $__changed
SETTINGS max_block_size = 8192
