"""polars_peer.py JOB: runs one workload on Polars and prints its seconds. JOB is JSON, from engines.py."""

import json
import sys
import time
from datetime import timedelta

import polars as pl

TYPES = {"BIGINT": pl.Int64, "STRING": pl.String, "DOUBLE": pl.Float64, "TIMESTAMP(3)": pl.String}
PAID = [
    pl.col("order_id").alias("a"),
    pl.col("payment_id").alias("b"),
    "sku",
    "amount",
    "method",
    "paid",
    "ts",
]
QUOTED = [pl.col("trade_id").alias("a"), pl.col("quote_id").alias("b"), "symbol", "price", "bid", "ask", "ts"]


def scan(path: str, columns: dict[str, str]) -> pl.LazyFrame:
    read = pl.scan_csv if path.endswith(".csv") else pl.scan_ndjson
    frame = read(path, schema={name: TYPES[kind] for name, kind in columns.items()})
    if "ts" not in columns:
        return frame
    return frame.with_columns(
        pl.col("ts").str.to_datetime("%Y-%m-%d %H:%M:%S%.3f", time_unit="ms", cache=False)
    )


def asof(trades: pl.LazyFrame, quotes: pl.LazyFrame) -> pl.LazyFrame:
    joined = trades.sort("ts").join_asof(quotes.sort("ts"), on="ts", by="symbol", check_sortedness=False)
    return joined.select(QUOTED)


def interval_hot(trades: pl.LazyFrame, quotes: pl.LazyFrame) -> pl.LazyFrame:
    bucket = pl.col("ts").dt.epoch("ms") // 10
    twice = quotes.with_columns(bucket=pl.concat_list(bucket, bucket + 1)).explode("bucket")
    near = pl.col("ts_right").is_between(pl.col("ts") - timedelta(milliseconds=10), pl.col("ts"))
    return trades.with_columns(bucket=bucket).join(twice, on=["symbol", "bucket"]).filter(near).select(QUOTED)


def interval(orders: pl.LazyFrame, payments: pl.LazyFrame) -> pl.LazyFrame:
    # An order has one payment at most, so blanking the ones out of range equals the outer interval join.
    within = pl.col("ts_right").is_between(pl.col("ts"), pl.col("ts") + timedelta(seconds=10))
    joined = orders.join(payments, on="order_id", how="left")
    return joined.with_columns(pl.when(within).then(pl.col("payment_id", "method", "paid"))).select(PAID)


def window(orders: pl.LazyFrame, payments: pl.LazyFrame) -> pl.LazyFrame:
    start = pl.col("ts").dt.truncate("10s").alias("window")
    return (
        orders.with_columns(start)
        .join(payments.with_columns(start), on=["customer_id", "window"])
        .select(PAID)
    )


def keyed(orders: pl.LazyFrame, payments: pl.LazyFrame) -> pl.LazyFrame:
    return orders.join(payments, on="order_id").select(PAID)


def latest(orders: pl.LazyFrame, customers: pl.LazyFrame) -> pl.LazyFrame:
    return orders.join(customers, on="customer_id").select(
        pl.col("order_id").alias("a"), pl.col("region").alias("b"), "sku", "amount", "name", "ts"
    )


def aggregate(orders: pl.LazyFrame, payments: pl.LazyFrame) -> pl.LazyFrame:
    both = pl.concat(
        [orders.select("customer_id", "amount", "ts"), payments.select("customer_id", "paid", "ts")],
        how="diagonal",
    )
    ranges = both.sort("ts").rolling("ts", period="30s", closed="both", group_by="customer_id")
    rolled = ranges.agg(pl.col("amount").count(), pl.col("paid").count(), top=pl.col("paid").max())
    counts = pl.col("amount") * 1000 + pl.col("paid")
    return rolled.select(pl.col("customer_id").alias("a"), counts.alias("b"), "top", "ts")


QUERIES = {
    "asof": asof,
    "interval": interval,
    "interval-json": interval,
    "interval-hot": interval_hot,
    "window": window,
    "keyed": keyed,
    "latest": latest,
    "aggregate": aggregate,
}


def main() -> None:
    job = json.loads(sys.argv[1])
    start = time.perf_counter()
    result = QUERIES[job["workload"]](*(scan(table["path"], table["columns"]) for table in job["inputs"]))
    if job["format"] == "csv":
        result.sink_csv(job["output"])
    else:
        result.sink_ndjson(job["output"])
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
