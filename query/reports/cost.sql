-- title: Cost
-- description: What GPU hours were spent on, what they cost, and the tokens that they gave, by any key and period.
-- param: period | month | hour, day, week, month, year or all

-- section: periods | Cost
-- main
-- not in a table
SELECT * FROM ($__costByPeriod($__by(life_parts), $__param(period)))
WHERE NOT throwIf($__param(period) NOT IN ('hour', 'day', 'week', 'month', 'year', 'all'), 'period must be hour, day, week, month, year or all')
ORDER BY grp, period

-- section: hours | GPU hours and their cost
-- note: The five parts add up to gpu_hours. Unclassed time has no scrapes and no statistics lines. Periods are in UTC.
SELECT
    grp, period, gpu_hours, serving_gpu_hours AS serving_hours, idle_gpu_hours AS idle_hours, starting_gpu_hours AS starting_hours,
    failed_gpu_hours AS failed_hours, unclassed_gpu_hours AS unclassed_hours, cost, nullIf(unpriced_gpu_hours, 0) AS unpriced_hours
FROM ($__costByPeriod($__by(life_parts), $__param(period)))
WHERE NOT throwIf($__param(period) NOT IN ('hour', 'day', 'week', 'month', 'year', 'all'), 'period must be hour, day, week, month, year or all')
ORDER BY grp, period

-- section: tokens | Tokens
-- note: The last two count prompt and generated tokens together, against the hours whose tokens are known. Estimates are from statistics lines: use --scrape for counts.
SELECT grp, period, prompt_tokens, generation_tokens, if(tokens_estimated, 'estimated', 'counted') AS tokens, tokens_per_gpu_hour, cost_per_million_tokens
FROM ($__costByPeriod($__by(life_parts), $__param(period)))
WHERE generation_tokens IS NOT NULL
ORDER BY grp, period

-- section: unpriced | GPUs with no price
-- note: Their hours are in no cost. Give the price of an hour, as in --gpu-price '*H100*=2.5', or '*=2.5' for any GPU.
SELECT gpu AS gpu_type, gpu_hours FROM ($__gpuKinds) WHERE price_per_hour IS NULL ORDER BY gpu_hours DESC, gpu_type

-- section: doubts | In doubt
-- cards: why
WITH
    -- The first is of usage records and logs that are each alone on their hosts, by version and day.
    (
        SELECT (sum(hours), sum(missing))
        FROM (
            SELECT
                if(grp.1 = '', 0, least(sumIf(ifNull(total, 0), grp.2 AND NOT has(logged_on, grp.3)), sumIf(ifNull(total, 0), NOT grp.2))) AS hours,
                sum(uncertain) AS missing
            FROM (
                SELECT *, groupUniqArrayIf(grp.3, NOT grp.2) OVER (PARTITION BY grp.1, bucket) AS logged_on
                FROM $__spent(if(engine = 'vllm' AND NOT doubled AND (engine_id IS NULL) != (boot_id IS NULL),
                    (toString((version, architecture, gpus)), boot_id IS NULL, host), ('', false, '')), 86400000)
            )
            GROUP BY grp.1, bucket
        )
    ) AS doubted,
    (
        SELECT sum(greatest($__clippedEnd(ended_at) - $__clippedStart(started_at), 0)) / 3600000
        FROM life_parts
        WHERE gpus IS NULL AND NOT doubled AND $__partsInView
    ) AS uncounted
SELECT doubt.1 AS what, doubt.2 AS hours, doubt.3 AS why
FROM (
    SELECT arrayJoin([
        ('GPU hours that may be counted twice', doubted.1,
            'Usage records and logs of like engines have different hosts. If they are of one machine, give both its name with --host, or mend them with tacho relabel.'),
        ('GPU hours that may be missing', doubted.2,
            'Some boots and usage records fit each other, but not one to one, so only the larger side counts. These hours come on top if they are different engines.'),
        ('engine hours that are not counted', uncounted,
            'Their GPUs are unknown: no log or usage record shows their start, and no scheduler reports them.')]) AS doubt
)
WHERE hours >= 0.005
