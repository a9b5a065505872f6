-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Late rows: Flink drops them, or still matches them in an interval join, and counts none in a ledger.
--   It moves its watermarks by the clock, so which rows are late can vary from run to run.
-- - A row whose event time is NULL fails the job.
-- - ASOF and aggregate joins answer a row only once all watermarks have passed it, as with wait =
--   'watermark'. A quiet input holds their results back, and their order is not kept.
-- - An integer that overflows wraps around, where Tenon has a bad row. NaN equals nothing, and an integer
--   meets a DOUBLE as a DOUBLE.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - A JSON key must have the case of its column, or the value is NULL.
-- - Paths are as the script has them. On a cluster, make them absolute, and reachable from each node.
-- - A file sink is a folder of part files, with no header line. Flink adds to it, spells values in its own
--   way, and shows the parts of a streaming job only at checkpoints and at the end.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `orders_raw` (
  `ts` STRING,
  `id` STRING,
  `customer` STRING,
  `note` STRING,
  `currency` STRING,
  `amount` STRING,
  `ts_rowtime` AS CASE WHEN LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id')
    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)) END,
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/orders.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `orders` AS
SELECT CAST(`id` AS BIGINT) AS `id`, `customer`, `currency`, `ts_rowtime` AS `ts`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id'));

CREATE TEMPORARY TABLE `payments_raw` (
  `order_id` BIGINT,
  `payer` STRING,
  `paid` INT,
  `ts` STRING,
  `ts_rowtime` AS CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)),
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/payments.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY VIEW `payments` AS
SELECT `order_id`, `payer`, `paid`, `ts_rowtime` AS `ts`
FROM `payments_raw`;

CREATE TEMPORARY VIEW `paid` AS
SELECT `o`.`id`, `o`.`currency`, `o`.`ts`, `p`.`paid`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE;

CREATE TEMPORARY TABLE `rates_raw` (
  `currency` STRING,
  `rate` STRING,
  `ts` STRING,
  `ts_rowtime` AS CASE WHEN LOWER(TRIM(`rate`)) IS NOT DISTINCT FROM LOWER('rate')
    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)) END,
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/rates.csv',
  'format' = 'csv',
  'csv.field-delimiter' = ';',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `rates` AS
SELECT `currency`, CAST(`rate` AS DOUBLE) AS `rate`, `ts_rowtime` AS `ts`
FROM `rates_raw`
WHERE NOT (LOWER(TRIM(`rate`)) IS NOT DISTINCT FROM LOWER('rate'));

CREATE TEMPORARY VIEW `rates_in_time_order` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  COUNT(*) OVER (PARTITION BY `currency` ORDER BY `ts` ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS `seen`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_ranked` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY `ts` DESC) AS `place`
FROM `rates_in_time_order`
WHERE `seen` > 0;

CREATE TEMPORARY VIEW `rates_current` AS
SELECT `currency`, `rate`, `ts`
FROM `rates_ranked`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `in_dollars` AS
SELECT `p`.`id`, `p`.`ts`, CAST(`p`.`paid` AS DOUBLE) * `r`.`rate` AS `dollars`
FROM `paid` AS `p`
JOIN `rates_current` FOR SYSTEM_TIME AS OF `p`.`ts` AS `r`
  ON `p`.`currency` = `r`.`currency`;

CREATE TEMPORARY VIEW `events` AS
SELECT `ts`, `customer`
FROM `orders`
UNION ALL
SELECT `ts`, `payer` AS `customer`
FROM `payments`;

CREATE TEMPORARY TABLE `revenue_csv` (
  `window_start` TIMESTAMP(3),
  `n` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'chain-revenue_csv-${ENGINE}.csv',
  'format' = 'csv'
);

CREATE TEMPORARY TABLE `busy` (
  `window_end` TIMESTAMP(3),
  `customer` STRING,
  `n` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'chain-busy-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `revenue_csv`
SELECT `window_start`, COUNT(`dollars`) AS `n`
FROM TABLE(TUMBLE(TABLE `in_dollars`, DESCRIPTOR(`ts`), INTERVAL '2' MINUTE))
GROUP BY `window_start`, `window_end`;

INSERT INTO `busy`
SELECT `window_end`, `customer`, COUNT(*) AS `n`
FROM TABLE(TUMBLE(TABLE `events`, DESCRIPTOR(`ts`), INTERVAL '5' MINUTE))
GROUP BY `window_start`, `window_end`, `customer`;

END;

SELECT `id`, CAST(`ts` AS TIMESTAMP(3)) AS `ts`, `dollars`
FROM `in_dollars`
WHERE `dollars` > 2e0;
