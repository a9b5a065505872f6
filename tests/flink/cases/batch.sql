CREATE STREAM visits WITH (path = 'data/visits/*.csv');

CREATE SINK visitors WITH (path = 'batch-visitors-${ENGINE}.jsonl');
INSERT INTO visitors
SELECT DISTINCT customer FROM visits;

CREATE SINK middle WITH (path = 'batch-middle-${ENGINE}.jsonl');
INSERT INTO middle
SELECT median(amount) AS amount, count(*) AS n FROM 'data/orders.csv';

SELECT customer, sum(amount) AS amount FROM 'data/orders.csv' GROUP BY customer ORDER BY amount DESC LIMIT 2 OFFSET 1;
