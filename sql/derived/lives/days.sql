-- Cuts lives into days, and says what each stretch of them was spent on.

-- table
-- unit: $__among(host_key)
-- window: day >= $__dayOf($__since) AND day >= $__dayOf($__sinceOf(host_key))
-- shard by: life_key
CREATE TABLE IF NOT EXISTS stored_life_days (
    day Int32, started_at DateTime64(9, 'UTC'), life_key UInt64, host_key UInt64, ended_at DateTime64(9, 'UTC'),
    engine_id Nullable(String) CODEC(ZSTD(1)), boot_id Nullable(String) CODEC(ZSTD(1)), basis LowCardinality(String),
    host LowCardinality(String), labels Map(String, String) CODEC(ZSTD(1)), workload LowCardinality(Nullable(String)), model LowCardinality(Nullable(String)),
    engine LowCardinality(String), version LowCardinality(Nullable(String)), architecture LowCardinality(Nullable(String)),
    gpu_type LowCardinality(Nullable(String)), gpus Nullable(Int64), outcome LowCardinality(Nullable(String)),
    start_timed Bool, doubled Bool, is_last Bool, spans $__spans CODEC(ZSTD(1)),
    gone Bool, row_version UInt64, changed_at UInt64,
    INDEX by_start started_at TYPE minmax,
    INDEX by_end ended_at TYPE minmax
) ENGINE = ReplacingMergeTree(row_version)
PRIMARY KEY (day, started_at)
ORDER BY (day, started_at, life_key, host_key)
SETTINGS index_granularity = 2048;

-- fragment: spans
-- Each spreads its figures evenly over its time. Spans overlap, and their figures add up.
Array(Tuple(from_ms Int64, to_ms Int64, gpu_hours Float64, starting Float64, failed Float64, serving Float64, idle Float64, metered Float64, uncertain Float64,
    prompt_tokens Nullable(Float64), generation_tokens Nullable(Float64), estimated Bool))

-- fragment: stretch
-- A span from $1 to $2 before it is cut into days. $3 is its shares of that time: held, starting, failed, serving, idle, metered and uncertain.
-- $4 and $5 are its tokens, and $6 says that they are estimated.
(toInt64($1), toInt64($2), CAST($3, 'Array(Float64)'), CAST($4, 'Nullable(Float64)'), CAST($5, 'Nullable(Float64)'), toBool($6))

-- fragment: daysOfLives
-- A row for each day of the window that a life touches.
(
    SELECT
        * EXCEPT (day, digest, gone, row_version, changed_at), arrayJoin(range($__dayOf(greatest(from_ms, $__sinceOf(host_key))), l.day + 1)) AS on_day,
        greatest(from_ms, on_day * $__day) AS up, least(to_ms, (on_day + 1) * $__day) AS down
    FROM $__livesOfSlice AS l
)

-- fragment: contests
-- An engine and a boot that are not tied may still be the same. While both run, the boots count in full, and the engines
-- only for the GPUs that they have more. Each such life gets the stretches of its day with what it keeps, and what is in doubt.
WITH
    rivals AS (
        SELECT
            host_key, on_day,
            groupUniqArray((e.life_key, e.up, e.down, ifNull(e.gpus, 0), true)) AS engine_side, groupUniqArray((b.life_key, b.up, b.down, ifNull(b.gpus, 0), false)) AS boot_side,
            groupUniqArray((ifNull(toString(b.workload), ''), ifNull(toString(b.model), ''))) AS names
        FROM (SELECT * FROM $__daysOfLives WHERE boot_id IS NULL AND engine_id IS NOT NULL) AS e
        INNER JOIN (SELECT * FROM $__daysOfLives WHERE engine_id IS NULL AND engine = 'vllm') AS b USING (host_key, on_day)
        WHERE e.up <= b.down AND b.up <= e.down
            -- A boot that never came up wrote its record, if at all, while it was starting.
            AND (b.came_up OR e.from_ms BETWEEN b.from_ms AND b.to_ms + 10000)
            AND ifNull(e.version = b.version, true) AND ifNull(e.tensor_parallel_size = b.tensor_parallel_size, true)
            AND ifNull(e.architecture = b.architecture OR startsWith(e.architecture, 'Transformers'), true)
            AND (e.labels['pod'] = '' OR b.labels['pod'] IN ('', e.labels['pod'])) AND $__ofOneTenant(e.labels, b.labels)
        GROUP BY host_key, on_day
    ),

    -- A step is (from, to, the engines' GPUs, the boots').
    levels AS (
        WITH arrayConcat(engine_side, boot_side) AS both, arrayFlatten(arrayMap(l -> [l.2, l.3], both)) AS moments
        SELECT
            on_day, both AS contestants, if(length(names) = 1, names[1], ('', '')) AS rival_names,
            arrayReduce('sumMap', [moments], [arrayFlatten(arrayMap(l -> [l.4 * l.5, -l.4 * l.5], both))], [arrayFlatten(arrayMap(l -> [l.4 * (NOT l.5), -l.4 * (NOT l.5)], both))]) AS changes,
            arrayPopBack(arrayZip(changes.1, arrayShiftLeft(changes.1, 1), arrayCumSum(changes.2), arrayCumSum(changes.3))) AS steps
        FROM rivals
    )
