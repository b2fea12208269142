-- What a hosted platform reports only for a whole call. Its last turn holds it.
ALTER TABLE turns
  ADD COLUMN IF NOT EXISTS billed_usd Nullable(Float64),
  ADD COLUMN IF NOT EXISTS requests_ms Map(String, Array(UInt32)) CODEC(ZSTD)
;
ALTER TABLE turn_samples
  ADD COLUMN IF NOT EXISTS billed_usd Nullable(Float64),
  ADD COLUMN IF NOT EXISTS requests_ms Map(String, Array(UInt32)) CODEC(ZSTD)
