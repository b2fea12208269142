-- A stored turn of a day that retention has dropped now counts beside that day's rollups.
INSERT INTO preferences (topic, name, value)
SELECT topic, 'droppedBeforeMs', value FROM preferences FINAL WHERE topic = 'rollups' AND name = 'finalBeforeMs'
;
-- So the turns that were dropped must not be derived again from spans that outlived them.
INSERT INTO expired_traces (at_ms, trace)
WITH (SELECT max(toInt64OrZero(ifNull(value, ''))) FROM preferences FINAL
  WHERE topic = 'rollups' AND name = 'finalBeforeMs') AS final_before_ms
SELECT DISTINCT toUnixTimestamp64Milli(now64(3)), trace FROM spans
WHERE final_before_ms > 0 AND start_us < 1000 * final_before_ms
  AND trace NOT IN (SELECT trace FROM turns WHERE at_ms < final_before_ms)
