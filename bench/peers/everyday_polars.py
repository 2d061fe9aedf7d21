"""The questions of everyday.toml in Polars. It prints wall seconds, CPU seconds and the answer for each turn.

usage: everyday_polars.py QUESTION TURNS
"""
import sys
import time
from datetime import timedelta
from typing import Any

import polars as pl

col = pl.col
TIME = col("ts").str.to_datetime("%Y-%m-%dT%H:%M:%S%.6fZ")


def table(name: str) -> Any:
    return pl.scan_csv(f"{name}.csv").with_columns(TIME).set_sorted("ts")


def flows() -> Any:
    return pl.scan_ndjson("flows.jsonl").with_columns(
        TIME, source=col("src").struct["ip"], target=col("dst").struct["ip"], port=col("dst").struct["port"])


def candles() -> Any:
    price = col("price")
    return table("trades").group_by("symbol", col("ts").dt.truncate("15m")).agg(
        open=price.first(), high=price.max(), low=price.min(), close=price.last(), size=col("size").sum()).drop("ts")


def moving_mean() -> Any:
    mean = col("price").rolling_mean(50, min_samples=1).over("symbol")
    return pl.scan_csv("trades.csv").select("symbol", mean=mean).filter(col("mean") > 75.00001)


def trades_at_quotes() -> Any:
    pairs = table("trades").join_asof(table("quotes"), on="ts", by="symbol", check_sortedness=False)
    return pairs.filter(col("price") > col("ask") + 80.00001).select("symbol", "price", "ask")


def largest_trades() -> Any:
    return pl.scan_csv("trades.csv").select("symbol", worth=col("price") * col("size")).top_k(100, by="worth")


def top_talkers() -> Any:
    totals = flows().group_by(col("ts").dt.truncate("1m"), "source").agg(col("bytes").sum())
    return totals.filter(col("bytes").rank("ordinal", descending=True).over("ts") <= 5).drop("source")


def port_scans() -> Any:
    counts = flows().group_by("source", col("ts").dt.truncate("5m")).agg(col("port").n_unique())
    return counts.filter(col("port") > 60).drop("ts")


def timeouts() -> Any:
    return flows().filter(col("note").str.contains("timeout", literal=True), col("port") < 3).select("target", "bytes")


def revenue() -> Any:
    orders = table("orders").join(pl.scan_csv("customers.csv"), on="customer")
    return orders.group_by("country", col("ts").dt.truncate("1h")).agg(pl.len(), col("amount").sum()).drop("ts")


def unpaid() -> Any:
    orders = table("orders").filter(col("amount") > 400)
    in_time = col("ts_right").is_between(col("ts"), col("ts") + timedelta(minutes=2))
    paid = orders.join(table("payments"), on="id").filter(in_time)
    return orders.join(paid, on="id", how="anti").select("id", "amount")


def last_orders() -> Any:
    return pl.scan_csv("orders.csv").group_by("customer").agg(col("amount").last())


def repeated_ids() -> Any:
    return pl.scan_csv("orders.csv").group_by("id").agg(n=pl.len()).group_by("n").len()


for _ in range(int(sys.argv[2])):
    wall, cpu = time.perf_counter(), time.process_time()
    result = globals()[sys.argv[1]]().collect()
    answer = sum(result[name].cast(pl.Float64).sum() for name in result.columns[1:])
    print(time.perf_counter() - wall, time.process_time() - cpu, answer)
