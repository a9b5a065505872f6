-- Flink SQL for Flink 2.x, exported by Tenon.
-- It needs flink-sql-avro-confluent-registry, flink-sql-connector-kafka.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Flink spells times in messages in its own way, and delivers at least once only with checkpoints.
-- - Flink takes each Avro timestamp for milliseconds, and registers schemas under its own names.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `orders` (
  `id` BIGINT,
  `customer` STRING,
  `amount` DOUBLE,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'kafka',
  'topic' = 'avro_orders',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'value.format' = 'avro-confluent',
  'value.avro-confluent.url' = '${REGISTRY}'
);

CREATE TEMPORARY TABLE `large` (
  `id` BIGINT,
  `customer` STRING,
  `amount` DOUBLE,
  `ts` TIMESTAMP(3)
) WITH (
  'connector' = 'kafka',
  'topic' = 'large_${ENGINE}',
  'properties.bootstrap.servers' = '${BROKERS}',
  'value.format' = 'avro-confluent',
  'value.avro-confluent.url' = '${REGISTRY}'
);

INSERT INTO `large`
SELECT `id`, `customer`, `amount`, `ts`
FROM `orders`
WHERE `amount` > 5e0;
