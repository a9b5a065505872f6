-- Flink SQL for Flink 2.x, exported by Tenon.
--
-- What differs from Tenon:
-- - Flink does not fill placeholders. Replace each one before you submit the script.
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
  `c1` STRING,
  `c2` STRING,
  `c3` STRING,
  `c4` STRING,
  `c5` STRING,
  `c6` STRING,
  `c7` STRING,
  `c8` BIGINT,
  `c9` BOOLEAN,
  `c10` STRING,
  `c11` ARRAY<STRING>,
  `c12` ARRAY<STRING>,
  `c13` ARRAY<INT>,
  `c14` ROW<`id` BIGINT, `who` ROW<`name` STRING, `age` INT>>,
  `c15` ARRAY<STRING>
) WITH (
  'connector' = 'filesystem',
  'path' = 'nested-results-${ENGINE}.jsonl',
  'format' = 'json',
  'json.encode.decimal-as-plain-number' = 'true'
);

CREATE TEMPORARY TABLE `each_tag` (
  `id` BIGINT,
  `tag` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'nested-each_tag-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `each_item` (
  `id` BIGINT,
  `sku` STRING,
  `n` INT
) WITH (
  'connector' = 'filesystem',
  'path' = 'nested-each_item-${ENGINE}.jsonl',
  'format' = 'json'
);

CREATE TEMPORARY TABLE `each_entry` (
  `id` BIGINT,
  `key` STRING,
  `value` STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'nested-each_entry-${ENGINE}.jsonl',
  'format' = 'json'
);

EXECUTE STATEMENT SET
BEGIN

INSERT INTO `results`
SELECT
  `id`,
  `tags`[1] AS `c1`,
  `tags`[CASE WHEN (-1) < 0 THEN CARDINALITY(`tags`) + (-1) + 1 WHEN (-1) > 0 THEN (-1) END] AS `c2`,
  `tags`[3] AS `c3`,
  `tags`[CASE WHEN `j` < 0 THEN CARDINALITY(`tags`) + CAST(`j` AS INT) + 1 WHEN `j` > 0 THEN CAST(`j` AS INT) END] AS `c4`,
  `items`[2].`sku` AS `c5`,
  `who`.`name` AS `c6`,
  `attrs`['k'] AS `c7`,
  CARDINALITY(`tags`) AS `c8`,
  CASE WHEN 'b' IS NOT NULL THEN ARRAY_CONTAINS(`tags`, 'b') END AS `c9`,
  ARRAY_JOIN(CAST(`tags` AS ARRAY<STRING>), '+') AS `c10`,
  MAP_KEYS(`attrs`) AS `c11`,
  MAP_VALUES(`attrs`) AS `c12`,
  ARRAY[`i`, 1] AS `c13`,
  CAST(ROW(`id`, `who`) AS ROW<`id` BIGINT, `who` ROW<`name` STRING, `age` INT>>) AS `c14`,
  ARRAY[CAST('a' AS STRING), CAST('bc' AS STRING)] AS `c15`
FROM `v`;

INSERT INTO `each_tag`
SELECT `v`.`id`, `element`.`value` AS `tag`
FROM `v`
CROSS JOIN UNNEST(`v`.`tags`) AS `element` (`value`);

INSERT INTO `each_item`
SELECT `v`.`id`, `element`.`sku`, `element`.`n`
FROM `v`
LEFT JOIN UNNEST(`v`.`items`) AS `element` (`sku`, `n`) ON TRUE;

INSERT INTO `each_entry`
SELECT `v`.`id`, `element`.`key`, `element`.`value`
FROM `v`
CROSS JOIN UNNEST(`v`.`attrs`) AS `element` (`key`, `value`);

END;
