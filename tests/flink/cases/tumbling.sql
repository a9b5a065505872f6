CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/payments.jsonl');

CREATE SINK inner_rows WITH (path = 'tumbling-inner_rows-${ENGINE}.jsonl');
INSERT INTO inner_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_start FROM tumble(orders, ts, 1m) o INNER JOIN tumble(payments, ts, 1m) p ON o.id = p.order_id;

CREATE SINK left_rows WITH (path = 'tumbling-left_rows-${ENGINE}.jsonl');
INSERT INTO left_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_start FROM tumble(orders, ts, 1m) o LEFT JOIN tumble(payments, ts, 1m) p ON o.id = p.order_id;

CREATE SINK right_rows WITH (path = 'tumbling-right_rows-${ENGINE}.jsonl');
INSERT INTO right_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_start FROM tumble(orders, ts, 1m) o RIGHT JOIN tumble(payments, ts, 1m) p ON o.id = p.order_id;

CREATE SINK full_rows WITH (path = 'tumbling-full_rows-${ENGINE}.jsonl');
INSERT INTO full_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_start FROM tumble(orders, ts, 1m) o FULL JOIN tumble(payments, ts, 1m) p ON o.id = p.order_id;

CREATE SINK left_anti_rows WITH (path = 'tumbling-left_anti_rows-${ENGINE}.jsonl');
INSERT INTO left_anti_rows
SELECT o.id, o.ts, window_start FROM tumble(orders, ts, 1m) o LEFT ANTI JOIN tumble(payments, ts, 1m) p ON o.id = p.order_id;

CREATE SINK right_anti_rows WITH (path = 'tumbling-right_anti_rows-${ENGINE}.jsonl');
INSERT INTO right_anti_rows
SELECT p.paid, p.ts AS paid_at, window_start FROM tumble(orders, ts, 1m) o RIGHT ANTI JOIN tumble(payments, ts, 1m) p ON o.id = p.order_id;

CREATE SINK full_anti_rows WITH (path = 'tumbling-full_anti_rows-${ENGINE}.jsonl');
INSERT INTO full_anti_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at, window_start FROM tumble(orders, ts, 1m) o FULL ANTI JOIN tumble(payments, ts, 1m) p ON o.id = p.order_id;

CREATE SINK left_semi_rows WITH (path = 'tumbling-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id, o.ts, window_start FROM tumble(orders, ts, 1m) o LEFT SEMI JOIN tumble(payments, ts, 1m) p ON o.id = p.order_id;
