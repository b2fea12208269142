-- Spares a search by lookup key from reading every span. The expression must stay that of db/turn-search.ts.
ALTER TABLE spans
  ADD INDEX IF NOT EXISTS by_lookup
    -- Looking for the name first spares every insert and merge from parsing each span.
    JSONExtract(if(position(attributes, 'turnscope.lookup') > 0, attributes, ''), 'turnscope.lookup', 'Array(String)')
  TYPE bloom_filter(0.001) GRANULARITY 1
