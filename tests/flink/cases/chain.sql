CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/payments.jsonl');
CREATE STREAM rates (currency STRING, rate DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/rates.csv');
CREATE VIEW paid AS
SELECT o.id, o.currency, o.ts, p.paid FROM orders o LEFT JOIN payments p ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m;
CREATE VIEW in_dollars AS
SELECT p.id, p.ts, p.paid * r.rate AS dollars FROM paid p ASOF JOIN rates r ON p.currency = r.currency AND p.ts >= r.ts;
CREATE VIEW events AS SELECT ts, customer FROM orders UNION ALL SELECT ts, payer FROM payments;

CREATE SINK revenue_csv WITH (path = 'chain-revenue_csv-${ENGINE}.csv');
INSERT INTO revenue_csv
SELECT window_start, count(dollars) AS n FROM tumble(in_dollars, ts, 2m) GROUP BY window_start;

CREATE SINK busy WITH (path = 'chain-busy-${ENGINE}.jsonl');
INSERT INTO busy
SELECT window_end, customer, count(*) AS n FROM tumble(events, ts, 5m) GROUP BY ALL;

SELECT * FROM in_dollars WHERE dollars > 2;
