"""Random queries under --final must give a database's rows: SQLite's, or DuckDB's if DUCKDB names its command.

NOSTOS_SCRIPTS sets the number of scripts, and NOSTOS_SEED the first one's seed.
"""
import csv
import io
import os
import random
import sqlite3
import subprocess
import unittest
from collections import Counter

from harness import PATIENCE, CommandTest
from standard_query import Duckdb, Nostos, Sqlite, StandardQuery

QUERIES_IN_A_SCRIPT = 15
DUCKDB = os.environ.get("DUCKDB")
# The two streams count time in different units.
STREAMS = """
CREATE STREAM a (ts TIMESTAMP, id BIGINT, k TEXT, v BIGINT, x DOUBLE) WITH (filename = 'a.csv');
CREATE STREAM b (ts TIMESTAMP, id BIGINT, k TEXT, v BIGINT, x DOUBLE)
WITH (filename = 'b.csv', baseTimeUnit = 'MICROSECONDS');
"""


def random_rows(dice):
    def maybe(*values):
        return None if dice.random() < 0.15 else dice.choice(values)

    times = sorted(dice.randint(-6, 24) for _ in range(dice.choice([0, 1, *range(6, 26)])))
    return [(time, identity, maybe("a", "b", "ab"), maybe(-1, 0, 1, 2, 3), maybe(-1.5, 0.25, 1.0, 2.0))
            for time, identity in zip(times, dice.sample(range(50), len(times)))]


def bag_of(rows):
    def value(field, column):
        return None if field in (None, "") else field if column == 2 else float(field)

    return Counter(tuple(value(field, column) for column, field in enumerate(row)) for row in rows)


def filling(tables, time_type, time):
    statements = ["CREATE TABLE counting (n INT)", "INSERT INTO counting VALUES (0), (1), (2), (3), (4), (5)"]
    for name, rows in tables.items():
        statements.append(f"CREATE TABLE {name} (ts {time_type}, id BIGINT, k TEXT, v BIGINT, x DOUBLE)")
        statements += [f"INSERT INTO {name} VALUES ({time.format(row[0])}, {repr(row[1:])[1:].replace('None', 'NULL')}"
                       for row in rows]
    return ";\n".join(statements) + ";\n"


def sqlite_answers(tables, queries):
    database = sqlite3.connect(":memory:")
    database.executescript(filling(tables, "INT", "{}"))
    return [bag_of(database.execute(query)) for query in queries]


def duckdb_answers(tables, queries):
    script = filling(tables, "TIMESTAMP", "epoch_ms({})") + "".join(f"{query};\n.print end\n" for query in queries)
    output = subprocess.run([DUCKDB, "-bail", "-csv", "-noheader", "-nullvalue", ""], input=script, text=True,
                            stdout=subprocess.PIPE, timeout=PATIENCE, check=True).stdout
    return [bag_of(csv.reader(io.StringIO(answer))) for answer in output.split("end\n")[:-1]]


class AgainstADatabase(CommandTest):
    def results(self, *arguments):
        self.nostos("run", *arguments, "--output-dir", "out")
        return self.files_in("out")

    def check_script(self, seed):
        dice = random.Random(seed)
        tables = {name: random_rows(dice) for name in "ab"}
        for name, unit in (("a", 1), ("b", 1000)):
            with (self.folder / f"{name}.csv").open("w") as file:
                csv.writer(file).writerows((time * unit, *rest) for time, *rest in tables[name])
        seeds = [dice.random() for _ in range(QUERIES_IN_A_SCRIPT)]
        ours, theirs = ([StandardQuery(random.Random(each), dialect).text() for each in seeds]
                        for dialect in (Nostos(), Duckdb() if DUCKDB else Sqlite()))
        script = self.write("queries.sql", STREAMS + "".join(f"CREATE QUERY q{i} AS {query} EMIT FINAL;\n"
                                                             for i, query in enumerate(ours)))

        results = self.results(script)
        expected = (duckdb_answers if DUCKDB else sqlite_answers)(tables, theirs)
        for i, (query, rows) in enumerate(zip(ours, expected, strict=True)):
            found = bag_of(list(csv.reader(io.StringIO(results[f"q{i}.csv"].decode())))[1:])
            self.assertTrue(found == rows, f"{query}\nlacks {rows - found}\nand has {found - rows}")
        pql = self.write("queries.pql", self.nostos("explain", "--pql", script)[0])
        again = self.results(pql, "--no-optimize", "--batch-rows", dice.choice([1, 3]), "--threads",
                             dice.choice([1, 5]))
        for i, query in enumerate(ours):
            self.assertEqual(results[f"q{i}.csv"], again[f"q{i}.csv"], query)
        return sum(map(bool, expected))

    def test_random_queries(self):
        first, scripts = int(os.environ.get("NOSTOS_SEED", 1)), int(os.environ.get("NOSTOS_SCRIPTS", 30))
        with_rows = 0
        for seed in range(first, first + scripts):
            with self.subTest(seed=seed):
                with_rows += self.check_script(seed)
        self.assertGreater(with_rows, scripts * QUERIES_IN_A_SCRIPT / 2, "most queries should give rows")


if __name__ == "__main__":
    unittest.main()
