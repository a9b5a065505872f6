CREATE STREAM orders (id BIGINT, customer STRING, amount DOUBLE, ts TIMESTAMP(3))
  WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'avro_orders', format = 'avro', registry = '${REGISTRY}');

CREATE SINK large WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'large_${ENGINE}', format = 'avro', registry = '${REGISTRY}');
INSERT INTO large
SELECT * FROM orders WHERE amount > 5;
