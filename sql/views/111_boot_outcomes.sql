-- Whether each boot came up, and which line ended it.
-- A signal is (offset, name, line, time); arrayFirst gives one with an empty line where there is none.
-- on each shard
CREATE OR REPLACE VIEW _boot_outcomes AS
WITH
    arrayFirst(x -> x.2 = 'ready', events) AS ready,
    arrayFirst(x -> x.2 = 'serving', events) AS serving,
    arrayFirst(x -> x.2 = 'initialized', events) AS initialized,
    arrayFirst(x -> x.2 = 'stop', events) AS stop,
    arrayFirst(x -> x.2 = 'exit', events) AS exit,
    -- An offline run has no ready line: it is up once its engine is.
    multiIf(ready.3 != '', ready, NOT is_server AND initialized.3 != '', initialized, serving) AS up,

    -- A failure that the engine outlived did not end it.
    arrayFilter(x -> x.1 >= up.1 AND NOT ifNull(last_stats_at > x.4 + INTERVAL 1 MINUTE, false), failures) AS fatal,
    -- Before it is up, an exception after which nothing more gets done is a failure too.
    arrayFirst(x -> NOT came_up AND x.1 > progress_offset, exceptions) AS stalled,
    if(empty(fatal), stalled, fatal[1]) AS failure,
    failure.3 != '' AND (stop.3 = '' OR failure.1 < stop.1 OR failure.1 = stop.1 AND NOT came_up) AS failed,

    arrayFirst(x -> x.2 != 'other', fatal) AS specific,
    arrayFirst(x -> x.3 != '', [
        specific,
        stalled,
        arrayFirst(x -> x.1 > failure.1, exceptions),
        arrayLast(x -> x.1 < failure.1 AND ifNull(x.4 > failure.4 - INTERVAL 1 MINUTE, true), exceptions),
        failure
    ]) AS explanation,
    multiIf(failed, failure, stop.3 != '', stop, exit) AS ending
SELECT
    *,
    toBool(up.3 != '') AS came_up,
    if(up.2 = 'serving', NULL, up.4) AS ready_at,
    ending.4 AS ended_at,
    multiIf(failed AND came_up, 'crashed', failed, 'failed', ending.3 != '', 'stopped', came_up, 'ready', 'unknown') AS outcome,
    multiIf(NOT failed, NULL, specific.3 != '', specific.2, 'other') AS cause,
    if(failed, explanation.3, NULL) AS evidence,
    if(failed, explanation.1, NULL) AS evidence_offset,
    multiIf(is_server OR ready.3 != '', false, start_seen AND came_up, true, NULL) AS offline
FROM _boot_facts
INNER JOIN _extents USING (source_id, subject_id);
