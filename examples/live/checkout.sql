-- Each order with its payment, as soon as that comes; or with none, once five seconds have passed.

CREATE STREAM orders (
  id BIGINT, customer STRING, amount DECIMAL(8, 2), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - 1s
) WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'orders', idle_timeout = 3s);

CREATE STREAM payments (
  order_id BIGINT, method STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - 1s
) WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'payments', idle_timeout = 3s);

SELECT o.ts AS ordered, o.id, o.customer, o.amount,
       COALESCE(p.method, 'UNPAID') AS payment, date_diff('millisecond', o.ts, p.ts) AS after_ms
FROM orders o LEFT JOIN payments p ON p.order_id = o.id AND p.ts BETWEEN o.ts AND o.ts + 5s;
