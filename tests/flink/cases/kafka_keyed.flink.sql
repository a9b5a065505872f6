-- Flink SQL for Flink 2.x, exported by Tenon.
-- It needs flink-sql-connector-kafka.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Retractions: Flink gives some rows early, and takes them back or updates them later. The rows that
--   remain are the result.
-- - State: a join or group with no time bound, or a SEMI interval join, keeps its rows for ever.
--   table.exec.state.ttl would bound that, and lose matches.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - A JSON key must have the case of its column, or the value is NULL.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `orders` (
  `id` BIGINT,
  `customer` STRING,
  `currency` STRING,
  `amount` DOUBLE,
  `ts` STRING
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'value.format' = 'json'
);

CREATE TEMPORARY TABLE `payments` (
  `order_id` BIGINT,
  `payer` STRING,
  `paid` INT,
  `ts` STRING
) WITH (
  'connector' = 'kafka',
  'topic' = 'payments',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'value.format' = 'csv',
  'value.csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `o_p` AS
SELECT 'LEFT ANTI' AS `kind`, `o`.`id`, CAST(NULL AS STRING) AS `paid`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
WHERE `p`.`order_id` IS NULL;

CREATE TEMPORARY VIEW `o_p_2` AS
SELECT 'RIGHT ANTI' AS `kind`, CAST(NULL AS STRING) AS `id`, `p`.`paid`
FROM `orders` AS `o`
RIGHT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
WHERE `o`.`id` IS NULL;

CREATE TEMPORARY VIEW `o_p_3` AS
SELECT 'LEFT SEMI' AS `kind`, `o`.`id`, CAST(NULL AS STRING) AS `paid`
FROM `orders` AS `o`
WHERE EXISTS (
  SELECT 1 FROM `payments` AS `p`
  WHERE `o`.`id` = `p`.`order_id`);

CREATE TEMPORARY VIEW `combined` AS
SELECT CAST('INNER' AS STRING) AS `kind`, `o`.`id`, `p`.`paid`
FROM `orders` AS `o`
JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
UNION ALL
SELECT CAST('LEFT' AS STRING) AS `kind`, `o`.`id`, `p`.`paid`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
UNION ALL
SELECT CAST('RIGHT' AS STRING) AS `kind`, `o`.`id`, `p`.`paid`
FROM `orders` AS `o`
RIGHT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
UNION ALL
SELECT CAST('FULL' AS STRING) AS `kind`, `o`.`id`, `p`.`paid`
FROM `orders` AS `o`
FULL JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
UNION ALL
SELECT CAST(`kind` AS STRING) AS `kind`, `id`, CAST(NULL AS INT) AS `paid`
FROM `o_p`
UNION ALL
SELECT CAST(`kind` AS STRING) AS `kind`, CAST(NULL AS BIGINT) AS `id`, `paid`
FROM `o_p_2`
UNION ALL
SELECT CAST('FULL ANTI' AS STRING) AS `kind`, `o`.`id`, `p`.`paid`
FROM `orders` AS `o`
FULL JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
WHERE (`o`.`id` IS NULL OR `p`.`order_id` IS NULL)
UNION ALL
SELECT CAST(`kind` AS STRING) AS `kind`, `id`, CAST(NULL AS INT) AS `paid`
FROM `o_p_3`;

SELECT `kind`, `id`, `paid`
FROM `combined`;
