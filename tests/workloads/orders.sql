-- SPDX-License-Identifier: GPL-2.0
-- Fill two tables, index them, and join them.

CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, cents INTEGER);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
INSERT INTO customers SELECT i, printf('customer-%x', i * 2654435761 % 1000003), i * 7 % 23 FROM n;

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 24000)
INSERT INTO orders
SELECT i, 1 + i * 48271 % 5000, printf('item-%d', i * 16807 % 1009), i * 69621 % 10000 FROM n;

CREATE INDEX orders_by_customer ON orders (customer);
CREATE INDEX orders_by_item ON orders (item, cents);

SELECT region, count(*), sum(cents), count(DISTINCT item)
FROM customers JOIN orders ON orders.customer = customers.id
GROUP BY region ORDER BY 3 DESC;

SELECT name, max(cents)
FROM orders JOIN customers ON orders.customer = customers.id
WHERE item LIKE 'item-1%'
GROUP BY name ORDER BY 2 DESC, 1 LIMIT 20;
