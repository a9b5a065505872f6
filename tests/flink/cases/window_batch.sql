CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3))
  WITH (path = 'data/payments.jsonl');

CREATE SINK full_rows WITH (path = 'window_batch-full_rows-${ENGINE}.jsonl');
INSERT INTO full_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_end FROM hop(orders, ts, 1m, 2m, 10s) o FULL JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK left_semi_rows WITH (path = 'window_batch-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id, o.ts, window_end FROM hop(orders, ts, 1m, 2m, 10s) o LEFT SEMI JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK counts WITH (path = 'window_batch-counts-${ENGINE}.jsonl');
INSERT INTO counts
SELECT window_start, count(*) AS n FROM tumble(orders, ts, 1m) GROUP BY window_start;
