CREATE STREAM ticks (WATERMARK FOR ts AS ts - 1s) WITH (path = 'data/ticks.csv');
CREATE VIEW a AS SELECT * FROM ticks WHERE side = 'a';
CREATE VIEW b AS SELECT * FROM ticks WHERE side = 'b';

CREATE SINK pairs WITH (path = 'microseconds-pairs-${ENGINE}.jsonl');
INSERT INTO pairs
SELECT a.ts, b.ts AS later FROM a LEFT JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + 1s;

CREATE SINK counts WITH (path = 'microseconds-counts-${ENGINE}.jsonl');
INSERT INTO counts
SELECT window_start, count(*) AS n, max(ts) AS latest FROM tumble(ticks, ts, 1s) GROUP BY window_start;
