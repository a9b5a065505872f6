-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - This is a batch job, since all inputs end and a streaming job would lack a watermark or take rows
--   back. Results appear at the end, and no row is late.
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - A JSON key must have the case of its column, or the value is NULL.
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
  CAST(`id` AS BIGINT) AS `id`,
  `customer`,
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)) AS `ts`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id'));

CREATE TEMPORARY TABLE `payments_raw` (
  `order_id` BIGINT,
  `payer` STRING,
  `paid` INT,
  `ts` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/payments.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY VIEW `payments` AS
SELECT
  `order_id`,
  `payer`,
  `paid`,
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)) AS `ts`
FROM `payments_raw`;

CREATE TEMPORARY VIEW `orders_2` AS
SELECT `id`, `customer`, `ts`, TRUE AS `is_there`
FROM `orders`;

CREATE TEMPORARY VIEW `payments_2` AS
SELECT `order_id`, `payer`, `paid`, `ts`, TRUE AS `is_there`
FROM `payments`;

CREATE TEMPORARY TABLE `inner_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-inner_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-left_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `right_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-right_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `full_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-full_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_anti_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-left_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `right_anti_rows` (
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-right_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `full_anti_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-full_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_semi_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-left_semi_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `null_keys` (
  `ts` TIMESTAMP(3),
  `paid` INT
) WITH (
  'connector' = 'filesystem',
  'path' = 'keyed-null_keys-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `inner_rows`
SELECT `o`.`id`, `o`.`ts`, `p`.`paid`, `p`.`ts` AS `paid_at`
FROM `orders` AS `o`
JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`paid` > 1;

INSERT INTO `left_rows`
SELECT `o`.`id`, `o`.`ts`, `p`.`paid`, `p`.`ts` AS `paid_at`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`paid` > 1;

INSERT INTO `right_rows`
SELECT `o`.`id`, `o`.`ts`, `p`.`paid`, `p`.`ts` AS `paid_at`
FROM `orders` AS `o`
RIGHT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`paid` > 1;

INSERT INTO `full_rows`
SELECT `o`.`id`, `o`.`ts`, `p`.`paid`, `p`.`ts` AS `paid_at`
FROM `orders` AS `o`
FULL JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`paid` > 1;

INSERT INTO `left_anti_rows`
SELECT `o`.`id`, `o`.`ts`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`paid` > 1
WHERE `p`.`order_id` IS NULL;

INSERT INTO `right_anti_rows`
SELECT `p`.`paid`, `p`.`ts` AS `paid_at`
FROM `orders` AS `o`
RIGHT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`paid` > 1
WHERE `o`.`id` IS NULL;

INSERT INTO `full_anti_rows`
SELECT `o`.`id`, `o`.`ts`, `p`.`paid`, `p`.`ts` AS `paid_at`
FROM `orders` AS `o`
FULL JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`paid` > 1
WHERE (`o`.`id` IS NULL OR `p`.`order_id` IS NULL);

INSERT INTO `left_semi_rows`
SELECT `o`.`id`, `o`.`ts`
FROM `orders` AS `o`
WHERE EXISTS (
  SELECT 1 FROM `payments` AS `p`
  WHERE `o`.`id` = `p`.`order_id`
    AND `p`.`paid` > 1);

INSERT INTO `null_keys`
SELECT `o`.`ts`, `p`.`paid`
FROM `orders_2` AS `o`
FULL JOIN `payments_2` AS `p`
  ON `o`.`customer` IS NOT DISTINCT FROM `p`.`payer`
WHERE (`o`.`is_there` IS NULL OR `p`.`is_there` IS NULL);

END;
