-- Turns that were stored before this have no length, strategy or call end until `turnscope rebuild`.
ALTER TABLE turns
  ADD COLUMN IF NOT EXISTS starts_ms Int64 CODEC(T64, ZSTD),
  ADD COLUMN IF NOT EXISTS ends_ms Int64 CODEC(T64, ZSTD),
  ADD COLUMN IF NOT EXISTS underruns Nullable(UInt32) CODEC(ZSTD),
  -- Only on a call's last turn, so that the end of a call rewrites one row.
  ADD COLUMN IF NOT EXISTS ends_call Bool,
  ADD COLUMN IF NOT EXISTS end_reason LowCardinality(Nullable(String)),
  ADD COLUMN IF NOT EXISTS scores Map(LowCardinality(String), Float64) CODEC(ZSTD),
  -- Empty where the source does not say.
  ADD COLUMN IF NOT EXISTS overlap_strategies Array(LowCardinality(String))
    DEFAULT arrayMap(kind -> '', overlap_kinds)
