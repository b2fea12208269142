-- One service's turns in one minute, hour or day. A row is computed whole and never added to, since turns get revised.
CREATE TABLE IF NOT EXISTS rollups (
  grain_ms UInt32,
  at_ms Int64,
  service_name LowCardinality(String),
  -- Every turn that was written before this is in the row.
  as_of_ms Int64,
  -- 0 where a service no longer has turns.
  turn_count UInt64,
  first_ms Int64,
  last_ms Int64,
  last_end_ms Int64,
  counts Map(LowCardinality(String), UInt64) CODEC(ZSTD),
  turns_by_warning Map(String, UInt64) CODEC(ZSTD),
  first_ms_by_version Map(String, Int64) CODEC(ZSTD),
  -- How many turns took each number of milliseconds, so that percentiles stay exact.
  by_latency Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_queue Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_transport Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_endpointing Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_asr Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_llm Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_tool Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_chunking Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_tts Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_playout Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_other Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_own_asr Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_own_llm Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_own_tts Map(Int64, UInt64) CODEC(T64, ZSTD),
  -- The same for latency with one stage cut to its allowance, which the service's budget gave at the time.
  allowances_ms Array(Int64),
  by_cut_transport Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_cut_endpointing Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_cut_asr Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_cut_llm Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_cut_tool Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_cut_chunking Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_cut_tts Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_cut_playout Map(Int64, UInt64) CODEC(T64, ZSTD),
  by_cut_other Map(Int64, UInt64) CODEC(T64, ZSTD),
  -- A stage's total over the turns of each latency.
  total_transport Map(Int64, Int64) CODEC(T64, ZSTD),
  total_endpointing Map(Int64, Int64) CODEC(T64, ZSTD),
  total_asr Map(Int64, Int64) CODEC(T64, ZSTD),
  total_llm Map(Int64, Int64) CODEC(T64, ZSTD),
  total_tool Map(Int64, Int64) CODEC(T64, ZSTD),
  total_chunking Map(Int64, Int64) CODEC(T64, ZSTD),
  total_tts Map(Int64, Int64) CODEC(T64, ZSTD),
  total_playout Map(Int64, Int64) CODEC(T64, ZSTD),
  total_other Map(Int64, Int64) CODEC(T64, ZSTD)
)
ENGINE = ReplacingMergeTree(as_of_ms)
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY (grain_ms, at_ms, service_name)
-- Rows are large, and a query wants few of them and few of their columns.
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480,
  index_granularity = 16
;
-- Written ahead of turns: that minute's turns may change until then, so a rollup from before is out of date.
CREATE TABLE IF NOT EXISTS rollup_changes (
  at_ms Int64 CODEC(Delta, ZSTD),
  until_ms Int64 CODEC(Delta, ZSTD)
)
ENGINE = ReplacingMergeTree(until_ms)
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY at_ms
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
