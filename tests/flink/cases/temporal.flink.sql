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
  `ts_rowtime` AS CASE WHEN LOWER(TRIM(`id`)) IS NOT DISTINCT FROM 'id'
    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE CAST(REPLACE(REPLACE(NULLIF(`ts`, 'ts'), 'T', ' '), 'Z', '') AS TIMESTAMP(3)) END,
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/orders.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `orders` AS
SELECT
  CAST(NULLIF(`id`, 'id') AS BIGINT) AS `id`,
  `currency`,
  CAST(NULLIF(`amount`, 'amount') AS DOUBLE) AS `amount`,
  `ts_rowtime` AS `ts`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM 'id');

CREATE TEMPORARY TABLE `rates_raw` (
  `currency` STRING,
  `rate` STRING,
  `ts` STRING,
  `ts_rowtime` AS CASE WHEN LOWER(TRIM(`rate`)) IS NOT DISTINCT FROM 'rate'
    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE CAST(REPLACE(REPLACE(NULLIF(`ts`, 'ts'), 'T', ' '), 'Z', '') AS TIMESTAMP(3)) END,
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/rates.csv',
  'format' = 'csv',
  'csv.field-delimiter' = ';',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `rates` AS
SELECT `currency`, CAST(NULLIF(`rate`, 'rate') AS DOUBLE) AS `rate`, `ts_rowtime` AS `ts`
FROM `rates_raw`
WHERE NOT (LOWER(TRIM(`rate`)) IS NOT DISTINCT FROM 'rate');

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

CREATE TEMPORARY VIEW `rates_in_time_order_2` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  COUNT(*) OVER (PARTITION BY `currency` ORDER BY `ts` ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS `seen`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_ranked_2` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY `ts` DESC) AS `place`
FROM `rates_in_time_order_2`
WHERE `seen` > 0;

CREATE TEMPORARY VIEW `rates_current_2` AS
SELECT `currency`, `rate`, `ts`
FROM `rates_ranked_2`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `rates_in_time_order_3` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  COUNT(*) OVER (PARTITION BY `currency` ORDER BY `ts` ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS `seen`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_ranked_3` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY `ts` DESC) AS `place`
FROM `rates_in_time_order_3`
WHERE `seen` > 0;

CREATE TEMPORARY VIEW `rates_current_3` AS
SELECT `currency`, `rate`, `ts`
FROM `rates_ranked_3`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `rates_in_time_order_4` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  COUNT(*) OVER (PARTITION BY `currency` ORDER BY `ts` ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS `seen`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_ranked_4` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY `ts` DESC) AS `place`
FROM `rates_in_time_order_4`
WHERE `seen` > 0;

CREATE TEMPORARY VIEW `rates_current_4` AS
SELECT `currency`, `rate`, `ts`
FROM `rates_ranked_4`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `rates_in_time_order_5` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  COUNT(*) OVER (PARTITION BY `currency` ORDER BY `ts` ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS `seen`
FROM `rates`
WHERE `rate` > 0e0;

CREATE TEMPORARY VIEW `rates_ranked_5` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY `ts` DESC) AS `place`
FROM `rates_in_time_order_5`
WHERE `seen` > 0;

CREATE TEMPORARY VIEW `rates_current_5` AS
SELECT `currency`, `rate`, `ts`
FROM `rates_ranked_5`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `rates_in_time_order_6` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  COUNT(*) OVER (PARTITION BY `currency` ORDER BY `ts` ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS `seen`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_ranked_6` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY `ts` DESC) AS `place`
FROM `rates_in_time_order_6`
WHERE `seen` > 0;

CREATE TEMPORARY VIEW `rates_current_6` AS
SELECT `currency`, `rate`, `ts`
FROM `rates_ranked_6`
WHERE `place` = 1;

CREATE TEMPORARY TABLE `inner_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `rate` DOUBLE,
  `since` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal-inner_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `rate` DOUBLE,
  `since` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal-left_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_anti_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal-left_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_semi_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal-left_semi_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `tolerant` (
  `id` BIGINT,
  `rate` DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal-tolerant-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `tested_pair` (
  `id` BIGINT,
  `rate` DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal-tested_pair-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `inner_rows`
SELECT `o`.`id`, CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`, `r`.`rate`, `r`.`ts` AS `since`
FROM `orders` AS `o`
JOIN `rates_current` FOR SYSTEM_TIME AS OF `o`.`ts` AS `r`
  ON `o`.`currency` = `r`.`currency`;

INSERT INTO `left_rows`
SELECT `o`.`id`, CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`, `r`.`rate`, `r`.`ts` AS `since`
FROM `orders` AS `o`
LEFT JOIN `rates_current_2` FOR SYSTEM_TIME AS OF `o`.`ts` AS `r`
  ON `o`.`currency` = `r`.`currency`;

INSERT INTO `left_anti_rows`
SELECT `o`.`id`, CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`
FROM `orders` AS `o`
LEFT JOIN `rates_current_3` FOR SYSTEM_TIME AS OF `o`.`ts` AS `r`
  ON `o`.`currency` = `r`.`currency`
WHERE `r`.`currency` IS NULL;

INSERT INTO `left_semi_rows`
SELECT `o`.`id`, CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`
FROM `orders` AS `o`
JOIN `rates_current_4` FOR SYSTEM_TIME AS OF `o`.`ts` AS `r`
  ON `o`.`currency` = `r`.`currency`;

INSERT INTO `tolerant`
SELECT `o`.`id`, `r`.`rate`
FROM `orders` AS `o`
LEFT JOIN `rates_current_5` FOR SYSTEM_TIME AS OF `o`.`ts` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `r`.`ts` >= CAST(`o`.`ts` AS TIMESTAMP(3)) - INTERVAL '4' MINUTE
  AND `o`.`amount` > 5e0
  AND `r`.`rate` > 0e0;

INSERT INTO `tested_pair`
SELECT `o`.`id`, `r`.`rate`
FROM `orders` AS `o`
LEFT JOIN `rates_current_6` FOR SYSTEM_TIME AS OF `o`.`ts` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `o`.`amount` > `r`.`rate` * 5e0;

END;