SELECT
    l.1 AS life_key, on_day, true AS contested, l.5 AS gives_way, rival_names,
    arrayMap(step -> $__stretch(greatest(step.1, l.2), least(step.2, l.3),
            if(l.5, [1 - step.4 / step.3, 0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, least(step.3, step.4) / step.4]), NULL, NULL, false),
        arrayFilter(step -> l.4 > 0 AND greatest(step.1, l.2) < least(step.2, l.3) AND if(l.5, step.3 > step.4, step.3 > 0), steps)) AS verdicts
FROM levels
ARRAY JOIN contestants AS l

-- fragment: scrapedStretches
-- For each life and hour: its tokens, and the time that the scrapes show as serving or idle. An item is (series, stretch).
SELECT life_key, groupArrayArray([(series, counts), (series, classes)]) AS scraped
FROM (
    SELECT
        life_key, cityHash64(target_id, model) AS series,
        $__stretch(min(from_ms), max(to_ms), [0, 0, 0, 0, 0, sum(length_ms) / (max(to_ms) - min(from_ms)), 0],
            sumOrNullIf(prompt_tokens, isFinite(prompt_tokens)), sumOrNullIf(generation_tokens, isFinite(generation_tokens)), false) AS counts,
        greatest(maxIf(to_ms, load >= 0) - minIf(from_ms, load >= 0), 1) AS classed_ms,
        $__stretch(minIf(from_ms, load >= 0), maxIf(to_ms, load >= 0),
            [0, 0, 0, sumIf(length_ms, load > 0) / classed_ms, sumIf(length_ms, load = 0) / classed_ms, 0, 0], NULL, NULL, false) AS classes
    FROM (
        SELECT target_id, time, $__serverId AS server_id, model, load, from_ms, to_ms, length_ms, prompt_tokens, generation_tokens
        FROM scraped_hours FINAL
        ARRAY JOIN runs AS run, models AS model, loads AS load, from_ms, to_ms, length_ms, prompt_tokens, generation_tokens
        WHERE $__notBefore(time, $__since - 2 * $__hour) AND target_id GLOBAL IN (SELECT arrayJoin(targets) FROM $__livesOfSlice) AND length_ms > 0
    ) AS h
    INNER JOIN (SELECT server_id, life_key FROM $__current(stored_servers, $__among(host_key) AND day >= $__dayOf($__since) - 1)) AS s USING server_id
    GROUP BY life_key, target_id, model, server_id, time
)
GROUP BY life_key

-- fragment: loggedHours
-- Each boot's hours in order, as (from, to, busy, lost, ends busy, prompt tokens, generation tokens). Of those before the window only the last is needed.
SELECT subject_id, log_key, arraySort(groupArray(last)) AS hours
FROM (
    SELECT subject_id, log_key, argMax((from_ms, to_ms, busy_ms, lost_ms, ends_busy, prompt_tokens, generation_tokens), time) AS last
    FROM logged_hours FINAL
    WHERE subject_id GLOBAL IN (SELECT subject_id FROM $__livesOfSlice WHERE served_ms != 0)
    GROUP BY subject_id, log_key, greatest($__ms(time), $__since - 2 * $__hour)
)
GROUP BY subject_id, log_key

-- fragment: stretchesOfLives
-- What each life was doing, by its log and its scrapes.
WITH
    -- Up to here it was starting. A boot that came up at an unknown time has no such stretch.
    clamp(multiIf(came_up, ready_ms, outcome = 'failed', to_ms, logged_to_ms), from_ms, to_ms) AS up_ms,
    toUInt8(ifNull(outcome = 'failed', false)) AS failed,
    hours.2 AS ends,
    arrayConcat(
        arrayMap((h, before) -> $__stretch(clamp(h.1, least(before, h.2), h.2), h.2,
            [0, 0, 0, least(h.3 / (h.2 - h.1), 1), greatest(1 - (h.3 + h.4) / (h.2 - h.1), 0), greatest(1 - h.4 / (h.2 - h.1), 0), 0], h.6, h.7, true),
            hours, arrayShiftRight(ends, 1)),
        -- An idle engine is silent. The first silence ends with its first line, which may have expired.
        arrayMap((since, until, busy) -> $__stretch(since, if(busy, since, until), [0, 0, 0, 0, 1, 1, 0], NULL, NULL, true),
            arrayPushFront(ends, ready_ms), arrayPushBack(arrayMap((h, number) -> if(number = 1, least(h.1, served_ms), h.1), hours, arrayEnumerate(hours)), logged_to_ms),
            arrayPushFront(hours.5, ready_ms = 0 OR empty(hours)))) AS logged
