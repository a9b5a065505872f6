"""The eight main workloads, over four streams and a reference table."""

from dataclasses import replace

from generate import NUMBERS, stream
from model import Table, Workload, columns

ORDER_ID = "1000000000000 + scrambled(i) * 7919"
CUSTOMER_ID = "pick(i, 1, 1050000)"  # One in 21 is unknown.
SKU = "word(pick(i, 2, 20000), 8, 14)"
AMOUNT = "money(i, 3, 500)"
# Payment i is for order i, a few seconds later, but that one in ten names no order.
STRAY = "(pick(i, 4, 10) = 0)::BIGINT"
PAID_AFTER_MS = "least(-3000 * ln(1 - uniform(i, 5)), 30000)::BIGINT"
PAID_AT_MS = f"i // 10 + {PAID_AFTER_MS}"
METHOD = "one_of(i, 6, ['card', 'transfer', 'wallet', 'voucher'])"


def symbol_number(salt: int) -> str:
    """One of 5,000, each as frequent as 1 / (its number + 10)."""
    return f"floor(10 * pow(501, uniform(i, {salt})))::BIGINT - 10"


ORDERS = Table(
    "orders",
    "orders.csv",
    columns("order_id BIGINT, customer_id BIGINT, sku STRING, amount DOUBLE, ts TIMESTAMP(3)"),
    stream(f"{ORDER_ID}, {CUSTOMER_ID}, {SKU}, {AMOUNT}", salt=10),
)
PAYMENTS = Table(
    "payments",
    "payments.csv",
    columns(
        "payment_id BIGINT, order_id BIGINT, customer_id BIGINT, method STRING, paid DOUBLE, ts TIMESTAMP(3)"
    ),
    stream(f"i, {ORDER_ID} + {STRAY}, {CUSTOMER_ID}, {METHOD}, {AMOUNT}", salt=11, ms=PAID_AT_MS),
)
TRADES = Table(
    "trades",
    "trades.csv",
    columns("trade_id BIGINT, symbol STRING, price DOUBLE, quantity BIGINT, ts TIMESTAMP(3)"),
    stream(
        "i, ticker(n), money(i, 13, 900), 1 + pick(i, 14, 4999)",
        salt=15,
        source=f"(SELECT i, {symbol_number(12)} AS n FROM {NUMBERS})",
    ),
)
QUOTES = Table(
    "quotes",
    "quotes.csv",
    columns("quote_id BIGINT, symbol STRING, bid DOUBLE, ask DOUBLE, ts TIMESTAMP(3)"),
    stream(
        "i, ticker(n), money(i, 17, 900), round(money(i, 17, 900) + 0.05, 2)",
        salt=18,
        # Engines break ties differently, so no symbol is quoted twice in one millisecond.
        source=f"(SELECT min(i) AS i, n FROM (SELECT i, {symbol_number(16)} AS n FROM {NUMBERS})"
        " GROUP BY i // 10, n)",
    ),
)


def customers(count: str) -> str:
    return (
        "SELECT i, word(pick(i, 19, 50000), 6, 18), pick(i, 20, 500)"
        f" FROM range({count}) numbers(i) ORDER BY draw(i, 21), i"
    )


CUSTOMERS = Table(
    "customers",
    "customers.csv",
    columns("customer_id BIGINT, name STRING, region BIGINT"),
    customers("1000000"),
    delay_s=None,
)
SALES = (ORDERS, PAYMENTS)
MARKET = (TRADES, QUOTES)

QUOTED = "SELECT t.trade_id AS a, q.quote_id AS b, t.symbol, t.price, q.bid, q.ask, t.ts FROM trades t"
ASOF = f"{QUOTED} ASOF LEFT JOIN quotes q ON t.symbol = q.symbol AND t.ts >= q.ts"
NEAR = "ON t.symbol = q.symbol AND q.ts BETWEEN t.ts - INTERVAL '0.010' SECOND AND t.ts"
HOT = f"{QUOTED} JOIN quotes q {NEAR}"
# Left to itself DuckDB would compare every trade of a symbol with every quote, so it is given time buckets.
HOT_IN_BUCKETS = (
    f"{QUOTED} JOIN (SELECT *, unnest([epoch_ms(ts) // 10, epoch_ms(ts) // 10 + 1]) AS bucket FROM quotes) q"
    f" {NEAR} AND epoch_ms(t.ts) // 10 = q.bucket"
)

