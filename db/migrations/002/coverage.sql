-- The defaults serve the rows that were written before these columns, until their turns are derived again.
-- Those whose spans have expired keep them.
ALTER TABLE turns
  ADD COLUMN IF NOT EXISTS no_audio Bool DEFAULT
    initiator = 'user' AND latency_ms IS NULL AND gap_ms IS NULL AND ifNull(NOT answered, false)
    AND (failed OR ifNull(waited_ms > 1000, true) OR ifNull(outcome, '') = 'unanswered'),
  ADD COLUMN IF NOT EXISTS wait_ms Nullable(Int64) DEFAULT
    if(no_audio, waited_ms, if(initiator = 'user', latency_ms, NULL)) CODEC(T64, ZSTD),
  ADD COLUMN IF NOT EXISTS unmeasured LowCardinality(Nullable(String)) DEFAULT
    if(initiator = 'user' AND latency_ms IS NULL AND gap_ms IS NULL AND ifNull(answered, true),
      'An earlier version of Turnscope could not measure this turn. It is read again unless its spans have expired.', NULL)
;
ALTER TABLE rollups
  ADD COLUMN IF NOT EXISTS turns_by_unmeasured Map(String, UInt64) CODEC(ZSTD),
  -- A rollup with an older set of measures is out of date.
  ADD COLUMN IF NOT EXISTS measures_version UInt16 DEFAULT 1
;
-- Rollups whose turns have expired cannot be made again. Of the turns with no audio, they know the unanswered ones.
INSERT INTO rollups
SELECT * REPLACE (mapUpdate(counts, map('noAudio', counts['outcome_unanswered'])) AS counts)
FROM (
  SELECT * FROM rollups FINAL
  WHERE counts['outcome_unanswered'] > 0 AND NOT mapContains(counts, 'noAudio') AND at_ms < (
    SELECT max(toInt64OrZero(ifNull(value, ''))) FROM preferences FINAL WHERE topic = 'rollups' AND name = 'finalBeforeMs')
)
SETTINGS max_partitions_per_insert_block = 0
