-- Flink SQL for Flink 2.x, exported by Tenon.
-- It needs flink-sql-connector-kafka.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Retractions: Flink gives some rows early, and takes them back or updates them later. The rows that
--   remain are the result.
-- - State: a join or group with no time bound, or a SEMI interval join, keeps its rows for ever.
--   table.exec.state.ttl would bound that, and lose matches.
-- - Joins with a table: Tenon loads the stored right rows first, and answers each left row once. Flink
--   keeps the left rows, and revises their results whenever the right side changes.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - A JSON key must have the case of its column, or the value is NULL.
-- - Debezium's updates and deletes must have the whole row in "before". For JSON events that come with
--   their schema, add 'debezium-json.schema-include' = 'true'.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `orders` (
  `id` BIGINT,
  `customer` STRING,
  `currency` STRING,
  `amount` DOUBLE,
  `ts` STRING
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'value.format' = 'json'
);

CREATE TEMPORARY TABLE `cities` (
  `name` STRING,
  `city` STRING,
  PRIMARY KEY (`name`) NOT ENFORCED
) WITH (
  'connector' = 'kafka',
  'topic' = 'city_changes',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'value.format' = 'debezium-json'
);

SELECT `o`.`id`, `c`.`city`
FROM `orders` AS `o`
LEFT JOIN `cities` AS `c`
  ON `o`.`customer` = `c`.`name`;
