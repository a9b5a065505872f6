-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Late rows: Flink drops them, or still matches them in an interval join, and counts none in a ledger.
--   It moves its watermarks by the clock, so which rows are late can vary from run to run.
-- - A row whose event time is NULL fails the job.
-- - ASOF and aggregate joins answer a row only once all watermarks have passed it, as with wait =
--   'watermark'. A quiet input holds their results back, and their order is not kept.
-- - ASOF and aggregate joins compare times to the millisecond, though these columns can hold more.
-- - An integer that overflows wraps around, where Tenon has a bad row. NaN equals nothing, and an integer
--   meets a DOUBLE as a DOUBLE.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - Paths are as the script has them. On a cluster, make them absolute, and reachable from each node.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `orders_raw` (
  `ts` STRING,
  `id` STRING,
  `customer` STRING,
  `note` STRING,
  `currency` STRING,
  `amount` STRING,
  `ts_rowtime` AS CASE WHEN LOWER(TRIM(`ts`)) IS NOT DISTINCT FROM LOWER('ts')
    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE CAST(CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(6)) AS TIMESTAMP(3)) END,
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/orders.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `orders` AS
SELECT
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(6)) AS `ts`,
  `ts_rowtime`,
  CAST(`id` AS BIGINT) AS `id`,
  `customer`,
  `note`,
  `currency`,
  CAST(`amount` AS DOUBLE) AS `amount`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`ts`)) IS NOT DISTINCT FROM LOWER('ts'));

CREATE TEMPORARY TABLE `rates_raw` (
  `currency` STRING,
  `rate` STRING,
  `ts` STRING,
  `ts_rowtime` AS CASE WHEN LOWER(TRIM(`rate`)) IS NOT DISTINCT FROM LOWER('rate')
    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE CAST(CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(6)) AS TIMESTAMP(3)) END,
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/rates.csv',
  'format' = 'csv',
  'csv.field-delimiter' = ';',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `rates` AS
SELECT
  `currency`,
  CAST(`rate` AS DOUBLE) AS `rate`,
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(6)) AS `ts`,
  `ts_rowtime`
FROM `rates_raw`
WHERE NOT (LOWER(TRIM(`rate`)) IS NOT DISTINCT FROM LOWER('rate'));

CREATE TEMPORARY VIEW `rates_in_time_order` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  `ts_rowtime`,
  COUNT(*) OVER (PARTITION BY `currency` ORDER BY `ts_rowtime` ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS `seen`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_ranked` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  `ts_rowtime`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY `ts_rowtime` DESC) AS `place`
FROM `rates_in_time_order`
WHERE `seen` > 0;

CREATE TEMPORARY VIEW `rates_current` AS
SELECT `currency`, `rate`, `ts`, `ts_rowtime`
FROM `rates_ranked`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `priced` AS
SELECT
  `orders`.`ts`,
  `orders`.`id`,
  `orders`.`customer`,
  `orders`.`note`,
  `orders`.`currency`,
  `orders`.`amount`,
  `rates`.`rate`,
  `rates`.`ts` AS `since`
FROM `orders`
JOIN `rates_current` FOR SYSTEM_TIME AS OF `orders`.`ts_rowtime` AS `rates`
  ON `orders`.`currency` = `rates`.`currency`;

CREATE TEMPORARY VIEW `large` AS
SELECT `ts`, `id`, `customer`, `note`, `currency`, `amount`, `rate`, `since`
FROM `priced`
WHERE `amount` * `rate` > 5e0;

SELECT `ts`, `id`, `customer`, `note`, `currency`, `amount`, `rate`, `since`
FROM `large`;
