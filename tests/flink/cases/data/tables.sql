CREATE TABLE customers (name text PRIMARY KEY, city text, credit bigint);
INSERT INTO customers VALUES ('ann', 'Oslo', 50), ('bob', NULL, 5), ('eve', 'Rome', 0);
CREATE TABLE "Order Lines" (order_id bigint, sku text);
INSERT INTO "Order Lines" VALUES (1, 'x'), (1, 'y'), (7, 'x');
