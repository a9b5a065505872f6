-- Flink SQL for Flink 2.x, exported by Tenon.
-- It needs flink-connector-jdbc-postgres with PostgreSQL's driver.
--
-- What differs from Tenon:
-- - This is a batch job, since all inputs end and a streaming job would lack a watermark or take rows
--   back. Results appear at the end, and no row is late.
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - The last digits of floating-point aggregates may differ.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - Paths are as the script has them. On a cluster, make them absolute, and reachable from each node.
-- - Flink creates no table, converts no column to another type, and folds column names to lower case.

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
  `customer`,
  CAST(`amount` AS DOUBLE) AS `amount`,
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)) AS `ts`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id'));

CREATE TEMPORARY TABLE `customers` (
  `name` STRING,
  `city` STRING,
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${DATABASE}/postgres',
  'username' = 'tenon',
  'password' = '${PASSWORD}',
  'table-name' = '"customers"'
);

CREATE TEMPORARY TABLE `totals` (
  `name` STRING,
  `total` DOUBLE,
  `latest` TIMESTAMP(3),
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${DATABASE}/postgres',
  'username' = 'tenon',
  'password' = '${PASSWORD}',
  'table-name' = 'totals_${ENGINE}'
);

INSERT INTO `totals`
SELECT `c`.`name`, SUM(`o`.`amount`) AS `total`, MAX(`o`.`ts`) AS `latest`
FROM `orders` AS `o`
JOIN `customers` AS `c`
  ON `o`.`customer` = `c`.`name`
GROUP BY `c`.`name`;
