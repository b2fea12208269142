-- What was refused or could not be read, tallied, so that no loss is silent.
CREATE TABLE IF NOT EXISTS problems (
  at_ms Int64,
  reason LowCardinality(String),
  times UInt64,
  spans UInt64,
  example String
)
ENGINE = MergeTree
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY at_ms
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
