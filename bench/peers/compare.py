#!/usr/bin/env python3
"""Runs query 2's power readings and the Yahoo benchmark on Nostos, DuckDB, Polars and Flink.

All get the same input and two cores. It checks that their answers agree, and prints their time over ours.

usage: compare.py BUILD_DIR PEERS_DIR
"""
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD, PEERS = (Path(argument).resolve() for argument in sys.argv[1:3])
DATA = BUILD / "bench" / "data"
TURNS = 3


@dataclass
class Timing:
    wall: float
    cpu: float
    answer: float


def run(*command: str | Path, script: str = "") -> str:
    environment = {**os.environ, "POLARS_MAX_THREADS": "2", "NOSTOS_BENCH_EXPORT": str(DATA)}
    done = subprocess.run(command, input=script, cwd=DATA, env=environment, text=True, capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def middle(timings: list[Timing]) -> Timing:
    return next(each for each in timings if each.wall == statistics.median_low(other.wall for other in timings))


def whole_process(work: Callable[[], str]) -> Timing:
    """From start to exit. The answer is the sum of all but the first field of each line after the header."""
    timings = []
    for _ in range(TURNS):
        began, cpu = time.perf_counter(), children_cpu()
        output = work()
        wall = time.perf_counter() - began
        answer = sum(float(field) for line in output.splitlines()[1:] for field in line.split(",")[1:])
        timings.append(Timing(wall, children_cpu() - cpu, answer))
    return middle(timings)


def self_timed(output: str) -> Timing:
    """From lines of wall seconds, CPU seconds and answer, of which the first warms up."""
    return middle([Timing(*map(float, line.split())) for line in output.splitlines()[1:]])


def nostos_power() -> str:
    plan = HERE.parent.parent / "plans/examples/debs2012/query2.pql"
    run(BUILD / "nostos", "run", plan, "-D", "INPUT=plant.text", "--threads", "2", "--output-dir", "results")
    return (DATA / "results/power.csv").read_text()


def nostos_yahoo() -> Timing:
    report = run(BUILD / "bench/nostos_bench", "--benchmark_filter=Yahoo/TwoThreads", "--benchmark_format=json")
    result = json.loads(report)["benchmarks"][0]
    return Timing(result["rows"] / result["rows_per_s"], result["cpu"], result["answer"])


def duckdb(script: str) -> str:
    return run(PEERS / "bin/duckdb", "-csv", "-bail", script="SET threads = 2;\n" + script)


def duckdb_yahoo() -> Timing:
    load, query = (HERE / "yahoo.sql").read_text().split("-- The timed query.\n")
    lines = duckdb(f"{load}\n.headers off\n.timer on\n{query * (TURNS + 1)}").splitlines()
    # The timer prints "Run Time (s): real W user U sys S".
    times = [line.split()[4::2] for line in lines[1::2]]
    return self_timed("\n".join(f"{w} {float(u) + float(s)} {answer}" for (w, u, s), answer in zip(times, lines[::2])))


def polars(work: str) -> Timing:
    return self_timed(run(PEERS / "bin/python", HERE / "with_polars.py", work, str(TURNS + 1)))


def flink(work: str) -> Timing:
    jars = next(PEERS.glob("lib/python3.*/site-packages/pyflink/lib"))
    return self_timed(run("java", "-Xmx6g", "-cp", f"{jars}/*", HERE / "WithFlink.java", HERE / f"{work}_flink.sql"))


def chart(results: dict[str, dict[str, Timing]]) -> str:
    """Bars of each side's wall time over ours, on a logarithmic scale."""
    shapes, top = [], 0
    for title, timings in results.items():
        top += 34
        shapes.append(f'<text x="10" y="{top}" font-weight="bold">{title}</text>')
        for name, timing in timings.items():
            top += 24
            ratio = timing.wall / timings["Nostos"].wall
            width = 60 + 150 * math.log10(max(ratio, 0.5))
            colour = "#2a6fb0" if name == "Nostos" else "#999"
            shapes.append(f'<text x="10" y="{top}">{name}</text>')
            shapes.append(f'<rect x="80" y="{top - 14}" width="{width:.0f}" height="18" fill="{colour}"/>')
            shapes.append(f'<text x="{86 + width:.0f}" y="{top}">{ratio:.1f}&#215;</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{top + 20}" font-family="sans-serif">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])


def report(title: str, sides: dict[str, Callable[[], Timing]], results: dict[str, dict[str, Timing]]) -> bool:
    print(f"\n{title}\n{'':8} {'wall s':>8} {'CPU s':>8} {'x Nostos':>9}", flush=True)
    ours: Timing | None = None
    agreed = True
    for name, measure in sides.items():
        timing = results.setdefault(title, {})[name] = measure()
        ours = ours or timing
        agrees = math.isclose(timing.answer, ours.answer, rel_tol=1e-9)
        agreed = agreed and agrees
        verdict = "agrees" if agrees else f"DIFFERS: {timing.answer} and {ours.answer}"
        print(f"{name:8} {timing.wall:8.3f} {timing.cpu:8.2f} {timing.wall / ours.wall:9.1f}  {verdict}", flush=True)
    return agreed


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    DATA.mkdir(parents=True, exist_ok=True)
    if not (DATA / "plant.text").exists():
        run(BUILD / "nostos", "generate", "debs2012", "--rows", "5000000", "--output", "plant.text")
    results: dict[str, dict[str, Timing]] = {}
    power = report("Query 2's power readings from 5 million rows of text", {
        "Nostos": lambda: whole_process(nostos_power),
        "DuckDB": lambda: whole_process(lambda: duckdb((HERE / "power.sql").read_text())),
        "Polars": lambda: polars("power"),
        "Flink": lambda: flink("power"),
    }, results)
    yahoo = report("The Yahoo benchmark on 20 million events, from memory but for Flink", {
        "Nostos": nostos_yahoo,
        "DuckDB": duckdb_yahoo,
        "Polars": lambda: polars("yahoo"),
        "Flink": lambda: flink("yahoo"),
    }, results)
    (BUILD / "peers.svg").write_text(chart(results))
    return 0 if power and yahoo else 1


if __name__ == "__main__":
    sys.exit(main())
