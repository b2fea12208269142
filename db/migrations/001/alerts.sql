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
-- One notification for one channel: see lib/notify/delivery.ts. Each attempt writes a higher version. Read with FINAL.
CREATE TABLE IF NOT EXISTS outbox (
  channel LowCardinality(String),
  incident_id String,
  notification_id String,
  version UInt32,
  -- When it was queued.
  at_ms Int64,
  event LowCardinality(String),
  state LowCardinality(String),
  attempts UInt32,
  changed_ms Int64,
  not_before_ms Int64,
  notification String CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(version)
-- Order is kept, and resolves are matched, within one channel's share of an incident.
ORDER BY (channel, incident_id, notification_id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
;
-- Each channel's last success and last failure.
CREATE TABLE IF NOT EXISTS channel_attempts (
  channel LowCardinality(String),
  succeeded Bool,
  at_ms Int64,
  error String
)
ENGINE = ReplacingMergeTree(at_ms)
ORDER BY (channel, succeeded)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480
