CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'orders', idle_timeout = 1m);
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'payments', format = 'csv');

SELECT 'INNER' AS kind, o.id AS id, p.paid AS paid FROM orders o INNER JOIN payments p ON o.id = p.order_id
UNION ALL
SELECT 'LEFT' AS kind, o.id AS id, p.paid AS paid FROM orders o LEFT JOIN payments p ON o.id = p.order_id
UNION ALL
SELECT 'RIGHT' AS kind, o.id AS id, p.paid AS paid FROM orders o RIGHT JOIN payments p ON o.id = p.order_id
UNION ALL
SELECT 'FULL' AS kind, o.id AS id, p.paid AS paid FROM orders o FULL JOIN payments p ON o.id = p.order_id
UNION ALL
SELECT 'LEFT ANTI' AS kind, o.id AS id, NULL AS paid FROM orders o LEFT ANTI JOIN payments p ON o.id = p.order_id
UNION ALL
SELECT 'RIGHT ANTI' AS kind, NULL AS id, p.paid AS paid FROM orders o RIGHT ANTI JOIN payments p ON o.id = p.order_id
UNION ALL
SELECT 'FULL ANTI' AS kind, o.id AS id, p.paid AS paid FROM orders o FULL ANTI JOIN payments p ON o.id = p.order_id
UNION ALL
SELECT 'LEFT SEMI' AS kind, o.id AS id, NULL AS paid FROM orders o LEFT SEMI JOIN payments p ON o.id = p.order_id;
