-- How far each builder has got in deriving stored turns again, for a version of the derivation. The last row written wins.
CREATE TABLE IF NOT EXISTS rederivations (
  derivation UInt32,
  shard_count UInt32,
  shard_index UInt32,
  -- The UTC day on which the spans were received. Days go newest first, and null means that none is left.
  day_ms Nullable(Int64),
  -- The last trace of that day that is done, in hex.
  after_trace Nullable(String)
)
ENGINE = ReplacingMergeTree
ORDER BY (derivation, shard_count, shard_index)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
