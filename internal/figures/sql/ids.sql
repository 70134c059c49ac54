-- The ids of boots, runs and findings, of which tables show only the start.

-- query: valuesOf
-- For IN: the column $1 of the table $2. On a cluster it does what GLOBAL IN does, which ClickHouse would apply only after reading every column.
(SELECT arrayJoin(assumeNotNull((SELECT groupUniqArray($1) FROM $2))));

-- query: idIs
-- The id $1 is $2, or begins with it. A whole id has 16 characters, and is found by an index.
(length($2) >= 16 AND $1 = lower($2) OR length($2) BETWEEN 1 AND 15 AND startsWith($1, lower($2)));
