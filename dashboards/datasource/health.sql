SELECT count() AS engines, countIf(running) AS running_engines, (SELECT count() FROM _boots) AS boots FROM engines
