-- Flink SQL for Flink 2.x, exported by Tenon.
-- It needs flink-sql-connector-kafka.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Late rows: Flink drops them, or still matches them in an interval join, and counts none in a ledger.
--   It moves its watermarks by the clock, so which rows are late can vary from run to run.
-- - A row whose event time is NULL fails the job.
-- - Watermarks: each partition of a topic has its own, as in Tenon. But Flink does not read them in step,
--   so a backlog takes more state, and it finds a partition idle by the clock alone.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - In CSV, Flink does not tell an empty string from NULL.
-- - A JSON key must have the case of its column, or the value is NULL.
-- - Flink spells times in messages in its own way, and delivers at least once only with checkpoints.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `orders_raw` (
  `id` BIGINT,
  `customer` STRING,
  `currency` STRING,
  `amount` DOUBLE,
  `ts` STRING,
  `ts_rowtime` AS CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)),
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'value.format' = 'json',
  'scan.watermark.idle-timeout' = '60000 ms'
);

CREATE TEMPORARY VIEW `orders` AS
SELECT `id`, `customer`, `currency`, `amount`, `ts_rowtime` AS `ts`
FROM `orders_raw`;

CREATE TEMPORARY TABLE `payments_raw` (
  `order_id` BIGINT,
  `payer` STRING,
  `paid` INT,
  `ts` STRING,
  `_topic` STRING METADATA FROM 'topic' VIRTUAL,
  `_offset` BIGINT METADATA FROM 'offset' VIRTUAL,
  `ts_rowtime` AS CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)),
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'payments',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'value.format' = 'csv',
  'value.csv.null-literal' = ''
);

CREATE TEMPORARY VIEW `payments` AS
SELECT `order_id`, `payer`, `ts_rowtime` AS `ts`, `_topic`, `_offset`
FROM `payments_raw`;

CREATE TEMPORARY TABLE `unpaid` (
  `id` BIGINT,
  `customer` STRING,
  `currency` STRING,
  `amount` DOUBLE,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'kafka',
  'topic' = 'unpaid_${ENGINE}',
  'properties.bootstrap.servers' = '${BROKERS}',
  'key.format' = 'csv',
  'key.fields' = 'id',
  'value.format' = 'json'
);

CREATE TEMPORARY TABLE `offsets` (
  `topic` STRING,
  `place` BIGINT,
  `payer` STRING
) WITH (
  'connector' = 'kafka',
  'topic' = 'offsets_${ENGINE}',
  'properties.bootstrap.servers' = '${BROKERS}',
  'value.format' = 'csv'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `unpaid`
SELECT
  `o`.`id`,
  `o`.`customer`,
  `o`.`currency`,
  `o`.`amount`,
  CAST(`o`.`ts` AS TIMESTAMP(3)) AS `ts`
FROM `orders` AS `o`
LEFT JOIN `payments` AS `p`
  ON `o`.`id` = `p`.`order_id`
  AND `p`.`ts` BETWEEN `o`.`ts` AND `o`.`ts` + INTERVAL '1' MINUTE
WHERE `p`.`order_id` IS NULL
  AND `o`.`id` IS NOT NULL;

INSERT INTO `offsets`
SELECT `_topic` AS `topic`, `_offset` AS `place`, `payer`
FROM `payments`;

END;
