CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/orders.csv');
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (path = 'data/payments.jsonl');
CREATE VIEW ordered AS SELECT window_start, window_end, customer, sum(amount) AS total FROM tumble(orders, ts, 2m) GROUP BY ALL;
CREATE VIEW settled AS SELECT window_start, window_end, payer, sum(paid) AS total FROM tumble(payments, ts, 2m) GROUP BY ALL;

CREATE SINK sliding WITH (path = 'groups-sliding-${ENGINE}.jsonl');
INSERT INTO sliding
SELECT window_start, payer, count(*) AS n, avg(paid) AS mean, min(ts) AS earliest, count(DISTINCT order_id) AS orders,
  count_if(paid > 5) AS large, sum(paid) FILTER (WHERE paid < 10) AS small, stddev_samp(paid) AS spread, var_pop(paid) AS variance
FROM hop(payments, ts, 1m, 3m) WHERE paid <> 9 GROUP BY window_start, window_end, payer HAVING sum(paid) > 1;

CREATE SINK joined WITH (path = 'groups-joined-${ENGINE}.jsonl');
INSERT INTO joined
SELECT o.window_end, o.customer, o.total - s.total AS open FROM ordered o LEFT JOIN settled s ON o.customer = s.payer;

CREATE SINK regrouped WITH (path = 'groups-regrouped-${ENGINE}.jsonl');
INSERT INTO regrouped
SELECT window_start, max(total) AS most FROM ordered GROUP BY window_start, window_end;

CREATE SINK sets WITH (path = 'groups-sets-${ENGINE}.jsonl');
INSERT INTO sets
SELECT window_start, set(customer) AS customers FROM tumble(orders, ts, 1m) GROUP BY window_start;

CREATE SINK each_window WITH (path = 'groups-each_window-${ENGINE}.jsonl');
INSERT INTO each_window
SELECT id, ts, window_end FROM hop(orders, ts, 2m, 3m);
