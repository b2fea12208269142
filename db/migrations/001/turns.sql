-- Derived from spans. A revised turn is a row with a higher version; one whose time moved leaves a tombstone.
CREATE TABLE IF NOT EXISTS turns (
  at_ms Int64 CODEC(Delta, ZSTD),
  trace_hex String EPHEMERAL,
  key_hex String EPHEMERAL,
  trace FixedString(16) DEFAULT unhex(trace_hex) CODEC(ZSTD),
  key FixedString(8) DEFAULT unhex(key_hex) CODEC(ZSTD),
  -- Counts a trace's revisions, so that no clock decides which row wins.
  version UInt32 CODEC(ZSTD),
  deleted Bool,
  -- Of the whole turn, to write it again only if it changed.
  digest UInt64,
  conversation_id String CODEC(ZSTD),
  turn_index Int64 CODEC(T64, ZSTD),
  source LowCardinality(String),
  initiator LowCardinality(String),
  gap_ms Nullable(Int64) CODEC(T64, ZSTD),
  latency_ms Nullable(Int64) CODEC(T64, ZSTD),
  latency_basis LowCardinality(Nullable(String)),
  transport_ms Nullable(Int64) CODEC(T64, ZSTD),
  endpointing_ms Nullable(Int64) CODEC(T64, ZSTD),
  asr_ms Nullable(Int64) CODEC(T64, ZSTD),
  llm_ms Nullable(Int64) CODEC(T64, ZSTD),
  tool_ms Nullable(Int64) CODEC(T64, ZSTD),
  chunking_ms Nullable(Int64) CODEC(T64, ZSTD),
  tts_ms Nullable(Int64) CODEC(T64, ZSTD),
  playout_ms Nullable(Int64) CODEC(T64, ZSTD),
  other_ms Nullable(Int64) CODEC(T64, ZSTD),
  own_asr_ms Nullable(Int64) CODEC(T64, ZSTD),
  own_llm_ms Nullable(Int64) CODEC(T64, ZSTD),
  own_tts_ms Nullable(Int64) CODEC(T64, ZSTD),
  asr_includes_silence Bool,
  abandoned_requests UInt32,
  abandoned_stage LowCardinality(Nullable(String)),
  failed Bool,
  queue_ms Nullable(Int64) CODEC(T64, ZSTD),
  answer_ms Nullable(Int64) CODEC(T64, ZSTD),
  longest_silence_ms Nullable(Int64) CODEC(T64, ZSTD),
  answered Nullable(Bool),
  waited_ms Nullable(Int64) CODEC(T64, ZSTD),
  committed_early Nullable(Bool),
  outcome LowCardinality(Nullable(String)),
  observes Array(LowCardinality(String)),
  overlap_kinds Array(LowCardinality(String)),
  overlap_detect_ms Array(Nullable(Int64)),
  overlap_stop_ms Array(Nullable(Int64)),
  dimensions Map(LowCardinality(String), LowCardinality(String)) CODEC(ZSTD),
  warnings Array(LowCardinality(String)),
  starts_ms Int64 CODEC(T64, ZSTD),
  ends_ms Int64 CODEC(T64, ZSTD),
  underruns Nullable(UInt32) CODEC(ZSTD),
  -- Only on a call's last turn, so that the end of a call rewrites one row.
  ends_call Bool,
  end_reason LowCardinality(Nullable(String)),
  scores Map(LowCardinality(String), Float64) CODEC(ZSTD),
  -- Empty where the source does not say.
  overlap_strategies Array(LowCardinality(String)),
  commit_ms Nullable(Int64) CODEC(T64, ZSTD),
  next_speech_ms Nullable(Int64) CODEC(T64, ZSTD),
  call_ms Int64 CODEC(T64, ZSTD),
  -- Usage and not money, so that prices can change.
  -- One item for each model and set of reported measures. A name is empty where the source does not say.
  usage_stages Array(LowCardinality(String)),
  usage_providers Array(LowCardinality(String)),
  usage_models Array(LowCardinality(String)),
  usage_requests Array(UInt32) CODEC(ZSTD),
  usage_input_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  usage_cached_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  usage_audio_input_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  usage_output_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  usage_audio_output_tokens Array(Nullable(Int64)) CODEC(ZSTD),
  usage_characters Array(Nullable(Int64)) CODEC(ZSTD),
  usage_audio_ms Array(Nullable(Int64)) CODEC(ZSTD),
  usage_running_ms Array(Nullable(Int64)) CODEC(ZSTD),
  output_generated_ms Nullable(Int64) CODEC(T64, ZSTD),
  output_heard_ms Nullable(Int64) CODEC(T64, ZSTD),
  output_unheard_ms Nullable(Int64) CODEC(T64, ZSTD),
  output_unheard_characters Nullable(Int64) CODEC(T64, ZSTD),
  output_unheard_tokens Nullable(Int64) CODEC(T64, ZSTD),
  -- Reading a map or an array costs ten times as much as reading these. The expressions must stay those of db/turn-filter.ts.
  observed_set LowCardinality(String) MATERIALIZED concat(',', arrayStringConcat(observes, ','), ','),
  service_name LowCardinality(String) MATERIALIZED dimensions['service'],
  dimension_set LowCardinality(String) MATERIALIZED
    concat(',', arrayStringConcat(arrayMap((name, value) -> hex(cityHash64(name, value)),
      CAST(mapKeys(dimensions), 'Array(String)'), CAST(mapValues(dimensions), 'Array(String)')), ','), ',') CODEC(ZSTD),
  INDEX by_trace trace TYPE bloom_filter(0.001) GRANULARITY 1,
  INDEX by_conversation conversation_id TYPE bloom_filter(0.001) GRANULARITY 1,
  -- Tells alerts which minutes have changed. Unlike rollup_changes it needs no clock, so a page never rests on one.
  -- The expressions must stay those of db/turn-minutes.ts.
  PROJECTION minutes (SELECT intDiv(at_ms, 60000), sum(cityHash64(key, version, digest)) GROUP BY intDiv(at_ms, 60000))
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY intDiv(at_ms, 86400000)
-- Nearly every question is about a time range.
ORDER BY (at_ms, trace, key)
SETTINGS
  deduplicate_merge_projection_mode = 'rebuild',
  lightweight_mutation_projection_mode = 'rebuild',
  -- The builder's checkpoint must never reach the disk before the turns that it covers.
  fsync_after_insert = 1,
  fsync_part_directory = 1,
  min_rows_to_fsync_after_merge = 1,
  old_parts_lifetime = 480,
  min_free_disk_bytes_to_perform_insert = 134217728
