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
  preemptions Nullable(Float64) CODEC(ZSTD)
)
-- A push that is sent again replaces itself. Read with FINAL.
ENGINE = ReplacingMergeTree
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY (pool, at_ms, replica, model)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
