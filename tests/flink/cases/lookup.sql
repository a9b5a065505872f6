CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/orders.csv');
CREATE STREAM customers (name STRING PRIMARY KEY, city STRING, credit BIGINT)
  WITH (connector = 'postgres', url = 'postgresql://tenon@${DATABASE}/postgres', password = '${PASSWORD}', table = 'customers');
CREATE STREAM lines (order_id BIGINT, sku STRING)
  WITH (connector = 'postgres', url = 'postgresql://tenon@${DATABASE}/postgres', password = '${PASSWORD}', table = 'Order Lines');
CREATE VIEW good AS SELECT name, coalesce(city, '?') AS city FROM customers WHERE credit > 1;

CREATE SINK inner_rows WITH (path = 'lookup-inner_rows-${ENGINE}.jsonl');
INSERT INTO inner_rows
SELECT o.id, c.city FROM orders o INNER LOOKUP JOIN customers c ON o.customer = c.name AND o.amount < c.credit;

CREATE SINK left_rows WITH (path = 'lookup-left_rows-${ENGINE}.jsonl');
INSERT INTO left_rows
SELECT o.id, c.city FROM orders o LEFT LOOKUP JOIN customers c ON o.customer = c.name AND o.amount < c.credit;

CREATE SINK left_anti_rows WITH (path = 'lookup-left_anti_rows-${ENGINE}.jsonl');
INSERT INTO left_anti_rows
SELECT o.id FROM orders o LEFT ANTI LOOKUP JOIN customers c ON o.customer = c.name AND o.amount < c.credit;

CREATE SINK left_semi_rows WITH (path = 'lookup-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id FROM orders o LEFT SEMI LOOKUP JOIN customers c ON o.customer = c.name AND o.amount < c.credit;

CREATE SINK several WITH (path = 'lookup-several-${ENGINE}.jsonl');
INSERT INTO several
SELECT o.id, l.sku FROM orders o LOOKUP JOIN lines l ON CAST(o.id AS INT) = l.order_id WITH (cache_ttl = 1m);

CREATE SINK computed WITH (path = 'lookup-computed-${ENGINE}.jsonl');
INSERT INTO computed
SELECT o.id, g.city FROM orders o LEFT LOOKUP JOIN good g ON o.customer = g.name;

CREATE SINK known WITH (path = 'lookup-known-${ENGINE}.jsonl');
INSERT INTO known
SELECT o.id FROM orders o SEMI JOIN lines l ON o.id = l.order_id;
