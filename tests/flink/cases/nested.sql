CREATE STREAM v (id BIGINT, i INT, j INT, x DOUBLE, d DECIMAL(6, 2), s STRING, t STRING, ok BOOLEAN, day DATE, ts TIMESTAMP,
  tags ARRAY<STRING>, items ARRAY<ROW<sku STRING, n INT>>, who ROW<name STRING, age INT>, attrs MAP<STRING, STRING>)
  WITH (path = 'data/values.jsonl');

CREATE SINK results WITH (path = 'nested-results-${ENGINE}.jsonl');
INSERT INTO results
SELECT id,
  tags[1] AS c1,
  tags[-1] AS c2,
  tags[3] AS c3,
  tags[j] AS c4,
  items[2].sku AS c5,
  who.name AS c6,
  attrs['k'] AS c7,
  cardinality(tags) AS c8,
  array_contains(tags, 'b') AS c9,
  array_to_string(tags, '+') AS c10,
  map_keys(attrs) AS c11,
  map_values(attrs) AS c12,
  [i, 1] AS c13,
  {'id': id, 'who': who} AS c14,
  ['a', 'bc'] AS c15
FROM v;

CREATE SINK each_tag WITH (path = 'nested-each_tag-${ENGINE}.jsonl');
INSERT INTO each_tag
SELECT id, tag FROM v, UNNEST(v.tags) AS u (tag);

CREATE SINK each_item WITH (path = 'nested-each_item-${ENGINE}.jsonl');
INSERT INTO each_item
SELECT id, u.sku, u.n FROM v LEFT JOIN UNNEST(v.items) AS u ON true;

CREATE SINK each_entry WITH (path = 'nested-each_entry-${ENGINE}.jsonl');
INSERT INTO each_entry
SELECT id, u.key, u.value FROM v, UNNEST(v.attrs) AS u;
