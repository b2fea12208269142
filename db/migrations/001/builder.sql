-- How far each builder has followed the spans. The last row written wins.
CREATE TABLE IF NOT EXISTS checkpoints (
  builder String,
  received_ms Int64
)
ENGINE = ReplacingMergeTree
ORDER BY builder
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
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
-- Traces that have lost spans to retention. What is left of one would give worse turns, so it is never built again.
CREATE TABLE IF NOT EXISTS expired_traces (
  -- When it was noted. None of its turns is newer, so the note can expire as a turn of that time does.
  at_ms Int64 CODEC(ZSTD),
  trace_hex String EPHEMERAL,
  trace FixedString(16) DEFAULT unhex(trace_hex)
)
ENGINE = ReplacingMergeTree
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY trace
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
