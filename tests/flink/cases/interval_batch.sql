CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3))
  WITH (path = 'data/payments.jsonl');

CREATE SINK full_rows WITH (path = 'interval_batch-full_rows-${ENGINE}.jsonl');
INSERT INTO full_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o FULL JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK left_anti_rows WITH (path = 'interval_batch-left_anti_rows-${ENGINE}.jsonl');
INSERT INTO left_anti_rows
SELECT o.id, o.ts FROM orders o LEFT ANTI JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;

CREATE SINK left_semi_rows WITH (path = 'interval_batch-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id, o.ts FROM orders o LEFT SEMI JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;
