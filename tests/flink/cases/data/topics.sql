CREATE STREAM orders (id BIGINT, customer STRING, amount DOUBLE, ts TIMESTAMP(3)) WITH (path = 'orders.csv');
CREATE SINK avro_orders WITH (connector = 'kafka', brokers = '${BROKERS}', topic = 'avro_orders', format = 'avro', registry = '${REGISTRY}');
INSERT INTO avro_orders SELECT * FROM orders;
