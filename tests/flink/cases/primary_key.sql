CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/orders.csv');
CREATE STREAM cities (name STRING PRIMARY KEY, city STRING);
INSERT INTO cities VALUES ('ann', 'Oslo'), ('bob', NULL), ('eve', 'Rome');

CREATE SINK inner_rows WITH (path = 'primary_key-inner_rows-${ENGINE}.jsonl');
INSERT INTO inner_rows
SELECT o.id, c.city FROM orders o INNER JOIN cities c ON o.customer = c.name;

CREATE SINK left_rows WITH (path = 'primary_key-left_rows-${ENGINE}.jsonl');
INSERT INTO left_rows
SELECT o.id, c.city FROM orders o LEFT JOIN cities c ON o.customer = c.name;

CREATE SINK left_anti_rows WITH (path = 'primary_key-left_anti_rows-${ENGINE}.jsonl');
INSERT INTO left_anti_rows
SELECT o.id FROM orders o LEFT ANTI JOIN cities c ON o.customer = c.name;

CREATE SINK left_semi_rows WITH (path = 'primary_key-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id FROM orders o LEFT SEMI JOIN cities c ON o.customer = c.name;

CREATE SINK every WITH (path = 'primary_key-every-${ENGINE}.jsonl');
INSERT INTO every
SELECT o.id, c.city FROM orders o LEFT ALL JOIN cities c ON o.customer = c.name;

CREATE SINK any_city WITH (path = 'primary_key-any_city-${ENGINE}.jsonl');
INSERT INTO any_city
SELECT o.id FROM orders o SEMI JOIN cities c ON o.customer < c.name AND c.city IS NOT NULL;
