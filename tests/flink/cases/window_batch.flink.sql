-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - This is a batch job, since all inputs end and a streaming job would lack a watermark or take rows
--   back. Results appear at the end, and no row is late.
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - A row whose time is NULL is in no window and gives no result.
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
  `payer`,
  `paid`,
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)) AS `ts`
FROM `payments_raw`;

CREATE TEMPORARY VIEW `orders_2` AS
SELECT `id`, `customer`, `ts`, `ts` AS `rowtime`
FROM `orders`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `payments_2` AS
SELECT `payer`, `paid`, `ts`, `ts` AS `rowtime`
FROM `payments`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `orders_3` AS
SELECT `id`, `customer`, `ts`, `ts` AS `rowtime`
FROM `orders`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `payments_3` AS
SELECT `payer`, `paid`, `ts`, `ts` AS `rowtime`
FROM `payments`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY VIEW `orders_4` AS
SELECT `id`, `customer`, `ts`, `ts` AS `rowtime`
FROM `orders`
WHERE `ts` IS NOT NULL;

CREATE TEMPORARY TABLE `full_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'window_batch-full_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_semi_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'window_batch-left_semi_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `counts` (
  `window_start` TIMESTAMP(3),
  `n` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'window_batch-counts-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `full_rows`
SELECT
  `o`.`id`,
  `o`.`ts`,
  `p`.`paid`,
  `p`.`ts` AS `paid_at`,
  COALESCE(`o`.`window_end`, `p`.`window_end`) AS `window_end`
FROM TABLE(HOP(TABLE `orders_2`, DESCRIPTOR(`rowtime`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
FULL JOIN TABLE(HOP(TABLE `payments_2`, DESCRIPTOR(`rowtime`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `o`.`window_start` = `p`.`window_start`
  AND `o`.`window_end` = `p`.`window_end`;

INSERT INTO `left_semi_rows`
SELECT `o`.`id`, `o`.`ts`, `o`.`window_end`
FROM TABLE(HOP(TABLE `orders_3`, DESCRIPTOR(`rowtime`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
WHERE EXISTS (
  SELECT 1 FROM TABLE(HOP(TABLE `payments_3`, DESCRIPTOR(`rowtime`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  WHERE `o`.`customer` = `p`.`payer`
    AND `o`.`window_start` = `p`.`window_start`
    AND `o`.`window_end` = `p`.`window_end`);

INSERT INTO `counts`
SELECT `window_start`, COUNT(*) AS `n`
FROM TABLE(TUMBLE(TABLE `orders_4`, DESCRIPTOR(`rowtime`), INTERVAL '1' MINUTE))
GROUP BY `window_start`, `window_end`;

END;
