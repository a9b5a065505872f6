-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - This is a batch job, since all inputs end and a streaming job would lack a watermark or take rows
--   back. Results appear at the end, and no row is late.
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - If several rows of a table have one primary key, Flink keeps any one of them, and Tenon the last.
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
SELECT CAST(NULLIF(`id`, 'id') AS BIGINT) AS `id`, `customer`, `currency`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM 'id');

CREATE TEMPORARY VIEW `cities` AS
SELECT CAST(`name` AS STRING) AS `name`, CAST(`city` AS STRING) AS `city`
FROM (VALUES
  ('ann', 'Oslo'),
  ('bob', CAST(NULL AS STRING)),
  ('eve', 'Rome')
) AS `inserted` (`name`, `city`);

CREATE TEMPORARY VIEW `cities_ranked` AS
SELECT
  `name`,
  `city`,
  ROW_NUMBER() OVER (PARTITION BY `name` ORDER BY PROCTIME() DESC) AS `place`
FROM `cities`;

CREATE TEMPORARY VIEW `cities_current` AS
SELECT `name`, `city`
FROM `cities_ranked`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `cities_ranked_2` AS
SELECT
  `name`,
  `city`,
  ROW_NUMBER() OVER (PARTITION BY `name` ORDER BY PROCTIME() DESC) AS `place`
FROM `cities`;

CREATE TEMPORARY VIEW `cities_current_2` AS
SELECT `name`, `city`
FROM `cities_ranked_2`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `cities_ranked_3` AS
SELECT
  `name`,
  `city`,
  ROW_NUMBER() OVER (PARTITION BY `name` ORDER BY PROCTIME() DESC) AS `place`
FROM `cities`;

CREATE TEMPORARY VIEW `cities_current_3` AS
SELECT `name`, `city`
FROM `cities_ranked_3`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `cities_ranked_4` AS
SELECT
  `name`,
  `city`,
  ROW_NUMBER() OVER (PARTITION BY `name` ORDER BY PROCTIME() DESC) AS `place`
FROM `cities`;

CREATE TEMPORARY VIEW `cities_current_4` AS
SELECT `name`, `city`
FROM `cities_ranked_4`
WHERE `place` = 1;

CREATE TEMPORARY VIEW `cities_ranked_5` AS
SELECT
  `name`,
  `city`,
  ROW_NUMBER() OVER (PARTITION BY `name` ORDER BY PROCTIME() DESC) AS `place`
FROM `cities`;

CREATE TEMPORARY VIEW `cities_current_5` AS
SELECT `name`, `city`
FROM `cities_ranked_5`
WHERE `place` = 1;

CREATE TEMPORARY TABLE `inner_rows` (
  `id` BIGINT,
  `city` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'primary_key-inner_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_rows` (
  `id` BIGINT,
  `city` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'primary_key-left_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_anti_rows` (
  `id` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'primary_key-left_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_semi_rows` (
  `id` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'primary_key-left_semi_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `every` (
  `id` BIGINT,
  `city` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'primary_key-every-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `any_city` (
  `id` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'primary_key-any_city-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `inner_rows`
SELECT `o`.`id`, `c`.`city`
FROM `orders` AS `o`
JOIN `cities_current` AS `c`
  ON `o`.`customer` = `c`.`name`;

INSERT INTO `left_rows`
SELECT `o`.`id`, `c`.`city`
FROM `orders` AS `o`
LEFT JOIN `cities_current_2` AS `c`
  ON `o`.`customer` = `c`.`name`;

INSERT INTO `left_anti_rows`
SELECT `o`.`id`
FROM `orders` AS `o`
LEFT JOIN `cities_current_3` AS `c`
  ON `o`.`customer` = `c`.`name`
WHERE `c`.`name` IS NULL;

INSERT INTO `left_semi_rows`
SELECT `o`.`id`
FROM `orders` AS `o`
JOIN `cities_current_4` AS `c`
  ON `o`.`customer` = `c`.`name`;

INSERT INTO `every`
SELECT `o`.`id`, `c`.`city`
FROM `orders` AS `o`
LEFT JOIN `cities` AS `c`
  ON `o`.`customer` = `c`.`name`;

INSERT INTO `any_city`
SELECT `o`.`id`
FROM `orders` AS `o`
WHERE (UPPER(`o`.`customer`), CHAR_LENGTH(`o`.`currency`)) IN (SELECT UPPER(`c`.`name`), CHAR_LENGTH(`c`.`name`) FROM `cities_current_5` AS `c`);

END;
