-- The few things that Turnscope keeps for itself, such as budgets edited in the dashboard. The last row written wins.
CREATE TABLE IF NOT EXISTS preferences (
  topic LowCardinality(String),
  name String,
  -- JSON. Null takes the preference away.
  value Nullable(String)
)
ENGINE = ReplacingMergeTree
ORDER BY (topic, name)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
