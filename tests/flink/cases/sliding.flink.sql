-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Late rows: Flink drops them, or still matches them in an interval join, and counts none in a ledger.
--   It moves its watermarks by the clock, so which rows are late can vary from run to run.
-- - A row whose event time is NULL fails the job.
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
SELECT CAST(NULLIF(`id`, 'id') AS BIGINT) AS `id`, `customer`, `ts_rowtime` AS `ts`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM 'id');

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
SELECT `payer`, `paid`, `ts_rowtime` AS `ts`
FROM `payments_raw`;

CREATE TEMPORARY TABLE `inner_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'sliding-inner_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'sliding-left_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `right_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'sliding-right_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `full_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'sliding-full_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_anti_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'sliding-left_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `right_anti_rows` (
  `paid` INT,
  `paid_at` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'sliding-right_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `full_anti_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'sliding-full_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_semi_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `window_end` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'sliding-left_semi_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `inner_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`,
  `o`.`window_end`
FROM TABLE(HOP(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
JOIN TABLE(HOP(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `o`.`window_start` = `p`.`window_start`
  AND `o`.`window_end` = `p`.`window_end`;

INSERT INTO `left_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`,
  `o`.`window_end`
FROM TABLE(HOP(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
LEFT JOIN TABLE(HOP(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `o`.`window_start` = `p`.`window_start`
  AND `o`.`window_end` = `p`.`window_end`;

INSERT INTO `right_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`,
  `p`.`window_end`
FROM TABLE(HOP(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
RIGHT JOIN TABLE(HOP(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `o`.`window_start` = `p`.`window_start`
  AND `o`.`window_end` = `p`.`window_end`;

INSERT INTO `full_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`,
  COALESCE(`o`.`window_end`, `p`.`window_end`) AS `window_end`
FROM TABLE(HOP(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
FULL JOIN TABLE(HOP(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `o`.`window_start` = `p`.`window_start`
  AND `o`.`window_end` = `p`.`window_end`;

INSERT INTO `left_anti_rows`
SELECT `o`.`id`, CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`, `o`.`window_end`
FROM TABLE(HOP(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
LEFT JOIN TABLE(HOP(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `o`.`window_start` = `p`.`window_start`
  AND `o`.`window_end` = `p`.`window_end`
WHERE `p`.`window_start` IS NULL;

INSERT INTO `right_anti_rows`
SELECT `p`.`paid`, CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`, `p`.`window_end`
FROM TABLE(HOP(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
RIGHT JOIN TABLE(HOP(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `o`.`window_start` = `p`.`window_start`
  AND `o`.`window_end` = `p`.`window_end`
WHERE `o`.`window_start` IS NULL;

INSERT INTO `full_anti_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`,
  COALESCE(`o`.`window_end`, `p`.`window_end`) AS `window_end`
FROM TABLE(HOP(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
FULL JOIN TABLE(HOP(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `o`.`window_start` = `p`.`window_start`
  AND `o`.`window_end` = `p`.`window_end`
WHERE (`o`.`window_start` IS NULL OR `p`.`window_start` IS NULL);

INSERT INTO `left_semi_rows`
SELECT `o`.`id`, CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`, `o`.`window_end`
FROM TABLE(HOP(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `o`
WHERE EXISTS (
  SELECT 1 FROM TABLE(HOP(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE, INTERVAL '10' SECOND)) AS `p`
  WHERE `o`.`customer` = `p`.`payer`
    AND `o`.`window_start` = `p`.`window_start`
    AND `o`.`window_end` = `p`.`window_end`);

END;
