-- Null in turns that were stored before this, until `turnscope rebuild`.
ALTER TABLE turns
  ADD COLUMN IF NOT EXISTS commit_ms Nullable(Int64) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS next_speech_ms Nullable(Int64) CODEC(ZSTD)
