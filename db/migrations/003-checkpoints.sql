-- How far each builder has followed the spans. The last row written wins.
CREATE TABLE IF NOT EXISTS checkpoints (
  builder String,
  received_ms Int64
)
ENGINE = ReplacingMergeTree
ORDER BY builder
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
