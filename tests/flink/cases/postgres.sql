CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/orders.csv');
CREATE STREAM customers (name STRING PRIMARY KEY, city STRING)
  WITH (connector = 'postgres', url = 'postgresql://tenon@${DATABASE}/postgres', password = '${PASSWORD}', table = 'customers');

CREATE SINK totals (PRIMARY KEY (name))
  WITH (connector = 'postgres', url = 'postgresql://tenon@${DATABASE}/postgres', password = '${PASSWORD}', table = 'totals_${ENGINE}');
INSERT INTO totals
SELECT c.name, sum(o.amount) AS total, max(o.ts) AS latest FROM orders o JOIN customers c ON o.customer = c.name GROUP BY c.name;
