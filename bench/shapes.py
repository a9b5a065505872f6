"""Other shapes of data and of query, to find what falls off a cliff. No result is over twice its input."""

from dataclasses import replace

from generate import NUMBERS, stream
from joins import (
    AMOUNT,
    ASOF,
    CUSTOMER_ID,
    CUSTOMERS,
    IN_TEN_SECONDS,
    INTERVAL,
    LATEST,
    LOOKUP,
    MARKET,
    METHOD,
    ORDER_ID,
    ORDERS,
    PAID,
    PAID_AFTER_MS,
    PAID_AT_MS,
    PAYMENTS,
    QUOTES,
    SALES,
    SKU,
    STRAY,
    TRADES,
    customers,
)
from model import Table, Workload, columns

PAID_ORDER_ID = f"({ORDER_ID} + {STRAY})"
DAYS = 2500


def variant(shape: str, table: Table, select: str, **types: str) -> Table:
    """The table with other rows. `types` changes a column, or adds one before `ts`."""
    changed = table.columns | types
    if "ts" in changed:
        changed["ts"] = changed.pop("ts")
    return replace(table, file=f"{shape}-{table.file}", columns=changed, select=select)


def orders(order_id: str = ORDER_ID, sku: str = SKU, more: str = "") -> str:
    return stream(f"{order_id}, {CUSTOMER_ID}, {sku}, {AMOUNT}{more}", salt=10)


def payments(order_id: str = PAID_ORDER_ID, more: str = "") -> str:
    return stream(f"i, {order_id}, {CUSTOMER_ID}, {METHOD}, {AMOUNT}{more}", salt=11, ms=PAID_AT_MS)


def same_query(name: str, inputs: tuple[Table, ...], query: str, *, inferred: bool = False) -> Workload:
    return Workload(name, inputs, query, query, inferred=inferred)


def long_keys() -> Workload:
    """Keys of 63 bytes, of which the first 31 never differ."""
    key = "'https://shop.example/v2/orders/' || md5(({})::VARCHAR)"
    inputs = (
        variant("long-keys", ORDERS, orders(key.format(ORDER_ID)), order_id="STRING"),
        variant("long-keys", PAYMENTS, payments(key.format(PAID_ORDER_ID)), order_id="STRING"),
    )
    return same_query("long-keys", inputs, INTERVAL)


def composite_keys() -> Workload:
    """A string and two integers, none of which tells the orders apart alone."""
    shop, number = ", word(pick(i, 30, 200), 6, 12)", "scrambled(i) % 1000"
    inputs = (
        variant("composite-keys", ORDERS, orders(number, more=shop), shop="STRING"),
        variant("composite-keys", PAYMENTS, payments(f"{number} + {STRAY}", more=shop), shop="STRING"),
    )
    query = f"{INTERVAL} AND o.shop = p.shop AND o.customer_id = p.customer_id"
    return same_query("composite-keys", inputs, query)


def wide() -> Workload:
    """Orders of 50 columns, all of which are in the result."""
    kinds = [
        ("BIGINT", "pick(i, {}, 100000)"),
        ("DOUBLE", "money(i, {}, 1000)"),
        ("STRING", "one_of(i, {}, ['north', 'south', 'east', 'west', 'unknown', NULL])"),
    ]
    added = {f"c{number}": kinds[number % len(kinds)] for number in range(50 - len(ORDERS.columns))}
    values = "".join(", " + value.format(100 + salt) for salt, (_, value) in enumerate(added.values()))
    table = variant("wide", ORDERS, orders(more=values), **{name: kind for name, (kind, _) in added.items()})
    return same_query(
        "wide", (table, PAYMENTS), INTERVAL.replace(PAID, "SELECT o.*, p.payment_id, p.paid FROM")
    )


def quoted() -> Workload:
    """Every field in quotes, and text with commas, quotes and line ends in it."""
    sku = f"""{SKU} || one_of(i, 31, [', boxed', ' 15" screen', ', "new"', chr(10) || 'fragile', ' plain'])"""
    tables = (variant("quoted", ORDERS, orders(sku=sku)), variant("quoted", PAYMENTS, payments()))
    return same_query("quoted", tuple(replace(table, quote_all=True) for table in tables), INTERVAL)


