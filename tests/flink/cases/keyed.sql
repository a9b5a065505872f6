CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3))
  WITH (path = 'data/payments.jsonl');

CREATE SINK inner_rows WITH (path = 'keyed-inner_rows-${ENGINE}.jsonl');
INSERT INTO inner_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o INNER JOIN payments p ON o.id = p.order_id AND p.paid > 1;

CREATE SINK left_rows WITH (path = 'keyed-left_rows-${ENGINE}.jsonl');
INSERT INTO left_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o LEFT JOIN payments p ON o.id = p.order_id AND p.paid > 1;

CREATE SINK right_rows WITH (path = 'keyed-right_rows-${ENGINE}.jsonl');
INSERT INTO right_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o RIGHT JOIN payments p ON o.id = p.order_id AND p.paid > 1;

CREATE SINK full_rows WITH (path = 'keyed-full_rows-${ENGINE}.jsonl');
INSERT INTO full_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o FULL JOIN payments p ON o.id = p.order_id AND p.paid > 1;

CREATE SINK left_anti_rows WITH (path = 'keyed-left_anti_rows-${ENGINE}.jsonl');
INSERT INTO left_anti_rows
SELECT o.id, o.ts FROM orders o LEFT ANTI JOIN payments p ON o.id = p.order_id AND p.paid > 1;

CREATE SINK right_anti_rows WITH (path = 'keyed-right_anti_rows-${ENGINE}.jsonl');
INSERT INTO right_anti_rows
SELECT p.paid, p.ts AS paid_at FROM orders o RIGHT ANTI JOIN payments p ON o.id = p.order_id AND p.paid > 1;

CREATE SINK full_anti_rows WITH (path = 'keyed-full_anti_rows-${ENGINE}.jsonl');
INSERT INTO full_anti_rows
SELECT o.id, o.ts, p.paid, p.ts AS paid_at FROM orders o FULL ANTI JOIN payments p ON o.id = p.order_id AND p.paid > 1;

CREATE SINK left_semi_rows WITH (path = 'keyed-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id, o.ts FROM orders o LEFT SEMI JOIN payments p ON o.id = p.order_id AND p.paid > 1;

CREATE SINK null_keys WITH (path = 'keyed-null_keys-${ENGINE}.jsonl');
INSERT INTO null_keys
SELECT o.ts, p.paid FROM orders o FULL ANTI JOIN payments p ON o.customer IS NOT DISTINCT FROM p.payer;
