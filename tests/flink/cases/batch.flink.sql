-- Flink SQL for Flink 2.x, exported by Tenon.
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
-- - A file sink is a folder of part files, with no header line. Flink adds to it, spells values in its own
--   way, and shows the parts of a streaming job only at checkpoints and at the end.
-- - Rows that ORDER BY finds equal come in any order, and only a bare SELECT is sure to stay sorted.

SET 'execution.runtime-mode' = 'batch';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `visits_raw` (
  `customer` STRING,
  `ts` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/visits/',
  'source.path.regex-pattern' = '.*/\Qvisits/\E[^/]*\Q.csv\E',
  'format' = 'csv',
  'csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `visits` AS
SELECT `customer`
FROM `visits_raw`
WHERE NOT (LOWER(TRIM(`ts`)) IS NOT DISTINCT FROM LOWER('ts'));

CREATE TEMPORARY TABLE `data/orders.csv_raw` (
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

CREATE TEMPORARY VIEW `data/orders.csv` AS
SELECT `customer`, CAST(`amount` AS DOUBLE) AS `amount`
FROM `data/orders.csv_raw`
WHERE NOT (LOWER(TRIM(`ts`)) IS NOT DISTINCT FROM LOWER('ts'));

CREATE TEMPORARY VIEW `data/orders.csv_groups` AS
SELECT `customer` AS `orders.customer`, SUM(`amount`) AS `sum`
FROM `data/orders.csv`
GROUP BY `customer`;

CREATE TEMPORARY TABLE `visitors` (
  `customer` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'batch-visitors-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `middle` (
  `amount` DOUBLE,
  `n` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'batch-middle-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `visitors`
SELECT `customer`
FROM `visits`
GROUP BY `customer`;

INSERT INTO `middle`
SELECT PERCENTILE(`amount`, 0.5) AS `amount`, COUNT(*) AS `n`
FROM `data/orders.csv`
GROUP BY ();

END;

SELECT
  `data/orders.csv_groups`.`orders.customer` AS `customer`,
  `data/orders.csv_groups`.`sum` AS `amount`
FROM `data/orders.csv_groups`
ORDER BY `data/orders.csv_groups`.`sum` DESC NULLS LAST
LIMIT 2 OFFSET 1;
