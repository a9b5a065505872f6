-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - An integer that overflows wraps around, where Tenon has a bad row. NaN equals nothing, and an integer
--   meets a DOUBLE as a DOUBLE.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY VIEW `odd ``one``; -- x` AS
SELECT
  CAST(`select` AS STRING) AS `select`,
  CAST(`a``b c` AS INT) AS `a``b c`,
  CAST(`window_start` AS INT) AS `window_start`
FROM (VALUES
  ('it''s; -- */ \ é', 1, 2),
  (U&'two\000Alines', CAST(NULL AS INT), 3)
) AS `inserted` (`select`, `a``b c`, `window_start`);

CREATE TEMPORARY VIEW `/* view` AS
SELECT `select`, `a``b c`, `window_start`
FROM `odd ``one``; -- x`
WHERE `select` <> ''');';

SELECT `select`, `a``b c`, `window_start`, CAST(`a``b c` AS BIGINT) + 1 AS `"a``b c" + 1`
FROM `/* view`;
