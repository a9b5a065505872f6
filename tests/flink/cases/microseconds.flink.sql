-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Late rows: Flink drops them, or still matches them in an interval join, and counts none in a ledger.
--   It moves its watermarks by the clock, so which rows are late can vary from run to run.
-- - A row whose event time is NULL fails the job.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - Paths are as the script has them. On a cluster, make them absolute, and reachable from each node.
-- - A file sink is a folder of part files, with no header line. Flink adds to it, spells values in its own
--   way, and shows the parts of a streaming job only at checkpoints and at the end.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `ticks_raw` (
  `k` STRING,
  `side` STRING,
  `ts` STRING,
  `ts_rowtime` AS CASE WHEN LOWER(TRIM(`k`)) IS NOT DISTINCT FROM LOWER('k')
    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE CAST(CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(6)) AS TIMESTAMP(3)) END,
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' SECOND - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/ticks.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `ticks` AS
SELECT
  CAST(`k` AS BIGINT) AS `k`,
  `side`,
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(6)) AS `ts`,
  `ts_rowtime`
FROM `ticks_raw`
WHERE NOT (LOWER(TRIM(`k`)) IS NOT DISTINCT FROM LOWER('k'));

CREATE TEMPORARY VIEW `a` AS
SELECT `k`, `ts`, `ts_rowtime`
FROM `ticks`
WHERE `side` = 'a';

CREATE TEMPORARY VIEW `b` AS
SELECT `k`, `ts`, `ts_rowtime`
FROM `ticks`
WHERE `side` = 'b';

CREATE TEMPORARY TABLE `pairs` (
  `ts` TIMESTAMP(6),
  `later` TIMESTAMP(6)
) WITH (
  'connector' = 'filesystem',
  'path' = 'microseconds-pairs-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `counts` (
  `window_start` TIMESTAMP(6),
  `n` BIGINT,
  `latest` TIMESTAMP(6)
) WITH (
  'connector' = 'filesystem',
  'path' = 'microseconds-counts-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `pairs`
SELECT `a`.`ts`, `b`.`ts` AS `later`
FROM `a`
LEFT JOIN `b`
  ON `a`.`k` = `b`.`k`
  AND `b`.`ts_rowtime` BETWEEN `a`.`ts_rowtime` AND `a`.`ts_rowtime` + INTERVAL '1' SECOND
  AND `b`.`ts` BETWEEN `a`.`ts` AND `a`.`ts` + INTERVAL '1' SECOND;

INSERT INTO `counts`
SELECT `window_start`, COUNT(*) AS `n`, MAX(`ts`) AS `latest`
FROM TABLE(TUMBLE(TABLE `ticks`, DESCRIPTOR(`ts_rowtime`), INTERVAL '1' SECOND))
GROUP BY `window_start`, `window_end`;

END;