SELECT
    l.life_key AS life_key, host_key,
    arrayConcat(
        [$__stretch(from_ms, up_ms, [1, 1 - failed, failed, 0, 0, failed OR served_ms != 0 OR scraped_from_ms != 0, 0], NULL, NULL, false),
            $__stretch(up_ms, to_ms, [1, 0, 0, 0, 0, 0, 0], NULL, NULL, false)],
        -- Tokens are never cut off. Time is classed only while it was up, and by one target if it has several.
        arrayMap(s -> (clamp(s.1, up_ms, to_ms), clamp(s.2, up_ms, to_ms), s.3, s.4, s.5, s.6), arrayConcat(
            arrayMap(item -> (item.2.1, item.2.2, item.2.3 * toUInt8(item.1 = first_series), item.2.4, item.2.5, false), scraped),
            -- Logs count where scrapes do not reach, but not for the moments before the first and since the last.
            arrayFilter(s -> s.1 < s.2, arrayFlatten(arrayMap(s -> arrayMap((low, high) -> (low, high, s.3, s.4 * (high - low) / (s.2 - s.1), s.5 * (high - low) / (s.2 - s.1), s.6),
                [s.1, if(scraped_from_ms = 0, s.2, greatest(s.1, scraped_to_ms + 120000))], [if(scraped_from_ms = 0, s.2, least(s.2, scraped_from_ms - 120000)), s.2]), logged)))))) AS stretches
FROM $__livesOfSlice AS l
ANY LEFT JOIN ($__loggedHours) AS by_log ON by_log.subject_id = l.subject_id AND by_log.log_key = l.log_key
ANY LEFT JOIN ($__scrapedStretches) AS by_scrapes ON by_scrapes.life_key = l.life_key

-- step: days of lives
-- into: stored_life_days
-- after: lives, logged hours
-- slice: 200000
-- changed
-- A late line or scrape reaches back from the hour that it is in to the end of the one before.
SELECT
    toString(host_key) AS unit,
    intDiv(greatest(min(least($__reach(from_ms + $__hour), if(hour_ms = 0, day * $__day, greatest(hour_ms - 600000, from_ms)))), 0), $__day) * $__day AS since,
    sum(toUInt64(1 + (hour_ms != 0) * intDiv(greatest(to_ms - hour_ms, 0), $__hour))) AS weight
FROM (SELECT host_key, day, from_ms, to_ms, changed_at, arrayJoin(arrayPushBack(targets, subject_id)) AS key FROM stored_lives WHERE $__rewritten) AS l
LEFT JOIN (
    SELECT subject_id AS key, $__ms(min(time)) AS hour_ms FROM logged_hours WHERE written_at >= $__from OR $__rebuilding GROUP BY key
    UNION ALL
    SELECT target_id, $__ms(min(time)) FROM scraped_hours WHERE written_at >= $__from OR $__rebuilding GROUP BY target_id
) AS h USING key
GROUP BY host_key
ORDER BY since;

-- rows
WITH
    cut AS (
        SELECT life_key, on_day, groupArray((low, high, s.3, s.4 * part, s.5 * part, s.6)) AS own
        FROM (
            SELECT
                life_key, s, arrayJoin(range($__dayOf(greatest(s.1, $__sinceOf(host_key))), $__dayOf(greatest(s.1, s.2 - 1)) + 1)) AS on_day,
                greatest(s.1, on_day * $__day) AS low, least(s.2, (on_day + 1) * $__day) AS high, if(s.1 = s.2, 1, (high - low) / (s.2 - s.1)) AS part
            FROM ($__stretchesOfLives)
            ARRAY JOIN stretches AS s
            WHERE s.1 < s.2 OR s.4 > 0 OR s.5 > 0
        )
        GROUP BY life_key, on_day
    )
SELECT
    l.on_day AS day, l.life_key AS life_key, host_key,
    fromUnixTimestamp64Milli(if(gives_way, arrayMin(verdicts.1), up), 'UTC') AS started_at, fromUnixTimestamp64Milli(if(gives_way, arrayMax(verdicts.2), down), 'UTC') AS ended_at,
    engine_id, boot_id, basis, host, labels, coalesce(l.workload, if(gives_way, nullIf(rival_names.1, ''), NULL)) AS workload,
    coalesce(l.model, if(gives_way, nullIf(rival_names.2, ''), NULL)) AS model, engine, version, architecture, gpu_type, gpus, outcome,
    toBool(ready_ms != 0 OR NOT came_up) AS start_timed, toBool(contested) AS doubled, toBool(l.on_day = $__dayOf(to_ms)) AS is_last,
    arrayMap(s -> (s.1, s.2, (s.3 * (ifNull(gpus, 0) * (s.2 - s.1) / 3.6e6) AS gpu_hours)[1], gpu_hours[2], gpu_hours[3], gpu_hours[4], gpu_hours[5], gpu_hours[6], gpu_hours[7], s.4, s.5, s.6),
        arraySort(s -> (s.1, s.2, s.3), if(gives_way, verdicts, arrayConcat(own, verdicts)))) AS spans
FROM $__daysOfLives AS l
ANY LEFT JOIN cut AS c ON c.life_key = l.life_key AND c.on_day = l.on_day
ANY LEFT JOIN ($__contests) AS r ON r.life_key = l.life_key AND r.on_day = l.on_day
WHERE NOT gives_way OR notEmpty(verdicts);
