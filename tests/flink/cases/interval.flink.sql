-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Late rows: Flink drops them, or still matches them in an interval join, and counts none in a ledger.
--   It moves its watermarks by the clock, so which rows are late can vary from run to run.
-- - A row whose event time is NULL fails the job.
-- - State: a join or group with no time bound, or a SEMI interval join, keeps its rows for ever.
--   table.exec.state.ttl would bound that, and lose matches.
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
  `ts_rowtime` AS CASE WHEN LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id')
    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)) END,
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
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
  CAST(`amount` AS DOUBLE) AS `amount`,
  `ts_rowtime` AS `ts`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id'));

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
SELECT `order_id`, `payer`, `paid`, `ts_rowtime` AS `ts`
FROM `payments_raw`;

CREATE TEMPORARY TABLE `inner_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-inner_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-left_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `right_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-right_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `full_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-full_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_anti_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-left_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `right_anti_rows` (
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-right_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `full_anti_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3),
  `paid` INT,
  `paid_at` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-full_anti_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `left_semi_rows` (
  `id` BIGINT,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-left_semi_rows-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `open_bounds` (
  `id` BIGINT,
  `paid` INT
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-open_bounds-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `no_key` (
  `id` BIGINT,
  `paid` INT
) WITH (
  'connector' = 'filesystem',
  'path' = 'interval-no_key-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `inner_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`
FROM `orders` AS `o`
JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE;

INSERT INTO `left_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE;

INSERT INTO `right_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`
FROM `orders` AS `o`
RIGHT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE;

INSERT INTO `full_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`
FROM `orders` AS `o`
FULL JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE;

INSERT INTO `left_anti_rows`
SELECT `o`.`id`, CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE
WHERE `p`.`order_id` IS NULL;

INSERT INTO `right_anti_rows`
SELECT `p`.`paid`, CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`
FROM `orders` AS `o`
RIGHT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE
WHERE `o`.`id` IS NULL;

INSERT INTO `full_anti_rows`
SELECT
  `o`.`id`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`,
  `p`.`paid`,
  CAST(`p`.`ts` AS TIMESTAMP(3)) AS `paid_at`
FROM `orders` AS `o`
FULL JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE
WHERE (`o`.`id` IS NULL OR `p`.`order_id` IS NULL);

INSERT INTO `left_semi_rows`
SELECT `o`.`id`, CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`
FROM `orders` AS `o`
WHERE EXISTS (
  SELECT 1 FROM `payments` AS `p`
  WHERE `o`.`id` = `p`.`order_id`
    AND CAST(`p`.`ts` AS TIMESTAMP(3)) BETWEEN CAST(`o`.`ts` AS TIMESTAMP(3)) AND CAST(`o`.`ts` AS TIMESTAMP(3)) + INTERVAL '1' MINUTE);

INSERT INTO `open_bounds`
SELECT `o`.`id`, `p`.`paid`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`customer` = `p`.`payer`
  AND `p`.`ts` > `o`.`ts` - INTERVAL '0 00:02:30.000' DAY TO SECOND AND `p`.`ts` < `o`.`ts` + INTERVAL '20' SECOND
  AND `o`.`amount` > CAST(`p`.`paid` AS DOUBLE);

INSERT INTO `no_key`
SELECT `o`.`id`, `p`.`paid`
FROM `orders` AS `o`
JOIN `payments` AS `p`
  ON `p`.`ts` BETWEEN `o`.`ts` - INTERVAL '10' SECOND AND `o`.`ts` + INTERVAL '10' SECOND;

END;
