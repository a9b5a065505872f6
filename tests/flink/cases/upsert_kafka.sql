CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'orders', idle_timeout = 1m);
CREATE STREAM cities (name STRING PRIMARY KEY, city STRING)
  WITH (connector = 'upsert-kafka', brokers = '${BROKERS}', topic = 'cities');
CREATE STREAM rates (currency STRING, rate DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m, PRIMARY KEY (currency))
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'rates');

CREATE SINK located (PRIMARY KEY (id)) WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'located_${ENGINE}');
INSERT INTO located
SELECT o.id, c.city FROM orders o LEFT JOIN cities c ON o.customer = c.name WHERE o.id IS NOT NULL;

CREATE SINK converted WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'converted_${ENGINE}');
INSERT INTO converted
SELECT o.id, r.rate FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency;
