-- Streams. A piece is the content of one file, and keys the rows of the log tables as source_id.
-- Its copies say where it has been read. Its placement says which log it is a part of.

-- The host, path and labels of every row. Each shard has all that its rows refer to. An origin's id is
-- xxh3 of the text that the first migration describes. Tables that keep that text use it only to let the
-- least win a merge. A row with a higher version changes an origin, and reading it again does not undo that.
-- shard by: origin_id
CREATE TABLE IF NOT EXISTS origins (
    kind      LowCardinality(String), -- of the rows that refer to it: usage, gpu, log, benchmark, job, scrape or reject
    origin_id UInt64,
    rank      UInt8, -- how the host is known: 0 stated, 1 the daemon's, 2 the sender's address, 3 not at all
    host      String,
    path      String,
    labels    Map(String, String),
    forced    Array(String), -- the names of the labels that a token has set; its text has each after a further NUL
    version   UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY (kind, origin_id);

-- Each relabel, purge and mask. Carrying one out is a pass, and a restore, or a write that it overtook, asks for another.
-- shard by: edit_id
CREATE TABLE IF NOT EXISTS edit_passes (
    edit_id      UInt64, -- when it was made, in nanoseconds. A relabel gives its origins this version
    pass_id      UInt64,
    purge        Bool,
    mask         Bool,
    where_keys   Array(String),
    where_hashes Array(UInt64), -- xxh3 of a value that each key may have, so that a purged name is not kept
    new_values   Map(String, String), -- of the host and labels, until it is done; an empty one removes it
    ranged       Bool, -- it was given a time range
    from_ms      Int64,
    to_ms        Int64, -- no later than just after the last record that it found
    stage        UInt8 -- 0 recorded, 1 the facts are changed, 2 the views too, 3 done
) ENGINE = ReplacingMergeTree(stage)
ORDER BY (edit_id, pass_id);

-- What each edit applies to, by ids and hashes alone. ingest/internal/edit/units.sql describes the kinds. Each shard has all.
-- shard by: unit
CREATE TABLE IF NOT EXISTS edit_units (
    kind        LowCardinality(String),
    unit        UInt64,
    edit_id     UInt64,
    from_offset Int64, -- the stretch of a piece or a sequence that a purge removed, and how many records it held
    to_offset   Int64,
    records     Int64
) ENGINE = ReplacingMergeTree
ORDER BY (kind, unit, edit_id, from_offset)
SETTINGS index_granularity = 1024;

-- What a mask puts in the place of each text that it changes, until it is done. Each shard has all.
-- shard by: hash
CREATE TABLE IF NOT EXISTS edit_texts (
    edit_id  UInt64,
    batch_id UInt64, -- of the texts that one statement changes; 0 for the user's patterns
    hash     UInt64, -- of the old text, or a pattern's position
    text     String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY (edit_id, batch_id, hash);

-- Each log piece and document, as far as it has been read at each origin. It replaces source_origins,
-- which from now on holds only what waits to be upgraded.
-- shard by: source_id
CREATE TABLE IF NOT EXISTS source_copies (
    source_id       UInt64,
    origin_id       UInt64,
    kind            LowCardinality(String),
    stream_id       UInt64,
    root            UInt64, -- a hash of the first line
    chain           UInt64, -- a hash of all whole lines
    length          Int64,
    whole           Int64, -- the length of its whole lines
    hole            Int64, -- NULs at its start, which no length or offset counts
    lines           Int64,
    records         Int64, -- rows that those gave in log_lines
    first_time      Int64, -- in milliseconds; 0 if it has no time
    last_time       Int64,
    dated           Bool, -- some line states its year
    utc_offset      Int64,
    first_wrapped   UInt64, -- a hash of the first message, if a wrapper gave it its time
    head            String, -- the first line, which may be the rest of the last one of the piece before
    head_end        Int64,
    tail_offsets    Array(Int64), -- the lines at its end that are not finished
    tail_lines      Array(String),
    age             UInt64, -- by its file's name: 0 for the live one
    modified        Int64, -- in nanoseconds
    seen_at         Int64,
    followed        Bool,
    overlaps        UInt64, -- a piece that this one begins inside of
    overlaps_stream UInt64,
    sequence_id     UInt64, -- that of shipped_pieces, or 0 for a file
    kept            Bool, -- schema 5 stored it, and its boots and runs keep their ids
    retired         Bool, -- it turned out to be the start of another piece, or was shipped and has been written again
    version         UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY (source_id, origin_id)
SETTINGS index_granularity = 512, min_parts_to_merge_at_once = 10;

-- Each piece's place in its log, and which of its facts are current. Writing a row switches all of them at once.
-- shard by: source_id
CREATE TABLE IF NOT EXISTS stream_pieces (
    piece_id   UInt64,
    source_id  UInt64, -- the piece's id, or another where several logs have the same bytes
    active     Bool,
    log_key    UInt64, -- tells its log from all others
    log_id     UInt64, -- made from the log's content, so other logs may have it too
    kept       Bool, -- log_id is from schema 5
    origin_id  UInt64,
    base       UInt64, -- turns its offsets into the log's; it wraps around where it is negative
    skip       Int64, -- an earlier piece has the lines before this offset
    size       Int64,
    follows    Bool, -- it is a job's standard error, whose boots began in the output
    last       Bool, -- nothing depends on how it ends
    derivation UInt64, -- when its facts were last derived from its start, in nanoseconds; 0 for schema 5's
    input      UInt64, -- a hash of the state that they were derived from
    rules      UInt64, -- a hash of the rule files
    first_time Int64,
    length     Int64, -- how far they are derived
    tail_end   Int64, -- that of the current rows of its unfinished line
    state      String CODEC(ZSTD(1)), -- the interpreter's, at length
    formats    Array(String), -- the pipelines that apply from the start of its log
    names      Array(UInt64), -- the ids of the boots and runs that begin in it
    written_at UInt64,
    version    UInt128 MATERIALIZED bitShiftLeft(toUInt128(derivation), 64) + written_at
) ENGINE = ReplacingMergeTree(version)
ORDER BY (piece_id, source_id)
SETTINGS index_granularity = 512, min_parts_to_merge_at_once = 10;

-- The pieces into which the records that shippers send of one writer, a sequence, are cut. Times are in nanoseconds.
-- shard by: sequence_id
CREATE TABLE IF NOT EXISTS shipped_pieces (
    sequence_id UInt64,
    source_id   UInt64,
    first_time  Int64, -- of its records. No other piece of its sequence has one from then to last_time
    last_time   Int64,
    lines       Int64, -- its rows in shipped_lines
    size        Int64,
    opened_at   Int64,
    state       String CODEC(ZSTD(1)), -- the pipeline's checkpoint at its end
    doubted     Bool, -- a write has begun that may have gone beyond this row
    gone        Bool, -- other pieces have its lines now
    version     UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY (sequence_id, source_id)
SETTINGS index_granularity = 512, min_parts_to_merge_at_once = 10;

-- Their masked records, for as long as a late one can be put among them.
-- shard by: source_id
CREATE TABLE IF NOT EXISTS shipped_lines (
    source_id   UInt64 CODEC(ZSTD(1)),
    number      Int64 CODEC(Delta, ZSTD(1)),
    time        Int64 CODEC(Delta, ZSTD(1)),
    file_offset Int64 CODEC(Delta, ZSTD(1)), -- -1 if the shipper does not say
    observed    Int64 CODEC(Delta, ZSTD(1)),
    batch_time  Int64 CODEC(Delta, ZSTD(1)),
    length      Int64 CODEC(ZSTD(1)),
    text        String CODEC(ZSTD(1)),
    stored_at   DateTime DEFAULT now() CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
PARTITION BY toDate(stored_at)
ORDER BY (source_id, number)
TTL stored_at + INTERVAL 3 DAY
SETTINGS ttl_only_drop_parts = 1, min_parts_to_merge_at_once = 20;

-- The piece of each reading of a file that turned out not to be the first with its first line.
-- shard by: reading_id
CREATE TABLE IF NOT EXISTS log_readings (
    reading_id UInt64,
    source_id  UInt64,
    moved_at   Int64
) ENGINE = ReplacingMergeTree(moved_at)
ORDER BY reading_id;

-- Each distinct thing that a scheduler has said of a Slurm job, or of one run of a pod's container.
-- Unknown texts are empty, and unknown times 0.
-- shard by: job_key
CREATE TABLE IF NOT EXISTS job_reports (
    job_key    UInt64, -- xxh3 of job
    report_id  UInt64, -- a hash of all but seen_ms
    origin_id  UInt64, -- it has the first node, and labels such as user and account
    scheduler  LowCardinality(String),
    job        String, -- Slurm's id, or UID/CONTAINER/RESTARTS
    alias      String, -- Slurm's raw id, or the container's
    step       String,
    name       String, -- the job's, or the pod's owner's
    owner_kind LowCardinality(String),
    partition  LowCardinality(String),
    nodes      Array(String),
    gpus       Int64, -- -1 if unknown
    gpu_type   LowCardinality(String),
    started_ms Int64,
    ended_ms   Int64,
    ending     LowCardinality(String),
    state      String,
    message    String,
    exit_code  Int64, -- -1 if unknown
    signal     Int64,
    seen_ms    Int64
) ENGINE = ReplacingMergeTree(seen_ms)
ORDER BY (job_key, report_id)
SETTINGS index_granularity = 1024;

-- Each scrape of an engine's metrics, for one model. Counts are running totals since the process began, added up over its
-- data-parallel engines. Unknown figures are NaN, and unknown texts empty.
-- shard by: target_id
CREATE TABLE IF NOT EXISTS scrape_readings (
    target_id                UInt64 CODEC(ZSTD(1)), -- equal for every daemon that scrapes one server
    time                     DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    model                    LowCardinality(String),
    scraper_id               UInt64 CODEC(ZSTD(1)), -- of the process whose clock gave the time
    origin_id                UInt64 CODEC(ZSTD(1)), -- it has the engine's host and labels, and the URL as its path
    engine                   LowCardinality(String),
    version                  LowCardinality(String),
    port                     UInt16 CODEC(ZSTD(1)),
    engines                  UInt16 CODEC(ZSTD(1)), -- its data-parallel engines
    started_ms               Int64 CODEC(ZSTD(1)), -- of the process; 0 if unknown
    requests                 Float64 CODEC(Delta, ZSTD(1)),
    prompt_tokens            Float64 CODEC(Delta, ZSTD(1)),
    generation_tokens        Float64 CODEC(Delta, ZSTD(1)),
    preemptions              Float64 CODEC(Delta, ZSTD(1)),
    prefix_queries           Float64 CODEC(Delta, ZSTD(1)),
    prefix_hits              Float64 CODEC(Delta, ZSTD(1)),
    running                  Float64 CODEC(ZSTD(1)),
    waiting                  Float64 CODEC(ZSTD(1)),
    kv_usage_share           Float64 CODEC(ZSTD(1)), -- of the fullest engine
    prefix_hit_share         Float64 CODEC(ZSTD(1)), -- a gauge, for releases that count no hits
    kv_cache_tokens          Float64 CODEC(ZSTD(1)), -- of the smallest engine
    gpu_memory_utilization   Float64 CODEC(ZSTD(1)),
    -- A histogram has a count for each bucket alone, and one more for what lies above its last bound. Empty if it is absent.
    first_token_bounds       Array(Float64) CODEC(ZSTD(1)),
    first_token_counts       Array(UInt64) CODEC(ZSTD(1)),
    inter_token_bounds       Array(Float64) CODEC(ZSTD(1)),
    inter_token_counts       Array(UInt64) CODEC(ZSTD(1)),
    request_bounds           Array(Float64) CODEC(ZSTD(1)),
    request_counts           Array(UInt64) CODEC(ZSTD(1)),
    queue_bounds             Array(Float64) CODEC(ZSTD(1)),
    queue_counts             Array(UInt64) CODEC(ZSTD(1)),
    prompt_length_bounds     Array(Float64) CODEC(ZSTD(1)),
    prompt_length_counts     Array(UInt64) CODEC(ZSTD(1)),
    generation_length_bounds Array(Float64) CODEC(ZSTD(1)),
    generation_length_counts Array(UInt64) CODEC(ZSTD(1)),
    first_token_sum          Float64 CODEC(ZSTD(1)), -- in seconds
    inter_token_sum          Float64 CODEC(ZSTD(1)),
    request_sum              Float64 CODEC(ZSTD(1)),
    queue_sum                Float64 CODEC(ZSTD(1)),
    stored_at                DateTime DEFAULT now() CODEC(Delta, ZSTD(1))
) ENGINE = ReplacingMergeTree
PARTITION BY toMonday(stored_at)
ORDER BY (target_id, time, model, scraper_id)
SETTINGS index_granularity = 1024;

-- What each scraped target did in each hour. A refresh writes it, but it outlives the scrapes, so a rebuild only adds to it.
-- The row that knows most of its hour counts, and then the latest. The arrays have an element for each run and load.
-- shard by: target_id
CREATE TABLE IF NOT EXISTS scraped_hours (
    target_id              UInt64 CODEC(ZSTD(1)),
    time                   DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    last_ms                Int64 CODEC(ZSTD(1)), -- its last reading, or 0
    known_ms               Int64 CODEC(ZSTD(1)), -- how far before its end the readings begin
    written_at             UInt64 CODEC(ZSTD(1)),
    runs                   Array(Tuple(first_ms Int64, counted_ms Int64, started_ms Int64, origin_id UInt64, engine String, port UInt16)) CODEC(ZSTD(1)),
    models                 Array(String) CODEC(ZSTD(1)),
    versions               Array(String) CODEC(ZSTD(1)),
    engines                Array(UInt16) CODEC(ZSTD(1)),
    loads                  Array(Int32) CODEC(ZSTD(1)),
    from_ms                Array(Int64) CODEC(ZSTD(1)),
    to_ms                  Array(Int64) CODEC(ZSTD(1)),
    length_ms              Array(Int64) CODEC(ZSTD(1)),
    requests               Array(Float64) CODEC(ZSTD(1)),
    prompt_tokens          Array(Float64) CODEC(ZSTD(1)),
    generation_tokens      Array(Float64) CODEC(ZSTD(1)),
    preemptions            Array(Float64) CODEC(ZSTD(1)),
    prefix_queries         Array(Float64) CODEC(ZSTD(1)),
    prefix_hits            Array(Float64) CODEC(ZSTD(1)),
    running                Array(Float64) CODEC(ZSTD(1)),
    waiting                Array(Float64) CODEC(ZSTD(1)),
    kv_usage_share         Array(Float64) CODEC(ZSTD(1)),
    queued_ms              Array(Int64) CODEC(ZSTD(1)),
    peak_running           Array(Float64) CODEC(ZSTD(1)),
    peak_waiting           Array(Float64) CODEC(ZSTD(1)),
    peak_kv_usage_share    Array(Float64) CODEC(ZSTD(1)),
    kv_cache_tokens        Array(Float64) CODEC(ZSTD(1)),
    gpu_memory_utilization Array(Float64) CODEC(ZSTD(1)),
    first_token            Array(Array(Tuple(above Float64, up_to Float64, count UInt64))) CODEC(ZSTD(1)),
    inter_token            Array(Array(Tuple(above Float64, up_to Float64, count UInt64))) CODEC(ZSTD(1)),
    request                Array(Array(Tuple(above Float64, up_to Float64, count UInt64))) CODEC(ZSTD(1)),
    queue                  Array(Array(Tuple(above Float64, up_to Float64, count UInt64))) CODEC(ZSTD(1)),
    prompt_length          Array(Array(Tuple(above Float64, up_to Float64, count UInt64))) CODEC(ZSTD(1)),
    generation_length      Array(Array(Tuple(above Float64, up_to Float64, count UInt64))) CODEC(ZSTD(1)),
    first_token_sum_s      Array(Float64) CODEC(ZSTD(1)),
    inter_token_sum_s      Array(Float64) CODEC(ZSTD(1)),
    request_sum_s          Array(Float64) CODEC(ZSTD(1)),
    queue_sum_s            Array(Float64) CODEC(ZSTD(1)),
    precedence             UInt128 MATERIALIZED bitShiftLeft(toUInt128(known_ms), 64) + written_at CODEC(ZSTD(1)),
    INDEX by_writing written_at TYPE minmax
) ENGINE = ReplacingMergeTree(precedence)
ORDER BY (time, target_id)
SETTINGS index_granularity = 1024;

-- What each boot did in each hour, by its statistics lines. Like scraped_hours it outlives them, and the row with most lines counts.
-- shard by: subject_id
CREATE TABLE IF NOT EXISTS logged_hours (
    subject_id        UInt64 CODEC(ZSTD(1)),
    log_key           UInt64 CODEC(ZSTD(1)),
    time              DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    origin_id         UInt64 CODEC(ZSTD(1)),
    lines             UInt64 CODEC(ZSTD(1)),
    written_at        UInt64 CODEC(ZSTD(1)),
    from_ms           Int64 CODEC(Delta, ZSTD(1)), -- the start of what its first line reports
    to_ms             Int64 CODEC(Delta, ZSTD(1)), -- its last line
    busy_ms           Float64 CODEC(ZSTD(1)),
    lost_ms           Float64 CODEC(ZSTD(1)), -- lines are missing, so it is neither busy nor idle
    ends_busy         Bool,
    prompt_tokens     Float64 CODEC(ZSTD(1)),
    generation_tokens Float64 CODEC(ZSTD(1)),
    precedence        UInt128 MATERIALIZED bitShiftLeft(toUInt128(lines), 64) + written_at CODEC(ZSTD(1)),
    INDEX by_writing written_at TYPE minmax
) ENGINE = ReplacingMergeTree(precedence)
ORDER BY (subject_id, log_key, time)
SETTINGS index_granularity = 1024;

-- The prices that a daemon was last given, as (glob, pattern for ILIKE, price).
-- shard by: 0
CREATE TABLE IF NOT EXISTS price_lists (
    entries   Array(Tuple(String, String, Float64)),
    stated_at DateTime64(9, 'UTC') DEFAULT now64(9)
) ENGINE = ReplacingMergeTree(stated_at)
ORDER BY tuple();

-- It replaces gpu_spans, which from now on holds only what waits to be upgraded.
-- shard by: CRC32(gpu_uuid)
CREATE TABLE IF NOT EXISTS gpu_process_spans (
    gpu_uuid          LowCardinality(String),
    pid               UInt32, -- 0 for the GPU itself
    started_ms        Int64, -- of the process, since 1970; 0 if unknown
    origin_id         UInt64,
    first_seen_at     SimpleAggregateFunction(min, DateTime64(3, 'UTC')),
    last_seen_at      SimpleAggregateFunction(max, DateTime64(3, 'UTC')),
    peak_memory_bytes SimpleAggregateFunction(max, Nullable(UInt64)),
    -- (time in ms, GPU index, GPU name, process name, memory used): the greatest is the latest
    latest            SimpleAggregateFunction(max, Tuple(Int64, UInt16, String, String, Nullable(UInt64)))
) ENGINE = AggregatingMergeTree
ORDER BY (gpu_uuid, pid, started_ms, origin_id);

-- The version of the agent that follows a file; empty for a daemon's own.
ALTER TABLE followed_files ADD COLUMN IF NOT EXISTS agent LowCardinality(String);

ALTER TABLE source_claims ADD COLUMN IF NOT EXISTS moved_to UInt64;

-- Which of the equal rejects of its file this is, from 1; 0 in schema 5's rows.
ALTER TABLE rejected_records ADD COLUMN IF NOT EXISTS occurrence SimpleAggregateFunction(max, UInt64);

-- With these a line can be interpreted again. Bit 0 of traits says that its text was not kept.
-- line_number counts within the piece's own file.
ALTER TABLE log_lines
    ADD COLUMN IF NOT EXISTS writer String CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS traits UInt8 CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS utc_offset Int32 CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS line_number Int64 CODEC(DoubleDelta, ZSTD(1));

-- The rules that have read logs, with the causes that they define. folder is that of a user's rule files, or empty.
-- applied_at is 0 until the stored logs have been read again by them.
-- shard by: rules
CREATE TABLE IF NOT EXISTS rule_sets (
    rules      UInt64,
    built_in   UInt64,
    folder     String,
    causes     String, -- a JSON array
    seen_at    Int64,
    applied_at Int64
) ENGINE = ReplacingMergeTree(seen_at)
ORDER BY rules;

-- Each merge compresses the lines again and builds their token index.
ALTER TABLE log_lines MODIFY SETTING min_parts_to_merge_at_once = 32;

-- Random UUIDs interleave row by row, so a merge costs twice what storing the records did.
-- Each small granule is compressed alone, and ZSTD takes longer to start on one than it saves on hashes.
ALTER TABLE usage_records MODIFY COLUMN config_id CODEC(LZ4), MODIFY SETTING min_parts_to_merge_at_once = 20;

ALTER TABLE log_facts ADD COLUMN IF NOT EXISTS derivation UInt64 CODEC(ZSTD(1)), MODIFY ORDER BY (source_id, of_run, offset, ordinal, derivation);

ALTER TABLE log_stats
    ADD COLUMN IF NOT EXISTS derivation UInt64 CODEC(ZSTD(1)),
    ADD INDEX IF NOT EXISTS by_time time TYPE minmax GRANULARITY 1,
    MODIFY ORDER BY (source_id, offset, derivation);

-- public_id is 0 in schema 5's rows, where it is the subject's.
ALTER TABLE log_extents
    ADD COLUMN IF NOT EXISTS public_id UInt64,
    ADD COLUMN IF NOT EXISTS derivation UInt64 CODEC(ZSTD(1)),
    MODIFY ORDER BY (source_id, subject_id, tail_end, derivation);

-- ClickHouse does not find a time by the hour that leads the key.
ALTER TABLE gpu_readings ADD INDEX IF NOT EXISTS by_time time TYPE minmax GRANULARITY 1;

-- A week that has expired is dropped whole. ClickHouse cannot partition a table that exists, so these lines
-- apply where the earlier migrations are about to make it.
-- partition log_lines by: toMonday(stored_at)
-- partition log_stats by: toMonday(stored_at)
-- partition gpu_readings by: toMonday(time)

-- What the derived tables may not reflect yet. A mark is written after its rows and before their checkpoint, and cleared
-- by a row with done = 1. Its units are UUIDs, or if it has a start only that many bytes of each (usage), pieces with the offsets from which they have changed (logs),
-- hours with the time of their first new sample (samples), keys of jobs (jobs), or targets with the time in milliseconds of their
-- first new reading (scrapes). The kinds documents and rejects have none.
-- It has no TTL: that deletes from each part alone, and a mark that outlasted its clearing would count again.
-- shard by: change_id
CREATE TABLE IF NOT EXISTS changes (
    kind      LowCardinality(String),
    change_id UInt64,
    units     Array(String) CODEC(NONE),
    starts    Array(Int64),
    plan_hash UInt64, -- of a request to rebuild
    delay_s   UInt8, -- it counts only after this long: its writer is about to make the change, and then clears it
    done      UInt8,
    marked_at Int64 DEFAULT toUnixTimestamp64Nano(now64(9))
) ENGINE = ReplacingMergeTree(done)
ORDER BY (kind, change_id)
SETTINGS index_granularity = 256, index_granularity_bytes = 1048576, min_parts_to_merge_at_once = 10;

-- The rows of the view finding_events.
-- shard by: cityHash64(finding_id)
CREATE TABLE IF NOT EXISTS finding_history (
    finding_id  String,
    sequence    UInt32,
    kind        LowCardinality(String),
    severity    LowCardinality(String),
    time        DateTime64(3, 'UTC'),
    recorded_at DateTime64(3, 'UTC'),
    subject     String,
    workload    Nullable(String),
    summary     String CODEC(ZSTD(1)),
    host        LowCardinality(String),
    labels      Map(String, String)
) ENGINE = ReplacingMergeTree
ORDER BY (finding_id, sequence)
SETTINGS index_granularity = 1024;

-- The rows of the view notifications. A topic's entries at a sink alternate between opened and resolved.
-- shard by: cityHash64(topic)
CREATE TABLE IF NOT EXISTS notification_outbox (
    sink       LowCardinality(String), -- its kind, and a hash of its URL
    topic      String, -- a finding, or a workload for its crash loops
    number     UInt32,
    state      LowCardinality(String),
    severity   LowCardinality(String),
    notice     String CODEC(ZSTD(1)), -- as JSON
    queued_at  DateTime64(3, 'UTC'),
    attempts   UInt32,
    tried_at   DateTime64(3, 'UTC') DEFAULT now64(3),
    outcome    LowCardinality(String),
    error      String
) ENGINE = ReplacingMergeTree(attempts)
ORDER BY (sink, topic, number)
SETTINGS index_granularity = 1024;

-- The derived tables take the place of these.
DROP TABLE IF EXISTS
    engine_cache, usage_changes, _changed_uuids, _derived_engines, _entries, _hosts, _facts, _extents, _boot_facts, _boot_outcomes, _boot_ties,
    _volatile_settings, _turns_for_the_worse, _runs, _sources, _read_times, _finding_restart_burst, _finding_crash_loop, _finding_gpu_idle,
    _finding_gpu_memory_leaked, _finding_kv_cache, _finding_boot_regression, _finding_mixed_versions, _finding_gate_failed,
    _finding_stage_unfinished, _finding_plan_coverage, _finding_host_silent, _finding_rejects_rising;

-- A row here makes the next start upgrade what is stored. Logs and documents have theirs already.
INSERT INTO source_origins (source_id, origin)
SELECT 0, '' FROM (SELECT 1 FROM usage_records LIMIT 1 UNION ALL SELECT 1 FROM gpu_spans LIMIT 1 UNION ALL SELECT 1 FROM rejected_records LIMIT 1);
