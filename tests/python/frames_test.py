"""The installed wheel, with Arrow as other libraries really send it."""
import contextlib
import doctest
import os
import re
import subprocess
import sys
import tempfile
import unittest
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy
import pandas
import polars
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

import nostos

DOCS = Path(__file__).resolve().parents[2] / "docs"
UTC = timezone.utc


def readings(count=30_000):
    random = numpy.random.default_rng(1)
    return pandas.DataFrame({
        "ts": pandas.to_datetime(random.permutation(count), unit="s"),
        "machine": random.choice(["press", "a name of more than twelve bytes", "é", None], count),
        "temp": pandas.array(random.integers(0, 100, count), "Int16")})


def column_of(array, expression="v"):
    return [row[0] for row in nostos.sql(f"SELECT {expression} FROM t",
                                         t=nostos.Table(pa.table({"v": array}), time="")).tuples()]


def check_page(test, name, names):
    """Runs a page's Python, of which the blocks with prompts must print what they show."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for block in re.findall(r"```python\n(.*?)```", (DOCS / name).read_text(), re.S):
            if not block.startswith(">>>"):
                exec(block, names)
                continue
            example = doctest.DocTestParser().get_doctest(block, {}, name, name, 0)
            example.globs = names
            test.assertEqual(doctest.DocTestRunner(verbose=False).run(example, clear_globs=False).failed, 0)


class Types(unittest.TestCase):
    def test_each_type_with_nulls_and_an_offset(self):
        texts = ["", None, "short", "a text of more than twelve bytes"]
        time = datetime(2024, 3, 5, 10, tzinfo=UTC)
        decimals = [Decimal("-1.15"), None, Decimal("0.07")]
        cases = [(pa.array(texts, kind), texts) for kind in (pa.string(), pa.large_string(), pa.string_view())]
        cases += [(pa.array(texts[2:]), texts[2:]), (pa.array(texts).dictionary_encode(), texts),
                  (pa.array(texts).dictionary_encode(null_encoding="encode"), texts),
                  (pa.DictionaryArray.from_arrays(pa.array([1, None, 0], "uint8"), pa.array([0.5, 1.5, 2.5])[1:]),
                   [2.5, None, 1.5]),
                  (pa.array([True, None, False] * 4), [True, None, False] * 4), (pa.nulls(2), [None, None]),
                  (pa.array([1.5, None], "float32"), [1.5, None]), (pa.array([2**63 - 1], "uint64"), [2**63 - 1]),
                  (pa.array([timedelta(seconds=-1.5), None], "duration[us]"), [-1500, None]),
                  (pa.array([Decimal(10**30)], pa.decimal128(38, 2)), [1e30])]
        cases += [(pa.array(decimals, kind(9, 2)), [-1.15, None, 0.07])
                  for kind in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)]
        cases += [(pa.array([date(1969, 12, 31), None], kind), [datetime(1969, 12, 31, tzinfo=UTC), None])
                  for kind in (pa.date32(), pa.date64())]
        cases += [(pa.array([time, None], pa.timestamp(unit, zone)), [time, None])
                  for unit, zone in [("s", None), ("ms", "Asia/Tokyo"), ("us", None), ("ns", "UTC")]]
        for array, expected in cases:
            self.assertEqual(column_of(array), expected, array.type)
            self.assertEqual(column_of(array[1:]), expected[1:], array.type)

    def test_structs_go_by_dotted_names(self):
        values = pa.array([{"a": {"b": 0}}, {"a": {"b": 1}}, None, {"a": None}, {"a": {"b": None}}, {"a": {"b": 2}}])
        self.assertEqual(column_of(values[1:], "v.a.b"), [1, None, None, None, 2])

    def test_a_duration_compares_with_an_interval(self):
        waits = pa.array([timedelta(seconds=1), timedelta(seconds=3)])
        self.assertEqual(column_of(waits, "v > INTERVAL 2 SECONDS"), [False, True])

    def test_a_duration_is_a_difference_of_times_in_any_unit(self):
        table = pa.table({"ts": [datetime(2024, 1, 1)], "d": [timedelta(seconds=90)]})
        rows = nostos.sql("SELECT a.ts + b.d, epoch(b.d), b.d > INTERVAL 1 MINUTE FROM a JOIN b ON a.d = b.d",
                          a=table, b=nostos.Table(table, unit="SECONDS"))
        self.assertEqual(list(rows.tuples()), [(datetime(2024, 1, 1, 0, 1, 30, tzinfo=UTC), 90, True)])
        self.assertRaisesRegex(nostos.DataError, "finer unit", column_of, [timedelta(microseconds=250)])

    def test_what_only_pandas_has(self):
        frame = pandas.DataFrame({"mixed": [1, "a"], "month": pandas.period_range("2024-01", periods=2, freq="M")})
        self.assertEqual([row["month"] for row in nostos.sql("SELECT month FROM t", t=frame)],
                         [datetime(2024, month, 1, tzinfo=UTC) for month in (1, 2)])
        self.assertRaisesRegex(nostos.PlanError, "'mixed' of t, .* several", nostos.sql, "SELECT * FROM t", t=frame)
        self.assertEqual(list(frame["mixed"]), [1, "a"])

    def test_what_does_not_fit_is_refused_only_if_it_is_read(self):
        table = pa.table({"n": [1], "tags": [["a"]], "big": pa.array([2**63], "uint64"), "never": [date(9999, 1, 1)]})
        self.assertEqual(nostos.sql("SELECT n FROM t", t=table).to_pylist(), [{"n": 1}])
        self.assertRaisesRegex(nostos.PlanError, "'tags' of t", nostos.sql, "SELECT * FROM t", t=table)
        for name in ("big", "never"):
            self.assertRaisesRegex(nostos.DataError, f"column {name}", nostos.sql, f"SELECT {name} FROM t", t=table)
        with nostos.Engine() as engine:
            engine.add_table("t", table)
            query = engine.add("SELECT n FROM t")
            self.assertEqual([row for rows in query for row in rows], [{"n": 1}])
            self.assertRaisesRegex(nostos.DataError, "column big", engine.add, "SELECT big FROM t")

    def test_the_time_can_be_chosen(self):
        table = pa.table({"due": [datetime(2024, 1, 1), None], "at": [2, 1], "text": ["2024-01-01", "2023-01-01"]})
        for options, order in [({}, [2, 1]), ({"time": "at", "unit": "SECONDS"}, [1, 2]), ({"time": "text"}, [1, 2])]:
            rows = nostos.sql("SELECT due IS NULL AS second FROM t", t=nostos.Table(table, **options))
            self.assertEqual([2 - row["second"] for row in rows], order)
        self.assertRaisesRegex(nostos.DataError, "nulls", nostos.sql, "SELECT * FROM t",
                               t=nostos.Table(table, time="due"))


class Libraries(unittest.TestCase):
    def test_each_library_gives_duckdbs_answers(self):
        plant = readings()
        limits = pandas.DataFrame({"machine": ["press", "é"], "most": [50, 90]})
        frames = [plant, plant.astype({"machine": "category"}), polars.from_pandas(plant), pa.table(plant),
                  polars.from_pandas(plant).with_columns(polars.col("machine").cast(polars.Categorical)),
                  plant.set_index("ts"), plant.sort_values("ts"), duckdb.sql("SELECT * FROM plant")]
        for query in ["SELECT machine, max(temp), count(*) FROM plant GROUP BY machine",
                      "SELECT temp, sum(temp) OVER (PARTITION BY machine ORDER BY ts ROWS 3 PRECEDING) FROM plant",
                      "SELECT machine, count(*) FROM plant JOIN limits USING (machine) WHERE temp > most GROUP BY 1"]:
            expected = sorted(duckdb.sql(query).fetchall(), key=repr)
            for frame in frames:
                rows = nostos.sql(query, plant=frame, limits=limits)
                self.assertTrue(sorted(rows.tuples(), key=repr) == expected, (query, type(frame)))

    def test_each_library_takes_the_result(self):
        rows = nostos.sql("SELECT * FROM plant", plant=readings().sort_values("ts"))
        self.assertEqual(rows.columns, ["ts", "machine", "temp"])
        total = readings()["temp"].sum()
        self.assertEqual([rows.to_pandas()["temp"].sum(), rows.to_polars()["temp"].sum(),
                          pyarrow.compute.sum(pa.table(rows)["temp"]).as_py(),
                          duckdb.sql("SELECT sum(temp) FROM rows").fetchone()[0]], [total] * 4)
        self.assertEqual(nostos.sql("SELECT * FROM t WHERE false", t=rows).to_pandas().shape, (0, 3))

    def test_ties_keep_their_order_through_a_sort(self):
        table = pa.table({"ts": pa.array([n % 3 for n in range(20_000)], "timestamp[s]"), "n": range(20_000)})
        self.assertTrue(nostos.sql("SELECT n FROM t", t=table).to_arrow()["n"].to_pylist()
                        == sorted(range(20_000), key=lambda n: n % 3))

    def test_a_stream_that_fails_is_an_error(self):
        def batches():
            yield pa.record_batch({"n": [1]})
            raise ValueError("the disk is gone")

        reader = pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches())
        self.assertRaisesRegex(nostos.IoError, "the disk is gone", nostos.sql, "SELECT * FROM t", t=reader)

    def test_functions_on_arrow_arrays_and_frames_into_a_live_engine(self):
        functions = [nostos.Function(pyarrow.compute.utf8_upper, [str], str, name="loud", arrow=True),
                     nostos.Function(lambda x: numpy.array(x) > 1, [int], bool, name="big")]
        with nostos.Engine(functions=functions) as engine:
            query = engine.add("CREATE STREAM s (ts TIMESTAMP, m TEXT, n INT); SELECT loud(m), big(n) FROM s")
            engine.push("s", polars.DataFrame({"n": [1, 2], "ts": [1, 2], "m": ["a", None], "other": [[1], [2]]}))
            engine.push("s", (pandas.Timestamp(2024, 1, 1), pandas.NA, numpy.int32(0)))
            self.assertRaisesRegex(nostos.DataError, "'m'", engine.push, "s", pa.table({"ts": [3], "n": [1]}))
            engine.flush()
            self.assertEqual(list(query.take().tuples()), [("A", False), (None, True), (None, False)])

    def test_a_frame_with_gaps_in_its_integers_and_an_empty_one_are_pushed(self):
        script = "CREATE STREAM s (ts TIMESTAMP, n BIGINT); SELECT n FROM s"
        with nostos.Engine(state=b"") as engine:
            query = engine.add(script)
            engine.push("s", pandas.DataFrame({"ts": [1, 2], "n": [7, None]}), position="1")
            self.assertRaisesRegex(nostos.DataError, "whole", engine.push, "s", pa.table({"ts": [3], "n": [0.5]}))
            engine.push("s", pa.Table.from_batches([], pa.schema({"ts": pa.int64(), "n": pa.int64()})), position="2")
            state = engine.save()
        self.assertEqual(list(query.take().tuples()), [(7,), (None,)])
        with nostos.Engine(state=state, on_message=len) as engine:
            engine.add(script)
            self.assertEqual(engine.input("s").position, "2")

    def test_parquet_files_may_differ(self):
        first = pa.table({"ts": pa.array([1], "timestamp[ms]"), "Temp": [1], "m": pa.array(["a"]).dictionary_encode(),
                          "junk": [1]}).append_column(pa.field("must", pa.int64(), False), [[5]])
        second = pa.table({"ts": pa.array([2 * 10**6], pa.timestamp("ns", "Asia/Tokyo")), "temp": [2.5],
                           "m": pa.array(["b"], pa.large_string()), "junk": ["a"]})
        with tempfile.TemporaryDirectory() as folder:
            for name, table in (("a", first), ("b", second)):
                pyarrow.parquet.write_table(table, f"{folder}/{name}.parquet")
            rows = nostos.sql(f"SELECT epoch_ms(ts), temp, m, must FROM '{folder}/*.parquet'")
            self.assertEqual(list(rows.tuples()), [(1, 1, "a", 5), (2, 2.5, "b", None)])
            self.assertRaisesRegex(nostos.PlanError, "'junk' .* several", nostos.sql,
                                   f"SELECT junk FROM '{folder}/*.parquet'")

    def test_parquet_files_are_read_as_one_and_only_their_columns_that_count(self):
        plant = pa.table(readings())
        with tempfile.TemporaryDirectory() as folder:
            pyarrow.parquet.write_table(plant[:9000], f"{folder}/a.parquet")
            pyarrow.parquet.write_table(plant[9000:].append_column("new", pa.repeat(1, 21_000)), f"{folder}/b.parquet")
            query = "SELECT temp - lag(temp) OVER (ORDER BY ts) FROM {}"
            expected = nostos.sql(query.format("t"), t=plant).to_arrow()
            self.assertEqual(nostos.sql(query.format(f"'{folder}/*.parquet'")).to_arrow(), expected)
            counted = nostos.sql(f"SELECT count(*), count(new) FROM '{folder}/*.parquet' WITH (time = NULL)")
            self.assertEqual(list(counted.tuples()), [(30_000, 21_000)])
            self.assertEqual(len(nostos.sql(f"SELECT 1 FROM '{folder}/a.parquet' WITH (time = NULL)")), 9000)
            machines = pyarrow.parquet.read_metadata(f"{folder}/a.parquet").row_group(0).column(1)
            with open(f"{folder}/a.parquet", "r+b") as file:
                file.seek(machines.dictionary_page_offset)
                file.write(b"\xff" * machines.total_compressed_size)
            self.assertEqual(nostos.sql(query.format(f"'{folder}/*.parquet'")).to_arrow(), expected)
            self.assertRaises(nostos.IoError, nostos.sql, f"SELECT * FROM '{folder}/*.parquet'")
            self.assertRaisesRegex(nostos.IoError, "no file matches", nostos.sql,
                                   f"SELECT * FROM '{folder}/x*.parquet'")


class Wheel(unittest.TestCase):
    def test_pyarrow_may_come_before_or_after(self):
        for names in ("nostos, pyarrow.parquet, duckdb", "pyarrow.parquet, duckdb, nostos"):
            script = (f"import {names}; t = pyarrow.table({{'s': ['a', 'b']}});"
                      "print(len(nostos.sql(\"SELECT * FROM t WHERE s LIKE 'a%'\", t=t)))")
            self.assertEqual(subprocess.check_output([sys.executable, "-c", script], text=True), "1\n")

    def test_it_has_the_command_and_uses_only_its_own_libraries(self):
        self.assertIn("nostos",
                      subprocess.check_output([Path(sys.executable).parent / "nostos", "--version"], text=True))
        native = Path(nostos.__file__).parent / "native"
        listing = subprocess.check_output(["ldd", native / "nostos", native / "libnostos.so"], text=True)
        outside = {name for name, path in re.findall(r"(\S+)\.so\S* => (\S+)", listing)
                   if os.path.dirname(path) != str(native)}
        self.assertLessEqual(outside, {"libc", "libm", "libresolv", "libgcc_s", "libstdc++"})

    def test_the_manual(self):
        check_page(self, "python.md", {})
        check_page(self, "../README.md", {})