def doubles() -> Workload:
    """Doubles of up to 17 digits, both passed on and computed."""
    place = ", uniform(i, {}) * 90, uniform(i, {}) * 180"
    inputs = (
        variant("doubles", ORDERS, orders(more=place.format(32, 33)), x="DOUBLE", y="DOUBLE"),
        variant("doubles", PAYMENTS, payments(more=place.format(34, 35)), x="DOUBLE", y="DOUBLE"),
    )
    select = "SELECT o.order_id AS a, p.payment_id AS b, o.x, o.y, p.x - o.x AS dx, p.y - o.y AS dy FROM"
    return same_query("doubles", inputs, INTERVAL.replace(PAID, select))


def nested_json() -> Workload:
    """The key is two levels down, and the result has a row and an array."""
    left = Table(
        "orders",
        "nested-orders.jsonl",
        {
            "order_id": "BIGINT",
            "customer": "ROW<id BIGINT, address ROW<city STRING, zip BIGINT>>",
            "items": "ARRAY<ROW<sku STRING, price DOUBLE>>",
            "ts": "TIMESTAMP(3)",
        },
        stream(
            f"{ORDER_ID},"
            f" {{id: {CUSTOMER_ID},"
            f" address: {{city: word(pick(i, 36, 900), 5, 12), zip: pick(i, 37, 99999)}}}},"
            f" [{{sku: {SKU}, price: {AMOUNT}}}, {{sku: 'POST', price: 4.5::DOUBLE}}][:1 + pick(i, 38, 2)]",
            salt=10,
        ),
    )
    right = Table(
        "payments",
        "nested-payments.jsonl",
        {"id": "BIGINT", "detail": "ROW<paid DOUBLE, invoice ROW<order_id BIGINT>>", "ts": "TIMESTAMP(3)"},
        stream(f"i, {{paid: {AMOUNT}, invoice: {{order_id: {PAID_ORDER_ID}}}}}", salt=11, ms=PAID_AT_MS),
    )
    query = (
        "SELECT o.order_id AS a, p.id AS b, o.customer.address AS address, o.items,"
        " p.detail.paid AS paid, o.ts"
        f" FROM orders o LEFT JOIN payments p ON o.order_id = p.detail.invoice.order_id AND {IN_TEN_SECONDS}"
    )
    return same_query("nested-json", (left, right), query)


def market(shape: str, symbol: str, time: str, order: str) -> tuple[Table, ...]:
    """Trades and quotes, by formulas over `i` and `salt`. No two quotes have one time."""
    rows = f"SELECT i, ticker(n), money(i, salt, 900), {{}}, {time} FROM"
    rows += f" (SELECT *, {symbol} AS n FROM (SELECT i, {{}} AS salt FROM {NUMBERS})) ORDER BY {order}, i"
    return (
        variant(shape, TRADES, rows.format("1 + pick(i, 14, 4999)", 40), ts="TIMESTAMP(6)"),
        variant(shape, QUOTES, rows.format("money(i, 17, 900)", 50), ts="TIMESTAMP(6)"),
    )


def skewed(shape: str, symbol: str) -> Workload:
    time, order = "in_us(i * 100 + pick(i, salt + 2, 100))", "i // 10 + pick(i, salt + 3, 2000)"
    return same_query(shape, market(shape, symbol, time, order), ASOF)


def daily_files(name: str, delay_s: int | None) -> Workload:
    """A file for each day, sorted by symbol and then by time."""
    per_day = f"((row_count() + {DAYS - 1}) // {DAYS})"
    time = f"in_us(i // {per_day} * 86400000000 + i % {per_day} * (23400000000 // {per_day}))"
    tables = market("daily", "pick(i, salt + 1, 100)", time, f"i // {per_day}, ticker(n)")
    inputs = tuple(replace(t, file=f"daily-{t.name}/*.csv", parts=DAYS, delay_s=delay_s) for t in tables)
    return same_query(name, inputs, ASOF)


