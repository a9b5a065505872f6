CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/payments.jsonl');

CREATE SINK totals WITH (path = 'aggregate_join-totals-${ENGINE}.jsonl');
INSERT INTO totals
SELECT key, event_time, branch, sum(o.amount) AS ordered, count(p.*) AS payments, avg(p.paid) AS mean,
  max(o.amount) WITHIN 30s AS recent, count(DISTINCT o.currency) AS currencies, count(*) AS events
FROM orders o FULL AGGREGATE JOIN payments p ON o.customer = p.payer WITHIN 2m;

CREATE SINK per_order WITH (path = 'aggregate_join-per_order-${ENGINE}.jsonl');
INSERT INTO per_order
SELECT o.id, sum(p.paid) AS paid
FROM orders o LEFT AGGREGATE JOIN payments p ON o.customer = p.payer AND p.paid > 1 WITHIN 2m;

CREATE SINK lists WITH (path = 'aggregate_join-lists-${ENGINE}.jsonl');
INSERT INTO lists
SELECT key, event_time, list(p.paid) AS paid, first(p.paid) AS earliest, last(p.paid) AS latest, set(o.currency) AS currencies,
  list({'id': o.id, 'amount': o.amount}) AS orders, stddev(p.paid) AS spread
FROM orders o FULL AGGREGATE JOIN payments p ON o.customer = p.payer WITHIN 100s;
