-- Reading a map costs ten times as much as reading these. The expression must stay that of db/turn-filter.ts.
ALTER TABLE turns
  ADD COLUMN IF NOT EXISTS service_name LowCardinality(String) MATERIALIZED dimensions['service'],
  ADD COLUMN IF NOT EXISTS dimension_set LowCardinality(String) MATERIALIZED
    concat(',', arrayStringConcat(arrayMap((name, value) -> hex(cityHash64(name, value)),
      CAST(mapKeys(dimensions), 'Array(String)'), CAST(mapValues(dimensions), 'Array(String)')), ','), ',') CODEC(ZSTD)
;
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
  by_latency Map(Int64, UInt64) CODEC(ZSTD),
  by_queue Map(Int64, UInt64) CODEC(ZSTD),
  by_transport Map(Int64, UInt64) CODEC(ZSTD),
  by_endpointing Map(Int64, UInt64) CODEC(ZSTD),
  by_asr Map(Int64, UInt64) CODEC(ZSTD),
  by_llm Map(Int64, UInt64) CODEC(ZSTD),
  by_tool Map(Int64, UInt64) CODEC(ZSTD),
  by_chunking Map(Int64, UInt64) CODEC(ZSTD),
  by_tts Map(Int64, UInt64) CODEC(ZSTD),
  by_playout Map(Int64, UInt64) CODEC(ZSTD),
  by_other Map(Int64, UInt64) CODEC(ZSTD),
  by_own_asr Map(Int64, UInt64) CODEC(ZSTD),
  by_own_llm Map(Int64, UInt64) CODEC(ZSTD),
  by_own_tts Map(Int64, UInt64) CODEC(ZSTD),
  -- The same for latency with one stage cut to its allowance, which the service's budget gave at the time.
  allowances_ms Array(Int64),
  by_cut_transport Map(Int64, UInt64) CODEC(ZSTD),
  by_cut_endpointing Map(Int64, UInt64) CODEC(ZSTD),
  by_cut_asr Map(Int64, UInt64) CODEC(ZSTD),
  by_cut_llm Map(Int64, UInt64) CODEC(ZSTD),
  by_cut_tool Map(Int64, UInt64) CODEC(ZSTD),
  by_cut_chunking Map(Int64, UInt64) CODEC(ZSTD),
  by_cut_tts Map(Int64, UInt64) CODEC(ZSTD),
  by_cut_playout Map(Int64, UInt64) CODEC(ZSTD),
  by_cut_other Map(Int64, UInt64) CODEC(ZSTD),
  -- A stage's total over the turns of each latency.
  total_transport Map(Int64, Int64) CODEC(ZSTD),
  total_endpointing Map(Int64, Int64) CODEC(ZSTD),
  total_asr Map(Int64, Int64) CODEC(ZSTD),
  total_llm Map(Int64, Int64) CODEC(ZSTD),
  total_tool Map(Int64, Int64) CODEC(ZSTD),
  total_chunking Map(Int64, Int64) CODEC(ZSTD),
  total_tts Map(Int64, Int64) CODEC(ZSTD),
  total_playout Map(Int64, Int64) CODEC(ZSTD),
  total_other Map(Int64, Int64) CODEC(ZSTD)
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
;
INSERT INTO rollup_changes SELECT DISTINCT at_ms - positiveModulo(at_ms, 60000), 1 FROM turns
SETTINGS max_partitions_per_insert_block = 0
;
-- The traces that a builder has met. Finding that one is new here costs a tenth of what it does among the spans.
-- Not partitioned, so that a look-up reads few parts; it grows by 16 bytes a call.
CREATE TABLE IF NOT EXISTS known_traces (
  trace_hex String EPHEMERAL,
  trace FixedString(16) DEFAULT unhex(trace_hex) CODEC(NONE)
)
ENGINE = ReplacingMergeTree
ORDER BY trace
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480,
  index_granularity = 256, min_compress_block_size = 4096
;
INSERT INTO known_traces (trace) SELECT trace FROM spans GROUP BY trace SETTINGS optimize_aggregation_in_order = 1
