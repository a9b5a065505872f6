-- Flink SQL for Flink 2.x, exported by Tenon.
-- It needs flink-connector-jdbc-postgres with PostgreSQL's driver.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Lookups go one key at a time, with no time-out, and fail the job once their retries are used up.
-- - An integer that overflows wraps around, where Tenon has a bad row. NaN equals nothing, and an integer
--   meets a DOUBLE as a DOUBLE.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - Paths are as the script has them. On a cluster, make them absolute, and reachable from each node.
-- - A file sink is a folder of part files, with no header line. Flink adds to it, spells values in its own
--   way, and shows the parts of a streaming job only at checkpoints and at the end.
-- - Flink creates no table, converts no column to another type, and folds column names to lower case.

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
SELECT CAST(`id` AS BIGINT) AS `id`, `customer`, CAST(`amount` AS DOUBLE) AS `amount`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id'));

CREATE TEMPORARY TABLE `customers` (
  `name` STRING,
  `city` STRING,
  `credit` BIGINT,
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${DATABASE}/postgres',
  'username' = 'tenon',
  'password' = '${PASSWORD}',
  'table-name' = '"customers"',
  'lookup.max-retries' = '3'
);

CREATE TEMPORARY VIEW `orders_2` AS
SELECT `id`, `customer`, `amount`, PROCTIME() AS `lookup_time`
FROM `orders`;

CREATE TEMPORARY TABLE `customers_2` (
  `name` STRING,
  `city` STRING,
  `credit` BIGINT,
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${DATABASE}/postgres',
  'username' = 'tenon',
  'password' = '${PASSWORD}',
  'table-name' = '"customers"',
  'lookup.max-retries' = '3'
);

CREATE TEMPORARY VIEW `orders_3` AS
SELECT `id`, `customer`, `amount`, PROCTIME() AS `lookup_time`
FROM `orders`;

CREATE TEMPORARY TABLE `customers_3` (
  `name` STRING,
  `city` STRING,
  `credit` BIGINT,
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${DATABASE}/postgres',
  'username' = 'tenon',
  'password' = '${PASSWORD}',
  'table-name' = '"customers"',
  'lookup.max-retries' = '3'
);

CREATE TEMPORARY VIEW `orders_4` AS
SELECT `id`, `customer`, `amount`, PROCTIME() AS `lookup_time`
FROM `orders`;

CREATE TEMPORARY TABLE `customers_4` (
  `name` STRING,
  `city` STRING,
  `credit` BIGINT,
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${DATABASE}/postgres',
  'username' = 'tenon',
  'password' = '${PASSWORD}',
  'table-name' = '"customers"',
  'lookup.max-retries' = '3'
);

CREATE TEMPORARY VIEW `orders_5` AS
SELECT `id`, `customer`, `amount`, PROCTIME() AS `lookup_time`
FROM `orders`;

CREATE TEMPORARY TABLE `lines` (
  `order_id` BIGINT,
  `sku` STRING
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${DATABASE}/postgres',
  'username' = 'tenon',
  'password' = '${PASSWORD}',
  'table-name' = '"Order Lines"',
  'lookup.max-retries' = '3',
  'lookup.cache' = 'PARTIAL',
  'lookup.partial-cache.max-rows' = '100000',
  'lookup.partial-cache.expire-after-write' = '60000 ms'
);

CREATE TEMPORARY VIEW `orders_6` AS
SELECT
  `id`,
  `customer`,
  `amount`,
  CAST(CASE WHEN CAST(`id` AS INT) = CAST(CAST(`id` AS INT) AS BIGINT) THEN CAST(CAST(`id` AS INT) AS BIGINT) ELSE CAST(NULL AS BIGINT) END AS BIGINT) AS `lookup_key`,
  PROCTIME() AS `lookup_time`
FROM `orders`;

CREATE TEMPORARY TABLE `customers_5` (
  `name` STRING,
  `city` STRING,
  `credit` BIGINT,
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${DATABASE}/postgres',
  'username' = 'tenon',
  'password' = '${PASSWORD}',
  'table-name' = '"customers"',
  'lookup.max-retries' = '3'
);

CREATE TEMPORARY VIEW `orders_7` AS
SELECT `id`, `customer`, `amount`, PROCTIME() AS `lookup_time`
FROM `orders`;

CREATE TEMPORARY TABLE `inner_rows` (
  `id` BIGINT,
  `city` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'lookup-inner_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_rows` (
  `id` BIGINT,
  `city` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'lookup-left_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_anti_rows` (
  `id` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'lookup-left_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_semi_rows` (
  `id` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'lookup-left_semi_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `several` (
  `id` BIGINT,
  `sku` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'lookup-several-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `computed` (
  `id` BIGINT,
  `city` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'lookup-computed-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `inner_rows`
SELECT `o`.`id`, `c`.`city`
FROM `orders_2` AS `o`
JOIN `customers` FOR SYSTEM_TIME AS OF `o`.`lookup_time` AS `c`
  ON `o`.`customer` = `c`.`name`
  AND `o`.`amount` < `c`.`credit`;

INSERT INTO `left_rows`
SELECT `o`.`id`, `c`.`city`
FROM `orders_3` AS `o`
LEFT JOIN `customers_2` FOR SYSTEM_TIME AS OF `o`.`lookup_time` AS `c`
  ON `o`.`customer` = `c`.`name`
  AND `o`.`amount` < `c`.`credit`;

INSERT INTO `left_anti_rows`
SELECT `o`.`id`
FROM `orders_4` AS `o`
LEFT JOIN `customers_3` FOR SYSTEM_TIME AS OF `o`.`lookup_time` AS `c`
  ON `o`.`customer` = `c`.`name`
  AND `o`.`amount` < `c`.`credit`
WHERE `c`.`name` IS NULL;

INSERT INTO `left_semi_rows`
SELECT `o`.`id`
FROM `orders_5` AS `o`
JOIN `customers_4` FOR SYSTEM_TIME AS OF `o`.`lookup_time` AS `c`
  ON `o`.`customer` = `c`.`name`
  AND `o`.`amount` < `c`.`credit`;

INSERT INTO `several`
SELECT `o`.`id`, `l`.`sku`
FROM `orders_6` AS `o`
JOIN `lines` FOR SYSTEM_TIME AS OF `o`.`lookup_time` AS `l`
  ON `o`.`lookup_key` = `l`.`order_id`;

INSERT INTO `computed`
SELECT
  `o`.`id`,
  CASE WHEN `g`.`name` IS NOT NULL THEN COALESCE(`g`.`city`, '?') END AS `city`
FROM `orders_7` AS `o`
LEFT JOIN `customers_5` FOR SYSTEM_TIME AS OF `o`.`lookup_time` AS `g`
  ON `o`.`customer` = `g`.`name`
  AND `g`.`credit` > 1;

END;
