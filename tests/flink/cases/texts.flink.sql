-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
-- - Regular expressions are Java's, not RE2's.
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
  `i`,
  `j`,
  `d`,
  `s`,
  `t`,
  `ok`,
  `day`,
  CAST(REPLACE(REPLACE(`ts`, 'T', ' '), 'Z', '') AS TIMESTAMP(6)) AS `ts`
FROM `v_raw`;

CREATE TEMPORARY TABLE `results` (
  `id` BIGINT,
  `c1` STRING,
  `c2` STRING,
  `c3` BIGINT,
  `c4` STRING,
  `c5` STRING,
  `c6` STRING,
  `c7` STRING,
  `c8` STRING,
  `c9` STRING,
  `c10` STRING,
  `c11` STRING,
  `c12` STRING,
  `c13` STRING,
  `c14` STRING,
  `c15` STRING,
  `c16` STRING,
  `c17` STRING,
  `c18` STRING,
  `c19` STRING,
  `c20` STRING,
  `c21` STRING,
  `c22` STRING,
  `c23` STRING,
  `c24` STRING,
  `c25` STRING,
  `c26` STRING,
  `c27` STRING,
  `c28` ARRAY<STRING>,
  `c29` BIGINT,
  `c30` BOOLEAN,
  `c31` BOOLEAN,
  `c32` BOOLEAN,
  `c33` BOOLEAN,
  `c34` BOOLEAN,
  `c35` BOOLEAN,
  `c36` BOOLEAN,
  `c37` BOOLEAN,
  `c38` STRING,
  `c39` STRING,
  `c40` STRING,
  `c41` INT,
  `c42` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'texts-results-${ENGINE}.jsonl',
  'format' = 'json',
  'json.encode.decimal-as-plain-number' = 'true'
);

INSERT INTO `results`
SELECT
  `id`,
  UPPER(`t`) AS `c1`,
  LOWER(`s`) AS `c2`,
  CHAR_LENGTH(`s`) AS `c3`,
  REVERSE(`s`) AS `c4`,
  TRIM(`s`) AS `c5`,
  BTRIM(`t`, 'ac') AS `c6`,
  LTRIM(`s`) AS `c7`,
  RTRIM(`s`) AS `c8`,
  LTRIM(`t`, 'a,') AS `c9`,
  RTRIM(`t`, ',c') AS `c10`,
  LPAD(`t`, 4, '*') AS `c11`,
  RPAD(`t`, 4, ' ') AS `c12`,
  REPEAT(`t`, 2) AS `c13`,
  SUBSTRING(`s`, 2, 3) AS `c14`,
  SUBSTRING(`s`, 3) AS `c15`,
  SUBSTRING(`s`, GREATEST(CASE WHEN `j` < 0 THEN CHAR_LENGTH(`s`) + CAST(`j` AS INT) + 1 ELSE CAST(`j` AS INT) END, 1)) AS `c16`,
  SUBSTRING(`s`, GREATEST(2 + LEAST(CAST(`j` AS INT), 0), 1), ABS(GREATEST(CAST(`j` AS INT), 1 - 2))) AS `c17`,
  LEFT(`s`, 2) AS `c18`,
  LEFT(`s`, CASE WHEN `j` < 0 THEN CHAR_LENGTH(`s`) + CAST(`j` AS INT) ELSE CAST(`j` AS INT) END) AS `c19`,
  RIGHT(`s`, 2) AS `c20`,
  RIGHT(`s`, CASE WHEN `j` < 0 THEN CHAR_LENGTH(`s`) + CAST(`j` AS INT) ELSE CAST(`j` AS INT) END) AS `c21`,
  CONCAT(CONCAT(`s`, '!'), CAST(`id` AS STRING)) AS `c22`,
  CONCAT_WS('', `s`, '-', CAST(`i` AS STRING), LOWER(CAST(`ok` AS STRING)), CAST(`d` AS STRING), CAST(`day` AS STRING)) AS `c23`,
  CONCAT_WS('/', `t`, `s`) AS `c24`,
  REPLACE(`t`, ',', '') AS `c25`,
  CASE WHEN `t` = '' AND '#' IS NOT NULL THEN `s` ELSE REPLACE(`s`, `t`, '#') END AS `c26`,
  CASE WHEN `t` IS NOT NULL THEN COALESCE(SPLIT_INDEX(`t`, ',', 2 - 1), '') END AS `c27`,
  SPLIT(`t`, ',') AS `c28`,
  POSITION('b' IN `t`) AS `c29`,
  POSITION('a_' IN `s`) > 0 AS `c30`,
  STARTSWITH(`t`, 'a') AS `c31`,
  ENDSWITH(`t`, 'c') AS `c32`,
  `s` LIKE '%a_b%' AS `c33`,
  LOWER(`s`) LIKE LOWER('IT''S%') AS `c34`,
  `s` LIKE '%!_%' ESCAPE '!' AS `c35`,
  REGEXP(`s`, '\d+') AS `c36`,
  REGEXP(`t`, CONCAT('\A(?:', 'a|b', ')\z')) AS `c37`,
  CASE WHEN `s` IS NOT NULL THEN COALESCE(REGEXP_EXTRACT(`s`, '(\d)(\d)', 2), '') END AS `c38`,
  CASE WHEN `s` IS NOT NULL THEN COALESCE(REGEXP_EXTRACT(`s`, '\d+', 0), '') END AS `c39`,
  REGEXP_REPLACE(`t`, ',+', ' ') AS `c40`,
  TRY_CAST(RIGHT(`s`, 2) AS INT) AS `c41`,
  CONCAT('<', REGEXP_REPLACE(DATE_FORMAT(`ts`, 'yyyy-MM-dd HH:mm:ss.SSSSSSSSS'), '([.]0{9}|0{6}|0{3})$', '')) AS `c42`
FROM `v`;
