CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/payments.jsonl');

CREATE SINK inner_rows WITH (path = 'interval-inner_rows-${ENGINE}.jsonl');
INSERT INTO inner_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o INNER JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK left_rows WITH (path = 'interval-left_rows-${ENGINE}.jsonl');
INSERT INTO left_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o LEFT JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK right_rows WITH (path = 'interval-right_rows-${ENGINE}.jsonl');
INSERT INTO right_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o RIGHT JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK full_rows WITH (path = 'interval-full_rows-${ENGINE}.jsonl');
INSERT INTO full_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o FULL JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK left_anti_rows WITH (path = 'interval-left_anti_rows-${ENGINE}.jsonl');
INSERT INTO left_anti_rows
SELECT o.id, o.ts FROM orders o LEFT ANTI JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK right_anti_rows WITH (path = 'interval-right_anti_rows-${ENGINE}.jsonl');
INSERT INTO right_anti_rows
SELECT p.paid, p.ts AS paid_at FROM orders o RIGHT ANTI JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK full_anti_rows WITH (path = 'interval-full_anti_rows-${ENGINE}.jsonl');
INSERT INTO full_anti_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o FULL ANTI JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK left_semi_rows WITH (path = 'interval-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id, o.ts FROM orders o LEFT SEMI JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK open_bounds WITH (path = 'interval-open_bounds-${ENGINE}.jsonl');
INSERT INTO open_bounds
SELECT o.id, p.paid FROM orders o LEFT JOIN payments p
  ON o.customer = p.payer AND p.ts > o.ts - 150s AND p.ts < o.ts + 20s AND o.amount > p.paid;

CREATE SINK no_key WITH (path = 'interval-no_key-${ENGINE}.jsonl');
INSERT INTO no_key
SELECT o.id, p.paid FROM orders o JOIN payments p ON date_diff_within(10s, o.ts, p.ts);
