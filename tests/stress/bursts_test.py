"""An operator that gives far more rows than it takes must wait for its reader."""
import hashlib
import os
import unittest

from harness import CommandTest, until
from overload_test import is_asleep, peak_megabytes

SANITIZED = "NOSTOS_SANITIZED" in os.environ
STREAM = "CREATE STREAM r (ts TIMESTAMP, k BIGINT) WITH (filename = 'r.csv');\n"
SELF_JOIN = STREAM + "SELECT a.k, b.ts FROM r [{0}] a JOIN r [{0}] b ON a.k = b.k"


class Bursts(CommandTest):
    def assert_waits(self, script):
        for threads in (1, 2):
            with self.subTest(threads=threads):
                run = self.start("run", script, "--threads", threads, "--memory-limit", "50MB")
                self.assertTrue(run.stdout.readline())
                until(lambda: all(is_asleep(run) for _ in range(50)))
                self.assertIsNone(run.poll())
                if not SANITIZED:
                    self.assertLess(peak_megabytes(run), 100)
                run.kill()

    def write_keys_then_one(self, repeats):
        self.write("r.csv", "".join(f"{i},{min(i, 8192)}\n" for i in range(8192 + repeats)))

    def test_a_self_join(self):
        self.write_keys_then_one(3000)
        self.assert_waits(self.write("join.sql", SELF_JOIN.format("RANGE 1 HOUR")))

    def test_a_join_in_parts_that_pause_gives_the_same_bytes(self):
        self.write("r.csv", "".join(f"{i},{i if i < 8192 else i % 3}\n" for i in range(9000)))
        for window in ("RANGE 1 HOUR", "ROWS 700"):
            script = self.write("join.sql", SELF_JOIN.format(window))
            outputs = [self.nostos("run", script, "--intervals", "--threads", threads)[0] for threads in (1, 3)]
            self.assertGreater(outputs[0].count("\n"), 200_000)
            self.assertEqual(*(hashlib.sha1(output.encode()).digest() for output in outputs))

    def test_overlapping_windows(self):
        self.write("r.csv", "".join(f"{i},{i}\n" for i in range(20_000)))
        query = "SELECT k, count(*) FROM r [RANGE 1 HOUR SLIDE 1 SECOND] GROUP BY k"
        self.assert_waits(self.write("hops.sql", STREAM + query))

    def test_empty_windows(self):
        self.write("r.csv", "".join(f"{i // 100},{i}\n" for i in range(20_000)))
        self.assert_waits(self.write("fill.sql", STREAM + """#PARSER PQL
            x = AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['k'], fillEmpty='1h'},
                          TIMEWINDOW({size='1s', slide='1s'}, r))"""))

    @unittest.skipIf(SANITIZED, "a sanitizer reserves more addresses than the limit")
    def test_exhausted_memory_names_the_operator(self):
        self.write("r.csv", "".join(f"{i},0\n" for i in range(3000)))
        wide = "concat(" + ", ".join(["'" + "x" * 900 + "'"] * 900) + ", k)"
        script = self.write("big.sql", STREAM + f"SELECT {wide} FROM r")
        run = self.start("run", script, "--threads", 1, before=["prlimit", "--as=1000000000"])
        self.assertRegex(self.finish(run, status=1)[1], "big.sql:2:8: the system gave MAP 'result' no more memory")


if __name__ == "__main__":
    unittest.main()
