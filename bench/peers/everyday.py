#!/usr/bin/env python3
"""Runs the questions of everyday.toml on Nostos, DuckDB and Polars, each on two cores, and checks their answers.

usage: everyday.py BUILD_DIR PEERS_DIR [QUESTION...]
"""
import os
import statistics
import sys
import tomllib

from compare import BUILD, DATA, HERE, PEERS, TURNS, Timing, duckdb, report, run, self_timed, whole_process


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    DATA.mkdir(parents=True, exist_ok=True)
    if not (DATA / "payments.csv").exists():
        duckdb((HERE / "everyday_data.sql").read_text())
    questions: dict[str, str] = tomllib.loads((HERE / "everyday.toml").read_text())
    results: dict[str, dict[str, Timing]] = {}
    agreed = True
    for name in sys.argv[3:] or questions:
        text = questions[name]
        agreed &= report(name, {
            "Nostos": lambda: whole_process(lambda: run(BUILD / "nostos", "sql", text, "--final", "--threads", "2")),
            "DuckDB": lambda: whole_process(lambda: duckdb(text + ";")),
            "Polars": lambda: self_timed(run(PEERS / "bin/python", HERE / "everyday_polars.py", name, str(TURNS + 1))),
        }, results)
    for peer in "DuckDB", "Polars":
        leads = [timings[peer].wall / timings["Nostos"].wall for timings in results.values()]
        mean = statistics.geometric_mean(leads)
        print(f"Times {peer}: a geometric mean of {mean:.1f}, and at worst {min(leads):.1f}")
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
