-- The record: every accepted span, duplicates included. Turns can always be derived from it again.
CREATE TABLE IF NOT EXISTS spans (
  -- Each insert's stamp, and its writer's random id. The builder follows these, never the spans' own times.
  received DateTime64(3, 'UTC') CODEC(Delta, ZSTD),
  batch UInt32 CODEC(ZSTD),
  trace_hex String EPHEMERAL,
  span_hex String EPHEMERAL,
  parent_hex String EPHEMERAL,
  trace FixedString(16) DEFAULT unhex(trace_hex) CODEC(ZSTD),
  span FixedString(8) DEFAULT unhex(span_hex) CODEC(ZSTD),
  -- All zeros for a root.
  parent FixedString(8) DEFAULT unhex(parent_hex) CODEC(ZSTD),
  name LowCardinality(String) CODEC(ZSTD),
  scope LowCardinality(String) CODEC(ZSTD),
  kind UInt8 CODEC(ZSTD),
  start_us Int64 CODEC(Delta, ZSTD),
  -- Signed: some senders end a span before its start.
  duration_us Int64 CODEC(T64, ZSTD),
  failed Bool CODEC(ZSTD),
  dropped_by_sender UInt32 CODEC(ZSTD),
  -- JSON, which keeps each value's type. An event is [name, microseconds after the span's start, attributes].
  attributes String CODEC(ZSTD),
  removed String CODEC(ZSTD),
  events String CODEC(ZSTD),
  resource LowCardinality(String) CODEC(ZSTD),
  INDEX by_received received TYPE minmax GRANULARITY 1,
  -- Spares a search by lookup key from reading every span. The expression must stay that of db/turn-search.ts.
  -- Looking for the name first spares every insert and merge from parsing each span.
  INDEX by_lookup
    JSONExtract(if(position(attributes, 'turnscope.lookup') > 0, attributes, ''), 'turnscope.lookup', 'Array(String)')
    TYPE bloom_filter(0.001) GRANULARITY 1,
  -- A projection, not a view: a view that fails would leave its spans stored but never listed.
  PROJECTION batches (SELECT received, batch, count() GROUP BY received, batch)
)
ENGINE = MergeTree
PARTITION BY toDate(received)
-- A trace is always loaded whole.
ORDER BY (trace, start_us)
SETTINGS
  index_granularity = 1024,
  -- Inserts are small and many. Merging more parts at a time rewrites each span far less often.
  merge_selector_base = 12,
  lightweight_mutation_projection_mode = 'rebuild',
  -- A success reply means "on disk".
  fsync_after_insert = 1,
  fsync_part_directory = 1,
  min_rows_to_fsync_after_merge = 1,
  -- On a full disk a merge can commit empty files; its source parts must outlive that.
  old_parts_lifetime = 480,
  min_free_disk_bytes_to_perform_insert = 268435456
