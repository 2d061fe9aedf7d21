"""Prints wall seconds, CPU seconds and the answer for each turn. usage: with_polars.py power|yahoo TURNS"""
import sys
import time

import polars as pl

PHASES = ["mf01", "mf02", "mf03"]


def power() -> float:
    time_of_row = pl.col("ts")
    readings = (
        pl.scan_csv("plant.text", separator="\t", has_header=False, new_columns=["ts", "index", *PHASES])
        .select(time_of_row.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%:z", time_unit="ns"), *PHASES)
        .filter(time_of_row == time_of_row.cum_max())
        .set_sorted("ts")
    )
    seconds = readings.group_by_dynamic("ts", every="1s").agg(pl.col(PHASES).mean())
    minutes = seconds.group_by_dynamic("ts", every="1m").agg(pl.col(PHASES).last())
    return float(minutes.select(pl.sum_horizontal(208 / pl.col(name).cbrt() for name in PHASES).sum()).collect().item())


def yahoo(events: pl.DataFrame, ads: pl.DataFrame) -> float:
    views = events.lazy().filter(pl.col("event_type") == 0).join(ads.lazy(), left_on="ad_id", right_on="id")
    counts = views.group_by(pl.col("ts") // 10_000, "campaign").len()
    return float(counts.select(((pl.col("ts") + 1) * (pl.col("campaign") + 1) * pl.col("len")).sum()).collect().item())


def main() -> None:
    tables = [pl.read_csv(name) for name in ("events.csv", "ads.csv")] if sys.argv[1] == "yahoo" else []
    for _ in range(int(sys.argv[2])):
        began, cpu = time.perf_counter(), time.process_time()
        answer = yahoo(*tables) if tables else power()
        print(time.perf_counter() - began, time.process_time() - cpu, answer)


if __name__ == "__main__":
    main()
