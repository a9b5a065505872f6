CREATE STREAM orders (id BIGINT, customer STRING, currency STRING, amount DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1m)
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'orders', idle_timeout = 1m);
CREATE STREAM cities (name STRING PRIMARY KEY, city STRING)
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'city_changes', format = 'debezium-json');

SELECT o.id, c.city FROM orders o LEFT LATEST JOIN cities c ON o.customer = c.name;
