-- One trace in 32, with the columns of turns. A view over millions of turns reads this instead: a condition on a hash
-- would save it nothing, since every granule of turns holds some rows of any sample.
-- A later change to the columns of turns must be made here too.
CREATE TABLE IF NOT EXISTS turn_samples AS turns
ENGINE = ReplacingMergeTree(version)
PARTITION BY intDiv(at_ms, 86400000)
ORDER BY (at_ms, trace, key)
SETTINGS
  deduplicate_merge_projection_mode = 'rebuild',
  lightweight_mutation_projection_mode = 'rebuild',
  fsync_after_insert = 1,
  fsync_part_directory = 1,
  min_rows_to_fsync_after_merge = 1,
  old_parts_lifetime = 480,
  min_free_disk_bytes_to_perform_insert = 134217728
;
-- The condition must stay that of db/turns/sample.ts.
INSERT INTO turn_samples SELECT * FROM turns WHERE CRC32(lower(hex(trace))) % 32 = 0
SETTINGS max_partitions_per_insert_block = 0
