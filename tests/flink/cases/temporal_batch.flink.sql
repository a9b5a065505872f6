-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - This is a batch job, since all inputs end and a streaming job would lack a watermark or take rows
--   back. Results appear at the end, and no row is late.
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Of several versions with one key and time, Flink may take any, and Tenon takes the last.
-- - An integer that overflows wraps around, where Tenon has a bad row. NaN equals nothing, and an integer
--   meets a DOUBLE as a DOUBLE.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - Paths are as the script has them. On a cluster, make them absolute, and reachable from each node.
-- - A file sink is a folder of part files, with no header line. Flink adds to it, spells values in its own
--   way, and shows the parts of a streaming job only at checkpoints and at the end.

SET 'execution.runtime-mode' = 'batch';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `orders_raw` (
  `ts` STRING,
  `id` STRING,
  `customer` STRING,
  `note` STRING,
  `currency` STRING,
  `amount` STRING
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
  CAST(REPLACE(REPLACE(NULLIF(`ts`, 'ts'), 'T', ' '), 'Z', '') AS TIMESTAMP(3)) AS `ts`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM 'id');

CREATE TEMPORARY TABLE `rates_raw` (
  `currency` STRING,
  `rate` STRING,
  `ts` STRING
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
  CAST(NULLIF(`rate`, 'rate') AS DOUBLE) AS `rate`,
  CAST(REPLACE(REPLACE(NULLIF(`ts`, 'ts'), 'T', ' '), 'Z', '') AS TIMESTAMP(3)) AS `ts`
FROM `rates_raw`
WHERE NOT (LOWER(TRIM(`rate`)) IS NOT DISTINCT FROM 'rate');

CREATE TEMPORARY VIEW `rates_versions` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  LEAD(`ts`) OVER (PARTITION BY `currency` ORDER BY `ts`) AS `next_time`
FROM `rates`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `rates_versions_2` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  LEAD(`ts`) OVER (PARTITION BY `currency` ORDER BY `ts`) AS `next_time`
FROM `rates`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `rates_versions_3` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  LEAD(`ts`) OVER (PARTITION BY `currency` ORDER BY `ts`) AS `next_time`
FROM `rates`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `rates_versions_4` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  LEAD(`ts`) OVER (PARTITION BY `currency` ORDER BY `ts`) AS `next_time`
FROM `rates`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `rates_versions_5` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  LEAD(`ts`) OVER (PARTITION BY `currency` ORDER BY `ts`) AS `next_time`
FROM `rates`
WHERE `rate` > 0e0
  AND `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `rates_versions_6` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  LEAD(`ts`) OVER (PARTITION BY `currency` ORDER BY `ts`) AS `next_time`
FROM `rates`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `rates_versions_7` AS
SELECT
  `currency`,
  `rate`,
  `ts`,
  LEAD(`ts`) OVER (PARTITION BY `currency` ORDER BY `ts`) AS `next_time`
FROM `rates`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY TABLE `inner_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `rate` DOUBLE,
  `since` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal_batch-inner_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `rate` DOUBLE,
  `since` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal_batch-left_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_anti_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal_batch-left_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_semi_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal_batch-left_semi_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `tolerant` (
  `id` BIGINT,
  `rate` DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal_batch-tolerant-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `tested_pair` (
  `id` BIGINT,
  `rate` DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal_batch-tested_pair-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `strict` (
  `id` BIGINT,
  `rate` DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = 'temporal_batch-strict-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `inner_rows`
SELECT `o`.`id`, `o`.`ts`, `r`.`rate`, `r`.`ts` AS `since`
FROM `orders` AS `o`
JOIN `rates_versions` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `o`.`ts` >= `r`.`ts`
  AND (`r`.`next_time` IS NULL OR `o`.`ts` < `r`.`next_time`);

INSERT INTO `left_rows`
SELECT `o`.`id`, `o`.`ts`, `r`.`rate`, `r`.`ts` AS `since`
FROM `orders` AS `o`
LEFT JOIN `rates_versions_2` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `o`.`ts` >= `r`.`ts`
  AND (`r`.`next_time` IS NULL OR `o`.`ts` < `r`.`next_time`);

INSERT INTO `left_anti_rows`
SELECT `o`.`id`, `o`.`ts`
FROM `orders` AS `o`
LEFT JOIN `rates_versions_3` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `o`.`ts` >= `r`.`ts`
  AND (`r`.`next_time` IS NULL OR `o`.`ts` < `r`.`next_time`)
WHERE `r`.`currency` IS NULL;

INSERT INTO `left_semi_rows`
SELECT `o`.`id`, `o`.`ts`
FROM `orders` AS `o`
JOIN `rates_versions_4` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `o`.`ts` >= `r`.`ts`
  AND (`r`.`next_time` IS NULL OR `o`.`ts` < `r`.`next_time`);

INSERT INTO `tolerant`
SELECT `o`.`id`, `r`.`rate`
FROM `orders` AS `o`
LEFT JOIN `rates_versions_5` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `o`.`ts` >= `r`.`ts`
  AND (`r`.`next_time` IS NULL OR `o`.`ts` < `r`.`next_time`)
  AND `r`.`ts` >= `o`.`ts` - INTERVAL '4' MINUTE
  AND `o`.`amount` > 5e0
  AND `r`.`rate` > 0e0;

INSERT INTO `tested_pair`
SELECT `o`.`id`, `r`.`rate`
FROM `orders` AS `o`
LEFT JOIN `rates_versions_6` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `o`.`ts` >= `r`.`ts`
  AND (`r`.`next_time` IS NULL OR `o`.`ts` < `r`.`next_time`)
  AND `o`.`amount` > `r`.`rate` * 5e0;

INSERT INTO `strict`
SELECT `o`.`id`, `r`.`rate`
FROM `orders` AS `o`
JOIN `rates_versions_7` AS `r`
  ON `o`.`currency` = `r`.`currency`
  AND `o`.`ts` + INTERVAL '5' SECOND > `r`.`ts`
  AND (`r`.`next_time` IS NULL OR `o`.`ts` + INTERVAL '5' SECOND <= `r`.`next_time`);

END;
