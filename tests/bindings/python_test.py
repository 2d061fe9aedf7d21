"""The Python package on its own, without any library for Arrow."""
import asyncio
import os
import signal
import subprocess
import sys
import threading
import unittest
from datetime import date, datetime, timezone
from pathlib import Path

from harness import NOSTOS, PATIENCE, ROOT, CommandTest

os.environ.update(NOSTOS_LIBRARY=str(Path(NOSTOS).parent / "libnostos.so"), PYTHONPATH=str(ROOT / "bindings/python"))
sys.path.insert(0, os.environ["PYTHONPATH"])
import nostos  # noqa: E402

PLANT = "CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp DOUBLE);"
SUMS = "SELECT sum(temp) AS total FROM plant GROUP BY time_bucket(INTERVAL 1 SECOND, ts)"


def first_column(rows):
    return [row[0] for row in rows.tuples()]


class Queries(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("plant.csv", "ts,machine,temp,on\n2024-03-05T10:00:10.5Z,press,88,true\n"
                                "2024-03-05T10:00:20Z,<b>é,,false\n2024-03-05T10:00:40Z,press,95.5,\n")
        self.plant = f"'{self.folder}/plant.csv'"

    def test_values_come_as_pythons_own(self):
        rows = nostos.sql(f"SELECT *, length(machine) AS n FROM {self.plant}")
        self.assertEqual((len(rows), rows.types), (3, [datetime, str, float, bool, int]))
        self.assertEqual(rows.to_pylist()[0], {"ts": datetime(2024, 3, 5, 10, 0, 10, 500_000, timezone.utc),
                                               "machine": "press", "temp": 88, "on": True, "n": 5})
        self.assertEqual([row[1:4] for row in rows.tuples()][1:], [("<b>é", None, False), ("press", 95.5, None)])
        self.assertIn("&lt;b&gt;é", rows._repr_html_())
        self.assertTrue(repr(rows).endswith("(3 rows)"))
        self.assertEqual(nostos.sql(f"SELECT temp FROM {self.plant} WHERE false").columns, ["temp"])

    def test_results_are_final_unless_asked_otherwise_and_are_an_input(self):
        rows = nostos.sql(f"SELECT * FROM {self.plant}")
        self.assertEqual(first_column(nostos.sql("SELECT count(*) FROM p", p=rows)), [3])
        self.assertEqual(first_column(nostos.sql("SELECT count(*) FROM p", p=rows, final=False)), [1, 2, 3])
        self.assertIn("AGGREGATE", nostos.explain("SELECT count(*) FROM p", p=rows)._repr_html_())

    def test_parameters_are_values(self):
        text = "' OR true -- ${X} \"\\\n\0"
        given = {"text": text, "day": date(2024, 3, 5), "x": float("inf"), "n": -2**63, "no": None, "yes": True}
        rows = nostos.sql(f"SELECT $text, $day, $x, $n, $no, $yes FROM {self.plant} LIMIT 1", given)
        self.assertEqual(list(rows.tuples()),
                         [(text, datetime(2024, 3, 5, tzinfo=timezone.utc), *list(given.values())[2:])])
        self.assertEqual(len(nostos.sql(f"SELECT * FROM {self.plant} WHERE machine = $1 AND temp > $2", ["press", 90])),
                         1)

    def test_a_name_that_comes_twice_loses_no_value(self):
        rows = nostos.sql(f"SELECT 1 AS x, 2 AS x, 3 AS x_1 FROM {self.plant} LIMIT 1")
        self.assertEqual(rows.to_pylist(), [{"x": 1, "x_2": 2, "x_1": 3}])

    def test_errors_have_types(self):
        self.write("bad.csv", "1\nx\n")
        for kind, says, query in [
            (nostos.PlanError, r"(?s)<sql>:1:8: .*'temp'.*\^", f"SELECT tmp FROM {self.plant}"),
            (nostos.PlanError, r"\$limit", f"SELECT $limit FROM {self.plant}"),
            (nostos.PlanError, "second result", f"SELECT * FROM {self.plant}; SELECT * FROM {self.plant}"),
            (nostos.IoError, "missing.csv", "SELECT * FROM 'missing.csv'"),
            (nostos.DataError, "bad.csv:2",
             f"CREATE TABLE t (n INT) WITH (filename='{self.folder}/bad.csv'); SELECT * FROM t"),
        ]:
            self.assertRaisesRegex(kind, says, nostos.sql, query)
        self.assertRaisesRegex(nostos.UsageError, "__arrow_c_stream__", nostos.sql, "SELECT * FROM t", t=[1])

    def test_functions_get_batches_without_nulls(self):
        calls = []

        def label(temps, units):
            calls.append(temps)
            return [None if temp > 90 else f"{temp}{unit}" for temp, unit in zip(temps, units)]

        query = f"SELECT label(temp, 'C') FROM {self.plant}"
        rows = nostos.sql(query, functions=[nostos.Function(label, [float, str], str)])
        self.assertEqual((first_column(rows), calls), (["88.0C", None, None], [[88, 95.5]]))
        for kind, function in [(ZeroDivisionError, lambda *_: 1 / 0), (nostos.DataError, lambda *_: []),
                               (nostos.DataError, lambda temps, _: temps)]:
            self.assertRaises(kind, nostos.sql, query,
                              functions=[nostos.Function(function, [float, str], str, name="label")])


class Live(CommandTest):
    def engine(self, **options):
        engine = self.enterContext(nostos.Engine(**options))
        engine.add(PLANT)
        return engine

    def test_rows_go_in_and_results_come_by_callback_and_iterator(self):
        told, seen = [], []
        engine = self.engine(on_message=told.append)
        engine.add("SELECT machine FROM plant", on_rows=seen.extend)
        sums = engine.add(SUMS)
        engine.push("plant", (100, "press", 1))
        engine.push("plant", [{"TS": 200, "temp": 2}, (datetime(1970, 1, 1, 0, 0, 1), "mill", 4.0), (5, "late", 8)])
        for bad in [(1, 2), {"tmp": 1}, ("soon", "press", 1), (None, "press", 1), (2**70, "", 1), (1, object(), 1)]:
            self.assertRaises(nostos.DataError, engine.push, "plant", bad)
        self.assertEqual(first_column(next(iter(sums))), [3])
        engine.drain()
        self.assertEqual([first_column(rows) for rows in sums], [[4]])
        self.assertEqual(seen, [{"machine": "press"}, {"machine": None}, {"machine": "mill"}])
        self.assertEqual([node["late"] for node in engine.statistics() if node["kind"] == "INPUT"], [1])
        self.assertRaisesRegex(nostos.UsageError, "has ended", engine.push, "plant", (9000, "press", 1))
        engine.close()
        self.assertEqual(told, ["plant: late rows were dropped: 1"])

    def test_async_iteration_survives_a_cancellation(self):
        engine = self.engine()
        sums = engine.add(SUMS)

        async def collect():
            return [row["total"] async for rows in sums for row in rows]

        async def main():
            with self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(collect(), 0.01)
            collecting = asyncio.create_task(collect())
            engine.push("plant", [(1, "a", 1), (2, "a", 2)])
            engine.input("plant").heartbeat(1000)
            await asyncio.to_thread(engine.close)
            return await collecting

        self.assertEqual(asyncio.run(main()), [3])

    def test_queries_are_replaced_and_removed_while_rows_flow(self):
        engine = self.engine()
        query = engine.add(SUMS + " HAVING total > $most", {"most": 0})
        engine.push("plant", [(0, "a", 1), (1000, "a", 2)])
        self.assertRaises(nostos.PlanError, query.replace, "SELECT nothing FROM plant")
        query.replace(SUMS + " HAVING total > $most", {"most": 4})
        engine.push("plant", [(1001, "a", 3), (2000, "a", 4), (3000, "a", 9)])
        query.remove()
        engine.push("plant", (4000, "a", 9))
        self.assertEqual([row["total"] for rows in query for row in rows], [1, 5])

    def test_state_outlives_the_engine(self):
        first = self.engine(state=b"")
        first.add(SUMS)
        first.push("plant", (0, "a", 1), position="row 1")
        with nostos.Engine(state_dir=self.folder) as engine:
            engine.add(PLANT), engine.add(SUMS)
            engine.push("plant", (0, "a", 1), position="row 1")
        for options in ({"state": first.save()}, {"state_dir": self.folder}):
            second = self.engine(**options, on_message=len)
            sums = second.add(SUMS)
            self.assertEqual(second.input("plant").position, "row 1")
            second.push("plant", (1, "a", 2))
            second.drain()
            self.assertEqual(first_column(sums.take()), [3])
        self.assertRaisesRegex(nostos.DataError, "the state is damaged", nostos.Engine, state=b"nonsense")

    def test_the_estimate(self):
        output, = self.engine().estimate(SUMS, {"plant": 10})["outputs"]
        self.assertGreater(output["complexity"], 0)

    def test_a_slow_callback_holds_pushes_back_and_loses_nothing(self):
        engine, seen, may_go_on = self.engine(), [], threading.Event()
        engine.add("SELECT temp FROM plant", on_rows=lambda rows: may_go_on.wait() and seen.append(len(rows)))
        threading.Timer(0.5, may_go_on.set).start()
        for n in range(40):
            engine.push("plant", [(n, "a", 1)] * 300)
        self.assertTrue(may_go_on.is_set())
        engine.flush()
        self.assertEqual(sum(seen), 12_000)

    def test_an_exception_in_a_callback_is_raised_by_who_waits(self):
        with self.assertRaises(ZeroDivisionError), nostos.Engine() as engine:
            engine.add(PLANT + "SELECT * FROM plant", on_rows=lambda rows: 1 / 0)
            engine.push("plant", (0, "a", 1))
            self.assertRaises(ZeroDivisionError, engine.wait)
            self.assertRaises(ZeroDivisionError, engine.push, "plant", (1, "a", 1))

    def test_a_callback_may_stop_its_engine_but_not_wait_for_it(self):
        engine = self.engine()
        engine.add("SELECT * FROM plant",
                   on_rows=lambda _: (self.assertRaises(nostos.UsageError, engine.drain), engine.close()))
        engine.push("plant", (0, "a", 1))
        engine.wait()

    def test_so_may_a_function(self):
        def last(temps):
            self.assertRaisesRegex(nostos.UsageError, "cannot wait", engine.flush)
            engine.close()
            return temps

        engine = self.engine(functions=[nostos.Function(last, [float], float, name="closing")])
        query = engine.add("SELECT closing(temp) FROM plant")
        engine.push("plant", (0, "a", 1))
        engine.wait()
        self.assertEqual(first_column(query.take()), [1])

    def test_what_must_be_text_is_checked(self):
        engine = self.engine()
        for wrong in [lambda: engine.push("plant", (0, "a", 1), position=42), lambda: engine.add(42),
                      lambda: engine.input(42), lambda: engine.add_table(42, None),
                      lambda: engine.add("SELECT $1 FROM plant", "abc"), lambda: nostos.Function(len, [], int, name=4)]:
            self.assertRaises(nostos.UsageError, wrong)

    def test_a_callback_may_be_falsy_but_not_async(self):
        class Collector(list):
            __call__ = list.extend

        async def never(rows):
            pass

        engine, seen = self.engine(), Collector()
        engine.add("SELECT temp FROM plant", on_rows=seen)
        engine.push("plant", (0, "a", 1))
        engine.flush()
        self.assertEqual(seen, [{"temp": 1}])
        engine.add("SELECT temp FROM plant", on_rows=never)
        engine.push("plant", (1, "a", 1))
        self.assertRaisesRegex(nostos.UsageError, "async", engine.close)

    def test_an_exception_in_the_listener_is_raised_too(self):
        engine = self.engine(on_message=lambda text: 1 / 0)
        engine.add("SELECT temp FROM plant")
        engine.push("plant", [(5, "a", 1), (1, "late", 1)])
        self.assertRaises(ZeroDivisionError, engine.drain)
        self.assertRaises(ZeroDivisionError, engine.close)

    def test_each_later_query_reads_a_table_from_its_beginning(self):
        self.write("sites.csv", "machine,site\na,x\nb,y\n")
        engine = self.engine()
        engine.add_table("sites", nostos.sql(f"SELECT * FROM '{self.folder}/sites.csv'"))
        queries = []
        for time, machine in enumerate("ab"):
            queries.append(engine.add("SELECT site FROM plant JOIN sites USING (machine)"))
            engine.push("plant", (time, machine, 1))
            engine.flush()
        queries.append(engine.add("SELECT machine FROM sites"))
        engine.drain()
        self.assertEqual([first_column(query.take()) for query in queries], [["x", "y"], ["y"], ["a", "b"]])


class Process(CommandTest):
    def python(self, script):
        process = subprocess.Popen([sys.executable, "-c", "import nostos, sys, threading, itertools\n" + script],
                                   text=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def test_ctrl_c_interrupts_each_wait(self):
        started = f"engine = nostos.Engine(); query = engine.add('{PLANT} SELECT * FROM plant')\n"
        for script in (started + "tell(); engine.wait()", started + "tell(); list(query)",
                       "tell(); nostos.sql(\"CREATE TABLE t (n INT) WITH (filename='-'); SELECT * FROM t\")"):
            process = self.python("tell = threading.Timer(0.2, print, ['waiting'], {'flush': True}).start\n" + script)
            self.assertEqual(process.stdout.readline(), "waiting\n")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(PATIENCE), -signal.SIGINT)
            self.assertTrue(process.stderr.read().endswith("KeyboardInterrupt\n"))

    def test_ctrl_c_discards_work_that_would_take_hours(self):
        self.write("n.csv", "n\n" + "".join(f"{n}\n" for n in range(300_000)))
        begin = f"""
t = nostos.sql("SELECT n FROM '{self.folder}/n.csv'")
once = threading.Lock()
def tell(values):
    if once.acquire(blocking=False):
        print('busy', flush=True)
    return values
functions = [nostos.Function(tell, [int], int)]
query = 'SELECT x.n FROM t x, t y WHERE tell(x.n + y.n) < 0'
def run(engine):
    engine.add_table('t', t), engine.add(query), engine.add(query), engine.wait()
"""
        for script in ("nostos.sql(query, t=t, functions=functions)", "run(nostos.Engine(functions=functions))",
                       "with nostos.Engine(functions=functions) as engine: run(engine)"):
            process = self.python(begin + script)
            self.assertEqual(process.stdout.readline(), "busy\n")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(PATIENCE), -signal.SIGINT)

    def test_an_exit_without_close_tells_what_was_lost(self):
        for callback, says in [("len", "late rows were dropped: 1"), ("lambda rows: 1 / 0", "ZeroDivisionError")]:
            process = self.python(f"engine = nostos.Engine(); engine.add('{PLANT} SELECT * FROM plant', "
                                  f"on_rows={callback}); engine.push('plant', [(5, 'a', 1), (1, 'a', 1)])")
            self.assertIn(says, process.communicate(timeout=PATIENCE)[1])

    def test_an_exit_in_mid_run(self):
        script = f"""
engine, busy = nostos.Engine(functions=[nostos.Function(list, [float], float, name='same')]), threading.Event()
engine.add('{PLANT} SELECT same(temp) FROM plant', on_rows=lambda rows: (list(rows), busy.set()))
def feed():
    for n in itertools.count():
        try:
            engine.push('plant', [(n, 'a', 1)] * 500)
        except nostos.UsageError:
            return
threading.Thread(target=feed, daemon=True).start()
busy.wait()
sys.exit(3)"""
        for _ in range(5):
            self.assertEqual(self.finish(self.python(script), status=3), ("", ""))


if __name__ == "__main__":
    unittest.main()
