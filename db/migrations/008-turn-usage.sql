-- Usage and not money, so that prices can change. Turns stored before this have none until `turnscope rebuild`.
ALTER TABLE turns
  ADD COLUMN IF NOT EXISTS call_ms Int64 CODEC(T64, ZSTD),
  -- One item for each model and set of reported measures. A name is empty where the source does not say.
  ADD COLUMN IF NOT EXISTS usage_stages Array(LowCardinality(String)),
  ADD COLUMN IF NOT EXISTS usage_providers Array(LowCardinality(String)),
  ADD COLUMN IF NOT EXISTS usage_models Array(LowCardinality(String)),
  ADD COLUMN IF NOT EXISTS usage_requests Array(UInt32) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS usage_input_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS usage_cached_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS usage_audio_input_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS usage_output_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS usage_audio_output_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS usage_characters Array(Nullable(Int64)) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS usage_audio_ms Array(Nullable(Int64)) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS usage_running_ms Array(Nullable(Int64)) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS output_generated_ms Nullable(Int64) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS output_heard_ms Nullable(Int64) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS output_unheard_ms Nullable(Int64) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS output_unheard_characters Nullable(Int64) CODEC(ZSTD),
  ADD COLUMN IF NOT EXISTS output_unheard_tokens Nullable(Int64) CODEC(ZSTD)
