-- Written only by the `alerts` process. Each change is a row with a higher version.
CREATE TABLE IF NOT EXISTS incidents (
  -- When it opened.
  at_ms Int64,
  id String,
  version UInt32,
  name String,
  resolved_ms Nullable(Int64),
  -- It is resolved, and the outbox has all that there was to say about it.
  settled Bool,
  -- JSON: see lib/alerts/incident.ts.
  record String CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (at_ms, id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
