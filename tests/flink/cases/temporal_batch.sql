CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/orders.csv');
CREATE STREAM rates (currency STRING, rate DOUBLE, ts TIMESTAMP(3))
  WITH (path = 'data/rates.csv');

CREATE SINK inner_rows WITH (path = 'temporal_batch-inner_rows-${ENGINE}.jsonl');
INSERT INTO inner_rows
SELECT o.id, o.ts, r.rate, r.ts AS since FROM orders o ASOF INNER JOIN rates r ON o.currency = r.currency AND o.ts >= r.ts;

CREATE SINK left_rows WITH (path = 'temporal_batch-left_rows-${ENGINE}.jsonl');
INSERT INTO left_rows
SELECT o.id, o.ts, r.rate, r.ts AS since FROM orders o ASOF LEFT JOIN rates r ON o.currency = r.currency AND o.ts >= r.ts;

CREATE SINK left_anti_rows WITH (path = 'temporal_batch-left_anti_rows-${ENGINE}.jsonl');
INSERT INTO left_anti_rows
SELECT o.id, o.ts FROM orders o ASOF LEFT ANTI JOIN rates r ON o.currency = r.currency AND o.ts >= r.ts;

CREATE SINK left_semi_rows WITH (path = 'temporal_batch-left_semi_rows-${ENGINE}.jsonl');
INSERT INTO left_semi_rows
SELECT o.id, o.ts FROM orders o ASOF LEFT SEMI JOIN rates r ON o.currency = r.currency AND o.ts >= r.ts;

CREATE SINK tolerant WITH (path = 'temporal_batch-tolerant-${ENGINE}.jsonl');
INSERT INTO tolerant
SELECT o.id, r.rate FROM orders o ASOF LEFT JOIN rates r
  ON o.currency = r.currency AND o.ts >= r.ts AND r.rate > 0 AND o.amount > 5 WITH (tolerance = 4m);

CREATE SINK tested_pair WITH (path = 'temporal_batch-tested_pair-${ENGINE}.jsonl');
INSERT INTO tested_pair
SELECT o.id, r.rate FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r
  ON o.currency = r.currency AND o.amount > r.rate * 5;

CREATE SINK strict WITH (path = 'temporal_batch-strict-${ENGINE}.jsonl');
INSERT INTO strict
SELECT o.id, r.rate FROM orders o ASOF JOIN rates r ON o.currency = r.currency AND o.ts + 5s > r.ts;
