CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/payments.jsonl');

CREATE SINK inner_rows WITH (path = 'sliding-inner_rows-${ENGINE}.jsonl');
INSERT INTO inner_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_end FROM hop(orders, ts, 1m, 2m, 10s) o INNER JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK left_rows WITH (path = 'sliding-left_rows-${ENGINE}.jsonl');
INSERT INTO left_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_end FROM hop(orders, ts, 1m, 2m, 10s) o LEFT JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK right_rows WITH (path = 'sliding-right_rows-${ENGINE}.jsonl');
INSERT INTO right_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_end FROM hop(orders, ts, 1m, 2m, 10s) o RIGHT JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK full_rows WITH (path = 'sliding-full_rows-${ENGINE}.jsonl');
INSERT INTO full_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_end FROM hop(orders, ts, 1m, 2m, 10s) o FULL JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK left_anti_rows WITH (path = 'sliding-left_anti_rows-${ENGINE}.jsonl');
INSERT INTO left_anti_rows
SELECT o.id, o.ts, window_end FROM hop(orders, ts, 1m, 2m, 10s) o LEFT ANTI JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK right_anti_rows WITH (path = 'sliding-right_anti_rows-${ENGINE}.jsonl');
INSERT INTO right_anti_rows
SELECT p.paid, p.ts AS paid_at, window_end FROM hop(orders, ts, 1m, 2m, 10s) o RIGHT ANTI JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK full_anti_rows WITH (path = 'sliding-full_anti_rows-${ENGINE}.jsonl');
INSERT INTO full_anti_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_end FROM hop(orders, ts, 1m, 2m, 10s) o FULL ANTI JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;

CREATE SINK left_semi_rows WITH (path = 'sliding-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id, o.ts, window_end FROM hop(orders, ts, 1m, 2m, 10s) o LEFT SEMI JOIN hop(payments, ts, 1m, 2m, 10s) p ON o.customer = p.payer;
