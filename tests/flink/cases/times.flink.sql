-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Flink's date functions can be wrong for times before 1970.
-- - An integer that overflows wraps around, where Tenon has a bad row. NaN equals nothing, and an integer
--   meets a DOUBLE as a DOUBLE.
-- - Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with an
--   offset, and cuts a fraction from what should be an integer.
-- - A JSON key must have the case of its column, or the value is NULL.
-- - Paths are as the script has them. On a cluster, make them absolute, and reachable from each node.
-- - A file sink is a folder of part files, with no header line. Flink adds to it, spells values in its own
--   way, and shows the parts of a streaming job only at checkpoints and at the end.

SET 'execution.runtime-mode' = 'streaming';
SET 'table.local-time-zone' = 'UTC';

CREATE TEMPORARY TABLE `v_raw` (
  `id` BIGINT,
  `i` INT,
  `j` INT,
  `x` DOUBLE,
  `d` DECIMAL(6, 2),
  `s` STRING,
  `t` STRING,
  `ok` BOOLEAN,
  `day` DATE,
  `ts` STRING,
  `tags` ARRAY<STRING>,
  `items` ARRAY<ROW<`sku` STRING, `n` INT>>,
  `who` ROW<`name` STRING, `age` INT>,
  `attrs` MAP<STRING, STRING>
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/values.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY VIEW `v` AS
SELECT
  `id`,
  `j`,
  `day`,
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(6)) AS `ts`
FROM `v_raw`;

CREATE TEMPORARY TABLE `results` (
  `id` BIGINT,
  `c1` BIGINT,
  `c2` BIGINT,
  `c3` BIGINT,
  `c4` BIGINT,
  `c5` BIGINT,
  `c6` BIGINT,
  `c7` BIGINT,
  `c8` BIGINT,
  `c9` BIGINT,
  `c10` BIGINT,
  `c11` BIGINT,
  `c12` TIMESTAMP(6),
  `c13` TIMESTAMP(6),
  `c14` TIMESTAMP(6),
  `c15` DATE,
  `c16` DATE,
  `c17` BIGINT,
  `c18` TIMESTAMP(6),
  `c19` TIMESTAMP(6),
  `c20` TIMESTAMP(6),
  `c21` TIMESTAMP(6),
  `c22` BIGINT,
  `c23` BIGINT,
  `c24` BIGINT,
  `c25` DOUBLE,
  `c26` BIGINT,
  `c27` BIGINT,
  `c28` BIGINT,
  `c29` BOOLEAN,
  `c30` TIMESTAMP(6),
  `c31` TIMESTAMP_LTZ(6),
  `c32` DATE,
  `c33` TIMESTAMP(3),
  `c34` BOOLEAN,
  `c35` STRING,
  `c36` BIGINT
) WITH (
  'connector' = 'filesystem',
  'path' = 'times-results-${ENGINE}.jsonl',
  'format' = 'json'
);

