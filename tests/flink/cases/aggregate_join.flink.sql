-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Late rows: Flink drops them, or still matches them in an interval join, and counts none in a ledger.
--   It moves its watermarks by the clock, so which rows are late can vary from run to run.
-- - A row whose event time is NULL fails the job.
-- - ASOF and aggregate joins answer a row only once all watermarks have passed it, as with wait =
--   'watermark'. A quiet input holds their results back, and their order is not kept.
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
  `currency`,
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
SELECT `payer`, `paid`, `ts_rowtime` AS `ts`
FROM `payments_raw`;

CREATE TEMPORARY VIEW `orders_events` AS
SELECT
  `customer` AS `key`,
  `ts` AS `event_time`,
  'o' AS `branch`,
  `amount` AS `o_value`,
  CAST(NULL AS BOOLEAN) AS `p_value`,
  CAST(NULL AS INT) AS `p_value_2`,
  `amount` AS `o_value_2`,
  `currency` AS `o_value_3`,
  TRUE AS `o_value_4`,
  CAST(NULL AS BOOLEAN) AS `p_value_3`,
  `customer` IS NULL AS `is_alone`
FROM `orders`
UNION ALL
SELECT
  `payer` AS `key`,
  `ts` AS `event_time`,
  'p' AS `branch`,
  CAST(NULL AS DOUBLE) AS `o_value`,
  TRUE AS `p_value`,
  `paid` AS `p_value_2`,
  CAST(NULL AS DOUBLE) AS `o_value_2`,
  CAST(NULL AS STRING) AS `o_value_3`,
  CAST(NULL AS BOOLEAN) AS `o_value_4`,
  TRUE AS `p_value_3`,
  `payer` IS NULL AS `is_alone`
FROM `payments`;

CREATE TEMPORARY VIEW `orders_totals` AS
SELECT
  `key`,
  `event_time`,
  `branch`,
  `o_value`,
  `p_value`,
  `p_value_2`,
  CASE WHEN `is_alone` THEN `o_value_2` ELSE MAX(`o_value_2`) OVER `recent` END AS `max`,
  `o_value_3` AS `o_value_2`,
  `o_value_4` AS `o_value_3`,
  `p_value_3`,
  `is_alone`
FROM `orders_events`
WINDOW `recent` AS (
  PARTITION BY `key`, `is_alone` ORDER BY `event_time`
  RANGE BETWEEN INTERVAL '30' SECOND PRECEDING AND CURRENT ROW);

CREATE TEMPORARY VIEW `orders_totals_2` AS
SELECT
  `key`,
  `event_time`,
  `branch`,
  CASE WHEN `is_alone` THEN `o_value` ELSE SUM(`o_value`) OVER `recent` END AS `sum`,
  CASE WHEN `is_alone` THEN CASE WHEN `p_value` IS NULL THEN 0 ELSE 1 END ELSE COUNT(`p_value`) OVER `recent` END AS `count`,
  CASE WHEN `is_alone` THEN CAST(`p_value_2` AS DOUBLE) ELSE AVG(CAST(`p_value_2` AS DOUBLE)) OVER `recent` END AS `avg`,
  `max`,
  CASE WHEN `is_alone` THEN CASE WHEN `o_value_2` IS NULL THEN 0 ELSE 1 END ELSE COUNT(DISTINCT `o_value_2`) OVER `recent` END AS `count_2`,
  CASE WHEN `is_alone` THEN CASE WHEN `o_value_3` IS NULL THEN 0 ELSE 1 END ELSE COUNT(`o_value_3`) OVER `recent` END AS `count_3`,
  CASE WHEN `is_alone` THEN CASE WHEN `p_value_3` IS NULL THEN 0 ELSE 1 END ELSE COUNT(`p_value_3`) OVER `recent` END AS `count_4`,
  `is_alone`
FROM `orders_totals`
WINDOW `recent` AS (
  PARTITION BY `key`, `is_alone` ORDER BY `event_time`
  RANGE BETWEEN INTERVAL '2' MINUTE PRECEDING AND CURRENT ROW);

CREATE TEMPORARY VIEW `orders_events_2` AS
SELECT
  `customer` AS `key`,
  `ts` AS `event_time`,
  'o' AS `branch`,
  CAST(NULL AS INT) AS `p_value`,
  `id`,
  `customer` IS NULL AS `is_alone`
FROM `orders`
UNION ALL
SELECT
  `payer` AS `key`,
  `ts` AS `event_time`,
  'p' AS `branch`,
  `paid` AS `p_value`,
  CAST(NULL AS BIGINT) AS `id`,
  `payer` IS NULL OR (`paid` > 1) IS NOT TRUE AS `is_alone`
FROM `payments`;

CREATE TEMPORARY VIEW `orders_totals_3` AS
SELECT
  `key`,
  `event_time`,
  `branch`,
  CASE WHEN `is_alone` THEN CAST(`p_value` AS BIGINT) ELSE SUM(CAST(`p_value` AS BIGINT)) OVER `recent` END AS `sum`,
  `id`,
  `is_alone`
FROM `orders_events_2`
WINDOW `recent` AS (
  PARTITION BY `key`, `is_alone` ORDER BY `event_time`
  RANGE BETWEEN INTERVAL '2' MINUTE PRECEDING AND CURRENT ROW);

CREATE TEMPORARY TABLE `totals` (
  `key` STRING,
  `event_time` TIMESTAMP(3),
  `branch` STRING,
  `ordered` DOUBLE,
  `payments` BIGINT,
  `mean` DOUBLE,
  `recent` DOUBLE,
  `currencies` BIGINT,
  `events` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'aggregate_join-totals-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `per_order` (
  `id` BIGINT,
  `paid` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'aggregate_join-per_order-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `totals`
SELECT
  `key`,
  CAST(`event_time` AS TIMESTAMP(3)) AS `event_time`,
  `branch`,
  `sum` AS `ordered`,
  `count` AS `payments`,
  `avg` AS `mean`,
  `max` AS `recent`,
  `count_2` AS `currencies`,
  `count_3` + `count_4` AS `events`
FROM `orders_totals_2`;

INSERT INTO `per_order`
SELECT `id`, `sum` AS `paid`
FROM `orders_totals_3`
WHERE `branch` = 'o';

END;
