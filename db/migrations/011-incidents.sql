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
;
ALTER TABLE turns MODIFY SETTING
  deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild'
;
-- Tells which minutes have changed without reading their turns. The expressions must stay those of db/turn-minutes.ts.
ALTER TABLE turns ADD PROJECTION IF NOT EXISTS minutes (
  SELECT intDiv(at_ms, 60000), sum(cityHash64(key, version, digest)) GROUP BY intDiv(at_ms, 60000)
)
