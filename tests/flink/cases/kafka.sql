CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'orders', idle_timeout = 1m);
CREATE STREAM payments (order_id BIGINT, payer STRING, paid INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'payments', format = 'csv');

CREATE SINK unpaid WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'unpaid_${ENGINE}', key_fields = 'id');
INSERT INTO unpaid
SELECT o.* FROM orders o LEFT ANTI JOIN payments p ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 1m
WHERE o.id IS NOT NULL;

CREATE SINK offsets WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'offsets_${ENGINE}', format = 'csv');
INSERT INTO offsets
SELECT _topic AS topic, _offset AS place, payer FROM payments;
