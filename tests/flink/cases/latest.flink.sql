-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Retractions: Flink gives some rows early, and takes them back or updates them later. The rows that
--   remain are the result.
-- - State: a join or group with no time bound, or a SEMI interval join, keeps its rows for ever.
--   table.exec.state.ttl would bound that, and lose matches.
-- - Joins with a table: Tenon loads the stored right rows first, and answers each left row once. Flink
--   keeps the left rows, and revises their results whenever the right side changes.
-- - The last row of a key is the last to reach Flink, which is sure only within one file or partition that
--   one task reads.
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
  `amount` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/orders.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `orders` AS
SELECT CAST(`id` AS BIGINT) AS `id`, `currency`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id'));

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
SELECT `currency`, CAST(`rate` AS DOUBLE) AS `rate`
FROM `rates_raw`
WHERE NOT (LOWER(TRIM(`rate`)) IS NOT DISTINCT FROM LOWER('rate'));

CREATE TEMPORARY VIEW `rates_ranked` AS
SELECT
  `currency`,
  `rate`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY PROCTIME() DESC) AS `place`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_current` AS
SELECT `currency`, `rate`
FROM `rates_ranked`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `rates_ranked_2` AS
SELECT
  `currency`,
  `rate`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY PROCTIME() DESC) AS `place`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_current_2` AS
SELECT `currency`, `rate`
FROM `rates_ranked_2`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `rates_ranked_3` AS
SELECT
  `currency`,
  `rate`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY PROCTIME() DESC) AS `place`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_current_3` AS
SELECT `currency`, `rate`
FROM `rates_ranked_3`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `rates_ranked_4` AS
SELECT
  `currency`,
  `rate`,
  ROW_NUMBER() OVER (PARTITION BY `currency` ORDER BY PROCTIME() DESC) AS `place`
FROM `rates`;

CREATE TEMPORARY VIEW `rates_current_4` AS
SELECT `currency`, `rate`
FROM `rates_ranked_4`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `combined` AS
SELECT CAST('INNER' AS STRING) AS `kind`, `o`.`id`, `r`.`rate`
FROM `orders` AS `o`
JOIN `rates_current` AS `r`
  ON `o`.`currency` = `r`.`currency`
UNION ALL
SELECT CAST('LEFT' AS STRING) AS `kind`, `o`.`id`, `r`.`rate`
FROM `orders` AS `o`
LEFT JOIN `rates_current_2` AS `r`
  ON `o`.`currency` = `r`.`currency`
UNION ALL
SELECT CAST('LEFT ANTI' AS STRING) AS `kind`, `o`.`id`, 0e0 AS `rate`
FROM `orders` AS `o`
LEFT JOIN `rates_current_3` AS `r`
  ON `o`.`currency` = `r`.`currency`
WHERE `r`.`currency` IS NULL
UNION ALL
SELECT CAST('LEFT SEMI' AS STRING) AS `kind`, `o`.`id`, 0e0 AS `rate`
FROM `orders` AS `o`
JOIN `rates_current_4` AS `r`
  ON `o`.`currency` = `r`.`currency`;

SELECT `kind`, `id`, `rate`
FROM `combined`;
