-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Late rows: Flink drops them, or still matches them in an interval join, and counts none in a ledger.
--   It moves its watermarks by the clock, so which rows are late can vary from run to run.
-- - A row whose event time is NULL fails the job.
-- - An integer that overflows wraps around, where Tenon has a bad row. NaN equals nothing, and an integer
--   meets a DOUBLE as a DOUBLE.
-- - The last digits of floating-point aggregates may differ.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - A JSON key must have the case of its column, or the value is NULL.
-- - Paths are as the script has them. On a cluster, make them absolute, and reachable from each node.
-- - A file sink is a folder of part files, with no header line. Flink adds to it, spells values in its own
--   way, and shows the parts of a streaming job only at checkpoints and at the end.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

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

CREATE TEMPORARY VIEW `payments_2` AS
SELECT `order_id`, `payer`, `paid`, `ts`
FROM `payments`
WHERE `paid` <> 9;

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
SELECT `customer`, CAST(`amount` AS DOUBLE) AS `amount`, `ts_rowtime` AS `ts`
FROM `orders_raw`
WHERE NOT (LOWER(TRIM(`id`)) IS NOT DISTINCT FROM LOWER('id'));

CREATE TEMPORARY VIEW `ordered` AS
SELECT `window_start`, `window_end`, `customer`, SUM(`amount`) AS `total`
FROM TABLE(TUMBLE(TABLE `orders`, DESCRIPTOR(`ts`), INTERVAL '2' MINUTE))
GROUP BY `window_start`, `window_end`, `customer`;

CREATE TEMPORARY VIEW `settled` AS
SELECT `window_start`, `window_end`, `payer`, SUM(CAST(`paid` AS BIGINT)) AS `total`
FROM TABLE(TUMBLE(TABLE `payments`, DESCRIPTOR(`ts`), INTERVAL '2' MINUTE))
GROUP BY `window_start`, `window_end`, `payer`;

CREATE TEMPORARY TABLE `sliding` (
  `window_start` TIMESTAMP(3),
  `payer` STRING,
  `n` BIGINT,
  `mean` DOUBLE,
  `earliest` TIMESTAMP(3),
  `orders` BIGINT,
  `large` BIGINT,
  `small` BIGINT,
  `spread` DOUBLE,
  `variance` DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = 'groups-sliding-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `joined` (
  `window_end` TIMESTAMP(3),
  `customer` STRING,
  `open` DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = 'groups-joined-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `regrouped` (
  `window_start` TIMESTAMP(3),
  `most` DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = 'groups-regrouped-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `sliding`
SELECT
  `window_start`,
  `payer`,
  COUNT(*) AS `n`,
  AVG(CAST(`paid` AS DOUBLE)) AS `mean`,
  MIN(`ts`) AS `earliest`,
  COUNT(DISTINCT `order_id`) AS `orders`,
  COUNT(CASE WHEN `paid` > 5 THEN 1 END) AS `large`,
  SUM(CAST(CASE WHEN `paid` < 10 THEN `paid` ELSE CAST(NULL AS INT) END AS BIGINT)) AS `small`,
  STDDEV_SAMP(CAST(`paid` AS DOUBLE)) AS `spread`,
  VAR_POP(CAST(`paid` AS DOUBLE)) AS `variance`
FROM TABLE(HOP(TABLE `payments_2`, DESCRIPTOR(`ts`), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE))
GROUP BY `window_start`, `window_end`, `payer`
HAVING SUM(CAST(`paid` AS BIGINT)) > 1;

INSERT INTO `joined`
SELECT
  `o`.`window_end`,
  `o`.`customer`,
  `o`.`total` - CAST(`s`.`total` AS DOUBLE) AS `open`
FROM `ordered` AS `o`
LEFT JOIN `settled` AS `s`
  ON `o`.`customer` = `s`.`payer`
  AND `o`.`window_end` = `s`.`window_end`
  AND `o`.`window_start` = `s`.`window_start`;

INSERT INTO `regrouped`
SELECT `window_start`, MAX(`total`) AS `most`
FROM `ordered`
GROUP BY `window_start`, `window_end`;

END;
