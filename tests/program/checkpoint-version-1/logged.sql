-- Its checkpoint was taken under --follow, which leaves each file's last row unread, as no line end follows it.
-- It is never made anew: every later version must resume from it.
CREATE STREAM a (id INT, k STRING, ts TIMESTAMP, WATERMARK FOR ts AS ts - 5s) WITH (path = 'a.csv');
CREATE STREAM b (id INT, k STRING, ts TIMESTAMP, WATERMARK FOR ts AS ts - 5s) WITH (path = 'b.csv');
CREATE SINK interval_rows WITH (path = 'out-interval.csv');
INSERT INTO interval_rows SELECT a.id, b.id AS b FROM a FULL JOIN b ON a.k = b.k AND date_diff_within(9s, a.ts, b.ts);
CREATE SINK window_rows WITH (path = 'out-window.csv');
INSERT INTO window_rows SELECT a.id, b.id AS b FROM hop(a, ts, 5s, 10s) a LEFT ONE TO ONE JOIN hop(b, ts, 5s, 10s) b ON a.k = b.k;
CREATE SINK asof_rows WITH (path = 'out-asof.csv');
INSERT INTO asof_rows SELECT a.id, b.id AS b FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.ts >= b.ts WITH (wait = 'watermark');
CREATE SINK latest_rows WITH (path = 'out-latest.csv');
INSERT INTO latest_rows SELECT a.id, b.id AS b FROM a LATEST JOIN b ON a.k = b.k;
CREATE SINK aggregate_rows WITH (path = 'out-aggregate.csv');
INSERT INTO aggregate_rows SELECT key, event_time, sum(a.id) AS s, list(b.id) AS l FROM a FULL AGGREGATE JOIN b ON a.k = b.k
  WITHIN 20s WITH (wait = 'watermark');
CREATE SINK group_rows WITH (path = 'out-group.csv');
INSERT INTO group_rows SELECT k, window_start, avg(id) AS a, min(k) AS m, set(id) AS s, stddev_pop(id) < 5 AS d, approx_count_distinct(id) AS c
  FROM hop(a, ts, 10s, 30s) GROUP BY k, window_start, window_end;
CREATE SINK sort_rows WITH (path = 'out-sort.csv');
INSERT INTO sort_rows SELECT id FROM a ORDER BY k, id LIMIT 7;