PAID = "SELECT o.order_id AS a, p.payment_id AS b, o.sku, o.amount, p.`method`, p.paid, o.ts FROM"
IN_TEN_SECONDS = "p.ts BETWEEN o.ts AND o.ts + INTERVAL '10' SECOND"
INTERVAL = f"{PAID} orders o LEFT JOIN payments p ON o.order_id = p.order_id AND {IN_TEN_SECONDS}"
KEYED = f"{PAID} orders o JOIN payments p ON o.order_id = p.order_id"
TUMBLE = "TABLE(TUMBLE(TABLE {}, DESCRIPTOR(ts), INTERVAL '10' SECOND))"
WINDOW = (
    f"{PAID} {TUMBLE.format('orders')} o JOIN {TUMBLE.format('payments')} p"
    " ON o.customer_id = p.customer_id AND o.window_start = p.window_start AND o.window_end = p.window_end"
)
WINDOW_BY_DIVISION = (
    f"{PAID} orders o JOIN payments p ON o.customer_id = p.customer_id"
    " AND epoch_ms(o.ts) // 10000 = epoch_ms(p.ts) // 10000"
)
LOOKUP = (
    "SELECT o.order_id AS a, c.region AS b, o.sku, o.amount, c.name, o.ts"
    " FROM orders o JOIN customers c ON o.customer_id = c.customer_id"
)
LATEST = LOOKUP.replace("JOIN", "LATEST JOIN")
AGGREGATE = (
    "SELECT key AS a, count(o.amount) * 1000 + count(p.paid) AS b, max(p.paid) AS `top`, event_time AS ts"
    " FROM orders o FULL AGGREGATE JOIN payments p ON o.customer_id = p.customer_id"
    " WITHIN INTERVAL '30' SECOND"
)
OVER = (
    "SELECT customer_id AS a, count(o) OVER w * 1000 + count(p) OVER w AS b, max(p) OVER w AS `top`, ts FROM"
    " (SELECT customer_id, amount AS o, CAST(NULL AS DOUBLE) AS p, ts FROM orders"
    " UNION ALL SELECT customer_id, CAST(NULL AS DOUBLE), paid, ts FROM payments)"
    " WINDOW w AS (PARTITION BY customer_id ORDER BY ts"
    " RANGE BETWEEN INTERVAL '30' SECOND PRECEDING AND CURRENT ROW)"
)
TEMPORAL = f"{QUOTED} LEFT JOIN quotes FOR SYSTEM_TIME AS OF t.ts AS q ON t.symbol = q.symbol"
SALES_AS_JSON = tuple(replace(table, file=f"{table.name}.jsonl") for table in SALES)

WORKLOADS = [
    Workload("asof", MARKET, ASOF, ASOF, TEMPORAL, on_polars=True, on_floor=True),
    Workload("interval", SALES, INTERVAL, INTERVAL, INTERVAL, on_polars=True, on_floor=True),
    Workload("interval-json", SALES_AS_JSON, INTERVAL, INTERVAL, INTERVAL, on_polars=True),
    Workload("interval-hot", MARKET, HOT, HOT_IN_BUCKETS, HOT, on_polars=True),
    Workload("window", SALES, WINDOW, WINDOW_BY_DIVISION, WINDOW, on_polars=True, on_floor=True),
    Workload("keyed", SALES, KEYED, KEYED, KEYED, on_polars=True, on_floor=True),
    Workload("latest", (ORDERS, CUSTOMERS), LATEST, LOOKUP, LOOKUP, on_polars=True, on_floor=True),
    Workload("aggregate", SALES, AGGREGATE, OVER, OVER, on_polars=True),
]
