-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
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

CREATE TEMPORARY TABLE `v` (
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

CREATE TEMPORARY TABLE `results` (
  `id` BIGINT,
  `c1` BIGINT,
  `c2` BIGINT,
  `c3` DOUBLE,
  `c4` BIGINT,
  `c5` BIGINT,
  `c6` BIGINT,
  `c7` DECIMAL(24, 4),
  `c8` DOUBLE,
  `c9` DOUBLE,
  `c10` DECIMAL(21, 2),
  `c11` BOOLEAN,
  `c12` BOOLEAN,
  `c13` BOOLEAN,
  `c14` BOOLEAN,
  `c15` BOOLEAN,
  `c16` BOOLEAN,
  `c17` BOOLEAN,
  `c18` BOOLEAN,
  `c19` INT,
  `c20` BIGINT,
  `c21` DECIMAL(4, 1),
  `c22` SMALLINT,
  `c23` INT,
  `c24` BOOLEAN,
  `c25` BIGINT,
  `c26` BIGINT,
  `c27` DOUBLE,
  `c28` DECIMAL(6, 1),
  `c29` DOUBLE,
  `c30` DOUBLE,
  `c31` DECIMAL(5, 0),
  `c32` INT,
  `c33` DOUBLE,
  `c34` DOUBLE,
  `c35` DOUBLE,
  `c36` DOUBLE,
  `c37` INT,
  `c38` DOUBLE,
  `c39` INT,
  `c40` INT,
  `c41` BIGINT,
  `c42` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'numbers-results-${ENGINE}.jsonl',
  'format' = 'json',
  'json.encode.decimal-as-plain-number' = 'true'
);

INSERT INTO `results`
SELECT
  `id`,
  CAST(`i` AS BIGINT) + `i` AS `c1`,
  CAST(`i` AS BIGINT) * 3 - (-`j`) AS `c2`,
  CAST(`i` AS DOUBLE) / CAST(`j` AS DOUBLE) AS `c3`,
  CAST(`i` AS BIGINT) / `j` AS `c4`,
  CAST(`i` AS BIGINT) % 3 AS `c5`,
  -`i` AS `c6`,
  `d` * `d` + 1.0000 AS `c7`,
  CAST(`d` AS DOUBLE) / 2e0 AS `c8`,
  `x` * 2e0 AS `c9`,
  `d` % 2.00 AS `c10`,
  `x` > 2e0 AS `c11`,
  `id` = `x` AS `c12`,
  `i` IN (-7, 1) AS `c13`,
  NOT (`i` IN (1, CAST(NULL AS INT))) AS `c14`,
  `i` >= -7 AND `i` <= 0 AS `c15`,
  NOT `ok` OR `i` > 0 AS `c16`,
  NOT (`ok` IS NOT DISTINCT FROM TRUE) AS `c17`,
  NOT (`i` IS NOT DISTINCT FROM -7) AS `c18`,
  CAST(CASE WHEN `x` - FLOOR(`x`) = 0.5e0 THEN 2 * FLOOR(`x` / 2 + 0.5e0) ELSE ROUND(`x`, 0) END AS INT) AS `c19`,
  CAST(ROUND(`d`, 0) AS BIGINT) AS `c20`,
  CAST(`d` AS DECIMAL(4, 1)) AS `c21`,
  CASE WHEN `i` BETWEEN -32768 AND 32767 THEN CAST(`i` AS SMALLINT) END AS `c22`,
  CAST(CAST(`ok` AS INT) AS INT) AS `c23`,
  `j` <> 0 AS `c24`,
  ABS(`j`) AS `c25`,
  CAST(SIGN(`x`) AS INT) AS `c26`,
  ROUND(`x`, 0) AS `c27`,
  ROUND(`d`, 1) AS `c28`,
  TRUNCATE(`x`, 0) AS `c29`,
  FLOOR(`x`) AS `c30`,
  CEIL(`d`) AS `c31`,
  `j` AS `c32`,
  SQRT(ABS(`x`)) AS `c33`,
  POWER(`x`, 2e0) AS `c34`,
  LN(CAST(`id` AS DOUBLE)) + LOG10(CAST(`id` AS DOUBLE)) + LOG2(CAST(`id` AS DOUBLE)) + LOG(3e0, CAST(`id` AS DOUBLE)) + EXP(`x`) AS `c35`,
  SIN(`x`) + COS(`x`) + TAN(`x`) + ATAN(`x`) + ATAN2(`x`, 2e0) + ASIN(`x` / 4e0) + ACOS(`x` / 4e0) + RADIANS(`x`) + DEGREES(`x`) AS `c36`,
  GREATEST(COALESCE(`i`, `j`, 0), COALESCE(`j`, 0, `i`), COALESCE(0, `i`, `j`)) AS `c37`,
  LEAST(COALESCE(`x`, CAST(`id` AS DOUBLE)), COALESCE(CAST(`id` AS DOUBLE), `x`)) AS `c38`,
  COALESCE(`j`, 0) AS `c39`,
  NULLIF(`j`, 2) AS `c40`,
  CAST(CASE WHEN `ok` THEN 1 ELSE 2 END AS BIGINT) * 2000000000 AS `c41`,
  CASE WHEN `j` = 2 THEN 'two' WHEN `j` = -2 THEN 'minus two' ELSE CAST(NULL AS STRING) END AS `c42`
FROM `v`;