def many_keys() -> Workload:
    """Twice as many keys as a stream has rows: ten million by default."""
    keys = "2 * row_count()"
    inputs = (
        variant("many-keys", ORDERS, stream(f"{ORDER_ID}, pick(i, 1, {keys}), {SKU}, {AMOUNT}", salt=10)),
        variant("many-keys", CUSTOMERS, customers(keys)),
    )
    return Workload("many-keys", inputs, LATEST, LOOKUP)


def disorder() -> Workload:
    """Rows come up to an hour out of order. At 100 a second, that is 360,000 rows."""
    hour_ms = 3_600_000
    left = stream(f"{ORDER_ID}, {CUSTOMER_ID}, {SKU}, {AMOUNT}", salt=10, ms="i * 10", disorder_ms=hour_ms)
    right = stream(
        f"i, {PAID_ORDER_ID}, {CUSTOMER_ID}, {METHOD}, {AMOUNT}",
        salt=11,
        ms=f"i * 10 + {PAID_AFTER_MS}",
        disorder_ms=hour_ms,
    )
    tables = (variant("disorder", ORDERS, left), variant("disorder", PAYMENTS, right))
    return same_query("disorder", tuple(replace(table, delay_s=3600) for table in tables), INTERVAL)


def sliding() -> Workload:
    """Each row is in 60 windows. One payment in 20 names an order, which bounds the result."""
    rare = variant("sliding", PAYMENTS, payments(f"{ORDER_ID} + (pick(i, 4, 20) > 0)::BIGINT"))
    select = "SELECT o.order_id AS a, p.payment_id AS b, p.paid,"
    tenon = (
        f"{select} o.window_start AS w"
        " FROM hop(orders, ts, 1s, 60s) o JOIN hop(payments, ts, 1s, 60s) p ON o.order_id = p.order_id"
    )
    # DuckDB pairs the rows once, and only then lists the windows that each pair shares.
    duckdb = (
        f"SELECT a, b, paid, epoch_ms(second * 1000) AS w FROM ({select}"
        " unnest(range(epoch_ms(greatest(o.ts, p.ts)) // 1000 - 59, epoch_ms(least(o.ts, p.ts)) // 1000 + 1))"
        " AS second FROM orders o JOIN payments p ON o.order_id = p.order_id)"
    )
    return Workload("sliding", (ORDERS, rare), tenon, duckdb)


def chain() -> Workload:
    """An interval join, a LATEST join and an ASOF join."""
    rates = Table(
        "rates",
        "rates.csv",
        columns("region BIGINT, rate DOUBLE, ts TIMESTAMP(3)"),
        stream("i % 500, money(i, 60, 3)", salt=61, ms="i * 2", source="range(row_count() // 20) numbers(i)"),
    )
    query = (
        "SELECT o.order_id AS a, p.payment_id AS b, o.sku, p.paid, c.name, r.rate, p.ts"
        f" FROM orders o JOIN payments p ON o.order_id = p.order_id AND {IN_TEN_SECONDS}"
        " {} customers c ON o.customer_id = c.customer_id"
        " ASOF LEFT JOIN rates r ON c.region = r.region AND p.ts >= r.ts"
    )
    return Workload("chain", (*SALES, CUSTOMERS, rates), query.format("LATEST JOIN"), query.format("JOIN"))


WORKLOADS = [
    long_keys(),
    composite_keys(),
    wide(),
    quoted(),
    doubles(),
    nested_json(),
    skewed("ten-keys", "pick(i, salt + 1, 10)"),
    many_keys(),
    skewed("hot-key", "pick(i, salt + 1, 2) * pick(i, salt + 4, 5000)"),
    disorder(),
    same_query("inferred-interval", SALES, INTERVAL, inferred=True),
    same_query("inferred-asof", MARKET, ASOF, inferred=True),
    sliding(),
    chain(),
    daily_files("daily-files", delay_s=86_400),
    daily_files("daily-files-untimed", delay_s=None),
]
