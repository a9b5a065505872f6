CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/orders.csv');
CREATE STREAM rates (currency STRING, rate DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/rates.csv');

SELECT 'INNER' AS kind, o.id, r.rate AS rate FROM orders o INNER LATEST JOIN rates r ON o.currency = r.currency
UNION ALL
SELECT 'LEFT' AS kind, o.id, r.rate AS rate FROM orders o LEFT LATEST JOIN rates r ON o.currency = r.currency
UNION ALL
SELECT 'LEFT ANTI' AS kind, o.id, 0e0 AS rate FROM orders o LEFT ANTI LATEST JOIN rates r ON o.currency = r.currency
UNION ALL
SELECT 'LEFT SEMI' AS kind, o.id, 0e0 AS rate FROM orders o LEFT SEMI LATEST JOIN rates r ON o.currency = r.currency;
