-- What only the audio can tell. An array cannot be null, so reports_pauses tells no pause from none reported.
ALTER TABLE turns
  ADD COLUMN IF NOT EXISTS pauses_ms Array(UInt32) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS reports_pauses Bool DEFAULT false,
  ADD COLUMN IF NOT EXISTS dropouts Nullable(UInt32),
  ADD COLUMN IF NOT EXISTS clicks Nullable(UInt32)
;
ALTER TABLE turn_samples
  ADD COLUMN IF NOT EXISTS pauses_ms Array(UInt32) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS reports_pauses Bool DEFAULT false,
  ADD COLUMN IF NOT EXISTS dropouts Nullable(UInt32),
  ADD COLUMN IF NOT EXISTS clicks Nullable(UInt32)
