-- Matches the names of settings that differ between two boots of the same configuration.
CREATE OR REPLACE VIEW _volatile_settings AS
SELECT '(^|[._])(port|cache_dir|random_seed|engine_id|instance_id|addr|ip|uuid|pid)$' AS pattern;
