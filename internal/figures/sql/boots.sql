-- Figures of the view boots.

-- query: bootsInView
-- A boot is in every range that its part of the log touches, whether or not its start was seen.
$__bootInRange
  AND $__where(boots);

-- query: bootInRange
$__spanInRange(first_seen_at, last_seen_at) AND ($__lastsUntil($__fromTime_ms) OR last_day = toDate(0));

-- query: isFailure
outcome IN ('failed', 'crashed');

-- query: failedAt
-- A failure's own line may have no time.
ifNull(ended_at, last_seen_at);

-- query: coldStartsInView
-- A cold start lasts until the boot is ready. It is not in the ranges through which the server then runs.
cold_start_s IS NOT NULL AND $__spanInRange(started_at, ready_at) AND $__lastsUntil($__fromTime_ms)
  AND $__where(boots);

-- query: meanPhase
-- The seconds $1 over all boots, so that the phases add up to the mean cold start even where some boots skip one.
sum($1) / count();

-- query: median
-- Of an even number of values, the mean of the middle two.
quantileExactInclusiveOrNull(0.5)($1);

-- query: ofWorkload
-- Of a row of _boots: it is in the range, and of the workload whose key is the text $1.
workload_key = toUInt64($1) AND $__bootInRange;
