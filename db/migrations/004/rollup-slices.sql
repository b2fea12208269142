-- As rollups, for one environment, region and version of a service. A filter on those reads this table.
-- It is apart from rollups, so that a view without such a filter reads no more for it.
CREATE TABLE IF NOT EXISTS rollup_slices (
  grain_ms UInt32,
  at_ms Int64,
  service_name LowCardinality(String),
  environment_name LowCardinality(String),
  region_name LowCardinality(String),
  version_name LowCardinality(String),
  as_of_ms Int64,
  turn_count UInt64,
  first_ms Int64,
  last_ms Int64,
  last_end_ms Int64,
  counts Map(LowCardinality(String), UInt64) CODEC(ZSTD),
  turns_by_warning Map(String, UInt64) CODEC(ZSTD),
  first_ms_by_version Map(String, Int64) CODEC(ZSTD),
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
  total_transport Map(Int64, Int64) CODEC(T64, ZSTD),
  total_endpointing Map(Int64, Int64) CODEC(T64, ZSTD),
  total_asr Map(Int64, Int64) CODEC(T64, ZSTD),
  total_llm Map(Int64, Int64) CODEC(T64, ZSTD),
  total_tool Map(Int64, Int64) CODEC(T64, ZSTD),
  total_chunking Map(Int64, Int64) CODEC(T64, ZSTD),
  total_tts Map(Int64, Int64) CODEC(T64, ZSTD),
  total_playout Map(Int64, Int64) CODEC(T64, ZSTD),
  total_other Map(Int64, Int64) CODEC(T64, ZSTD),
  turns_by_unmeasured Map(String, UInt64) CODEC(ZSTD),
  measures_version UInt16
)
ENGINE = ReplacingMergeTree(as_of_ms)
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY (grain_ms, at_ms, environment_name, region_name, version_name, service_name)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480,
  index_granularity = 16
;
-- rollup_changes tells alerts which minutes have changed.
ALTER TABLE turns DROP PROJECTION IF EXISTS minutes
