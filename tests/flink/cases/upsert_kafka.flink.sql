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
-- - ASOF and aggregate joins answer a row only once all watermarks have passed it, as with wait =
--   'watermark'. A quiet input holds their results back, and their order is not kept.
-- - Retractions: Flink gives some rows early, and takes them back or updates them later. The rows that
--   remain are the result.
-- - State: a join or group with no time bound, or a SEMI interval join, keeps its rows for ever.
--   table.exec.state.ttl would bound that, and lose matches.
-- - Joins with a table: Tenon loads the stored right rows first, and answers each left row once. Flink
--   keeps the left rows, and revises their results whenever the right side changes.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - A JSON key must have the case of its column, or the value is NULL.
-- - Flink spells times in messages in its own way, and delivers at least once only with checkpoints.
-- - The stream "cities" has no key_format, so its keys are taken to be plain text.
-- - The stream "rates" has no key_format, so its keys are taken to be plain text.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.sink.require-on-conflict' = 'false';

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
SELECT `id`, `customer`, `currency`, `ts_rowtime` AS `ts`
FROM `orders_raw`;

CREATE TEMPORARY TABLE `cities` (
  `name` STRING,
  `city` STRING,
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'cities',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'key.format' = 'raw',
  'value.format' = 'json'
);

CREATE TEMPORARY TABLE `rates_raw` (
  `currency` STRING,
  `rate` DOUBLE,
  `ts` STRING,
  `ts_rowtime` AS CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(3)),
  WATERMARK FOR `ts_rowtime` AS `ts_rowtime` - INTERVAL '1' MINUTE - INTERVAL '0.001' SECOND,
  PRIMARY KEY (`currency`) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'rates',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'key.format' = 'raw',
  'value.format' = 'json'
);

CREATE TEMPORARY VIEW `rates` AS
SELECT `currency`, `rate`, `ts_rowtime` AS `ts`
FROM `rates_raw`;

CREATE TEMPORARY TABLE `located` (
  `id` BIGINT,
  `city` STRING,
  PRIMARY KEY (`id`) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'located_${ENGINE}',
  'properties.bootstrap.servers' = '${BROKERS}',
  'key.format' = 'csv',
  'value.format' = 'json'
);

CREATE TEMPORARY TABLE `converted` (
  `id` BIGINT,
  `rate` DOUBLE
) WITH (
  'connector' = 'kafka',
  'topic' = 'converted_${ENGINE}',
  'properties.bootstrap.servers' = '${BROKERS}',
  'value.format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `located`
SELECT `o`.`id`, `c`.`city`
FROM `orders` AS `o`
LEFT JOIN `cities` AS `c`
  ON `o`.`customer` = `c`.`name`
WHERE `o`.`id` IS NOT NULL;

INSERT INTO `converted`
SELECT `o`.`id`, `r`.`rate`
FROM `orders` AS `o`
LEFT JOIN `rates` FOR SYSTEM_TIME AS OF `o`.`ts` AS `r`
  ON `o`.`currency` = `r`.`currency`;

END;
