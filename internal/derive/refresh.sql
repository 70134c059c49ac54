-- Caches the engines of the UUIDs that the marks name.
--
-- The version is taken before the records are read. So of two refreshes that
-- overlap, the later one has seen at least the records behind the marks that
-- either of them goes on to clear.
--
-- One thread that aggregates in order needs little memory and yields sorted
-- rows. Two such statements at once take half the time of one with two threads.
INSERT INTO engine_cache
SELECT *, $__version
FROM _derived_engines
WHERE $__changed
SETTINGS optimize_aggregation_in_order = 1, max_threads = 1, max_block_size = 8192
