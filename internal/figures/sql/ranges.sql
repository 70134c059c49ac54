-- A time range includes its start and not its end, so that two ranges that meet share no moment.
-- Grafana's $__timeFilter and $__overlaps include the end, so a query uses these fragments instead.

-- query: inRange
-- The moment $1 lies in the range. An unknown one is only in the range of all time.
($__timeFilter_ms($1) AND ($1 < $__toTime_ms OR isNull($1)));

-- query: spanInRange
-- Some moment from $1 to $2 lies in the range. What its file gives no time for is in every range.
($__overlaps($1, $2) AND ($1 < $__toTime_ms OR isNull($1)));

-- query: lastsUntil
-- True of every row of engines, boots or life_parts that reaches the time $1, or would if it ran on. It adds nothing to a filter on their
-- times but speed: under FINAL, one small part that spans a year keeps the indexes of those from skipping anything.
last_day >= toDate(intDiv(greatest(toUnixTimestamp64Milli($1) - 900000, 0), 86400000));

-- query: clippedStart
-- The start $1 of a span, clipped to the range, in milliseconds since 1970.
greatest(toUnixTimestamp64Milli($1), toUnixTimestamp64Milli($__fromTime_ms));

-- query: clippedEnd
-- The same for its end.
least(toUnixTimestamp64Milli($1), toUnixTimestamp64Milli($__toTime_ms));
