-- One model on one replica at one moment: see lib/engines/sample.ts. Null is not reported.
CREATE TABLE IF NOT EXISTS engine_samples (
  at_ms Int64 CODEC(Delta, ZSTD),
  interval_ms UInt32 CODEC(ZSTD),
  pool LowCardinality(String),
  replica LowCardinality(String),
  model LowCardinality(String),
  kind LowCardinality(Nullable(String)),
  down_reason LowCardinality(Nullable(String)),
  waiting Nullable(Float64) CODEC(ZSTD),
  running Nullable(Float64) CODEC(ZSTD),
  kv_cache_usage Nullable(Float64) CODEC(ZSTD),
  gpu_utilization Nullable(Float64) CODEC(ZSTD),
  gpu_memory_used_bytes Nullable(Float64) CODEC(ZSTD),
  gpu_memory_total_bytes Nullable(Float64) CODEC(ZSTD),
  queued_requests Nullable(Float64) CODEC(ZSTD),
  queue_total_ms Nullable(Float64) CODEC(ZSTD),
  first_tokens Nullable(Float64) CODEC(ZSTD),
  first_token_total_ms Nullable(Float64) CODEC(ZSTD),
  prefix_cache_queries Nullable(Float64) CODEC(ZSTD),
  prefix_cache_hits Nullable(Float64) CODEC(ZSTD),
  preemptions Nullable(Float64) CODEC(ZSTD),
  simulated UInt8 CODEC(ZSTD),
  version UInt64 CODEC(Delta, ZSTD),
  gone UInt8 CODEC(ZSTD)
)
-- Pushed samples are derived again when a late part arrives. Read with FINAL, which also hides the rows that are gone.
ENGINE = ReplacingMergeTree(version, gone)
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY (pool, at_ms, replica, model)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
;
-- The engines' points in pushed metrics, from which any receiver can work out increases: see lib/engines/pushed.ts.
CREATE TABLE IF NOT EXISTS engine_pushes (
  at_ms Int64 CODEC(Delta, ZSTD),
  pool LowCardinality(String),
  replica LowCardinality(String),
  content String CODEC(ZSTD),
  stored_at DateTime DEFAULT now() CODEC(Delta, ZSTD)
)
ENGINE = MergeTree
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY (pool, at_ms, replica)
-- Only a late push's neighbours are ever read again.
TTL stored_at + INTERVAL 1 DAY
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480, ttl_only_drop_parts = 1
