"""Times the Python package against Polars, DuckDB and Spark SQL in one run, and checks that the answers agree.

usage: ratios.py [frames] [start] [spark]
"""
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy
import polars
import pyarrow
import pyspark.sql

import nostos
import nostos.spark

KEYS = 1000
Z_SCORE = """SELECT ts, machine, (temp - avg(temp) OVER w) / stddev(temp) OVER w AS z FROM plant
             WINDOW w AS (PARTITION BY machine ORDER BY ts ROWS BETWEEN 99 PRECEDING AND CURRENT ROW)"""
AS_OF = """SELECT p.ts, p.machine, p.temp - s.temp AS z FROM plant p
           ASOF JOIN setpoints s ON p.machine = s.machine AND p.ts >= s.ts"""


def readings(count: int, step: int) -> Any:
    random = numpy.random.default_rng(count)
    return pyarrow.table({"ts": pyarrow.array(numpy.arange(count) * step, pyarrow.timestamp("us", "UTC")),
                          "machine": random.integers(0, KEYS, count), "temp": random.normal(70, 5, count)})


def total_of(result: Any) -> float:
    return float(polars.DataFrame(result)["z"].fill_nan(None).abs().sum())


def compare(title: str, ways: dict[str, Callable[[], Any]], total: Callable[[Any], float] = total_of,
            runs: int = 5) -> None:
    """The ways take turns, and each one's best run counts."""
    best = dict.fromkeys(ways, float("inf"))
    totals = []
    for _ in range(runs):
        for name, run in ways.items():
            began = time.perf_counter()
            result = run()
            best[name] = min(best[name], time.perf_counter() - began)
            totals.append(total(result))
    assert numpy.allclose(totals, totals[0], rtol=1e-7), totals
    ratio = min(seconds for name, seconds in best.items() if name != "Nostos") / best["Nostos"]
    print(f"{title}: " + ", ".join(f"{name} {seconds:.3f} s" for name, seconds in best.items()) +
          f"; ratio {ratio:.2f}")


def frames() -> None:
    tables = {"plant": readings(10_000_000, 1000), "setpoints": readings(1_000_000, 10_000)}
    database = duckdb.connect()
    # It takes an Arrow table for a small one, and would join that in a nested loop.
    database.execute("SET asof_loop_join_threshold = 0")
    for name, table in tables.items():
        database.register(name, table)
    plant, setpoints = (polars.from_arrow(table).lazy() for table in tables.values())
    temp = polars.col("temp")
    z_score = (temp - temp.rolling_mean(100, min_samples=1)) / temp.rolling_std(100, min_samples=2)
    joined = plant.join_asof(setpoints, on="ts", by="machine", check_sortedness=False)
    for title, query, frame in [("z-score", Z_SCORE, plant.select("ts", "machine", z=z_score.over("machine"))),
                                ("as-of join", AS_OF,
                                 joined.select("ts", "machine", z=temp - polars.col("temp_right")))]:
        compare(title, {"Nostos": lambda: nostos.sql(query, **tables).to_arrow(), "Polars": frame.collect,
                        "DuckDB": lambda: pyarrow.table(database.sql(query))}, runs=3)


def start() -> None:
    script = ("import time; began = time.perf_counter(); import nostos; "
              "nostos.sql(\"SELECT max(n) FROM 'small.csv'\").to_pylist(); print(time.perf_counter() - began)")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "small.csv").write_text("n\n1\n2\n")
        times = [float(subprocess.check_output([sys.executable, "-c", script], cwd=folder)) for _ in range(9)]
    print(f"import and a first query: median {sorted(times)[4]:.3f} s")


def spark() -> None:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost",
                      SPARK_HOME=os.path.dirname(pyspark.__file__), SPARK_SCALA_VERSION="2.13")
    session = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,2048]").config(map={
        "spark.ui.enabled": "false", "spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1",
        "spark.ui.showConsoleProgress": "false", "spark.executor.memory": "2g",
        "spark.sql.shuffle.partitions": "4"}).getOrCreate()
    plant = session.range(5_000_000, numPartitions=4).selectExpr(
        "timestamp_millis(id) AS ts", f"pmod(xxhash64(id), {KEYS}) AS machine",
        "pmod(xxhash64(id, 1), 1000) / 10 AS temp")
    plant.createOrReplaceTempView("plant")
    session.conf.set("spark.sql.ansi.enabled", "false")
    summed = "sum(abs(nanvl(z, 0)))"
    compare("z-score on Spark", {"Nostos": lambda: nostos.spark.sql(Z_SCORE, plant=plant).selectExpr(summed).first()[0],
                                 "Spark SQL": lambda: session.sql(Z_SCORE).selectExpr(summed).first()[0]}, float,
            runs=2)
    session.stop()


if __name__ == "__main__":
    for part in sys.argv[1:] or ["frames", "start", "spark"]:
        {"frames": frames, "start": start, "spark": spark}[part]()