INSERT INTO `results`
SELECT
  `id`,
  YEAR(`ts`) AS `c1`,
  QUARTER(`ts`) AS `c2`,
  MONTH(`day`) AS `c3`,
  WEEK(`ts`) AS `c4`,
  DAYOFMONTH(`ts`) AS `c5`,
  HOUR(`ts`) AS `c6`,
  MINUTE(`ts`) AS `c7`,
  SECOND(`ts`) AS `c8`,
  DAYOFWEEK(`ts`) - 1 AS `c9`,
  MOD(DAYOFWEEK(`ts`) + 5, 7) + 1 AS `c10`,
  DAYOFYEAR(`day`) AS `c11`,
  `ts` + INTERVAL '90' MINUTE AS `c12`,
  `ts` - INTERVAL '1.500' SECOND AS `c13`,
  `ts` + INTERVAL '400 00:00:00.000' DAY(3) TO SECOND AS `c14`,
  TIMESTAMPADD(DAY, 1, `day`) AS `c15`,
  TIMESTAMPADD(DAY, -CAST(`j` AS INT), `day`) AS `c16`,
  TIMESTAMPDIFF(DAY, DATE '2024-01-01', `day`) AS `c17`,
  CAST(`day` AS TIMESTAMP(6)) + INTERVAL '1' HOUR AS `c18`,
  TIMESTAMPADD(MONTH, 1, CAST(`day` AS TIMESTAMP(6))) AS `c19`,
  FLOOR(CAST(`ts` AS TIMESTAMP(0)) TO HOUR) AS `c20`,
  FLOOR(CAST(`ts` AS TIMESTAMP(0)) TO MONTH) AS `c21`,
  EXTRACT(EPOCH FROM FLOOR(CAST(CAST(`day` AS TIMESTAMP(6)) AS TIMESTAMP(0)) TO DAY)) / 86400 - EXTRACT(EPOCH FROM FLOOR(CAST(`ts` AS TIMESTAMP(0)) TO DAY)) / 86400 AS `c22`,
  (YEAR(CAST(`day` AS TIMESTAMP(6))) * 12 + MONTH(CAST(`day` AS TIMESTAMP(6))) - 1) / 1 - (YEAR(`ts`) * 12 + MONTH(`ts`) - 1) / 1 AS `c23`,
  EXTRACT(EPOCH FROM FLOOR(CAST(CAST(`day` AS TIMESTAMP(6)) AS TIMESTAMP(0)) TO MINUTE)) / 60 - EXTRACT(EPOCH FROM FLOOR(CAST(`ts` AS TIMESTAMP(0)) TO MINUTE)) / 60 AS `c24`,
  (EXTRACT(EPOCH FROM CAST(`ts` AS TIMESTAMP(0))) * 1000000 + CAST(DATE_FORMAT(CAST(`ts` AS TIMESTAMP(9)), 'SSSSSS') AS BIGINT)) / 1e6 AS `c25`,
  (EXTRACT(EPOCH FROM CAST(`ts` AS TIMESTAMP(0))) * 1000 + CAST(DATE_FORMAT(CAST(`ts` AS TIMESTAMP(9)), 'SSS') AS BIGINT)) AS `c26`,
  (EXTRACT(EPOCH FROM CAST(`ts` AS TIMESTAMP(0))) * 1000000 + CAST(DATE_FORMAT(CAST(`ts` AS TIMESTAMP(9)), 'SSSSSS') AS BIGINT)) AS `c27`,
  ((EXTRACT(EPOCH FROM CAST(`ts` AS TIMESTAMP(0))) * 1000000000 + CAST(DATE_FORMAT(CAST(`ts` AS TIMESTAMP(9)), 'SSSSSSSSS') AS BIGINT)) - (EXTRACT(EPOCH FROM CAST(CAST(`day` AS TIMESTAMP(6)) AS TIMESTAMP(0))) * 1000000000 + CAST(DATE_FORMAT(CAST(CAST(`day` AS TIMESTAMP(6)) AS TIMESTAMP(9)), 'SSSSSSSSS') AS BIGINT))) / 1000000 AS `c28`,
  (EXTRACT(EPOCH FROM CAST(`ts` AS TIMESTAMP(0))) * 1000000000 + CAST(DATE_FORMAT(CAST(`ts` AS TIMESTAMP(9)), 'SSSSSSSSS') AS BIGINT)) - (EXTRACT(EPOCH FROM CAST(TIMESTAMP '2024-12-29 00:00:00' AS TIMESTAMP(0))) * 1000000000 + CAST(DATE_FORMAT(CAST(TIMESTAMP '2024-12-29 00:00:00' AS TIMESTAMP(9)), 'SSSSSSSSS') AS BIGINT)) > 300000000000 AS `c29`,
  CAST(TO_TIMESTAMP_LTZ(`id` * 1500, 3) AS TIMESTAMP(3)) AS `c30`,
  CAST(CAST(TO_TIMESTAMP_LTZ(`id`, 0) AS TIMESTAMP(3)) AS TIMESTAMP_LTZ(6)) AS `c31`,
  CAST(`ts` AS DATE) AS `c32`,
  CAST(`ts` AS TIMESTAMP(3)) AS `c33`,
  `ts` >= TIMESTAMP '2000-01-01 00:00:00' AS `c34`,
  DATE_FORMAT(`ts`, 'dd.MM.yyyy ''at'' HH:mm:ss.SSS') AS `c35`,
  (EXTRACT(EPOCH FROM CAST(CAST(`day` AS TIMESTAMP(6)) AS TIMESTAMP(0))) * 1000 + CAST(DATE_FORMAT(CAST(CAST(`day` AS TIMESTAMP(6)) AS TIMESTAMP(9)), 'SSS') AS BIGINT)) - (EXTRACT(EPOCH FROM CAST(`ts` AS TIMESTAMP(0))) * 1000 + CAST(DATE_FORMAT(CAST(`ts` AS TIMESTAMP(9)), 'SSS') AS BIGINT)) AS `c36`
FROM `v`;
