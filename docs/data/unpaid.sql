SELECT o.id, o.amount
FROM 'orders.csv' o LEFT ANTI JOIN 'payments.csv' p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 10m;
