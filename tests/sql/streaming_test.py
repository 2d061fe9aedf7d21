"""Each form of standard SQL on an open pipe: results come before the input ends, and state does not grow with it."""
import json
import unittest

from harness import CommandTest, until

STREAM = """CREATE STREAM r (ts TIMESTAMP, k BIGINT, v BIGINT) WITH (filename = '-');
CREATE QUERY progress AS SELECT v FROM r WHERE v < 0;
"""
SHORT, LONG = "INTERVAL 20 MILLISECONDS", "INTERVAL 50 MILLISECONDS"
BUCKET = f"time_bucket({LONG}, ts)"
NEAR = f"b.k = a.k AND b.v > a.v + 50 AND b.ts BETWEEN a.ts AND a.ts + {SHORT}"
BY_KEY = "PARTITION BY k ORDER BY ts"
FORMS = {
    "bucket": f"SELECT {BUCKET}, k, avg(v), median(v), count(DISTINCT v), sum(DISTINCT v) FROM r GROUP BY ALL",
    "bucket_in_zone": f"SELECT time_bucket({LONG}, ts, 'Asia/Kolkata'), rate(v) FROM r GROUP BY 1",
    "bucket_of_buckets": f"SELECT time_bucket({LONG}, t), max(n) FROM (SELECT time_bucket({SHORT}, ts) t, count(*) n "
                         "FROM r GROUP BY t) GROUP BY 1",
    "truncated": "SELECT date_trunc('second', ts), sum(v) FROM r GROUP BY 1 EMIT FINAL",
    "gaps": f"SELECT time_bucket_gapfill({SHORT}, ts) t, k, locf(max(v)), interpolate(avg(v)) FROM r GROUP BY t, k",
    "tumble": f"SELECT window_end, count(*) FROM TABLE(TUMBLE(TABLE r, DESCRIPTOR(ts), {LONG})) GROUP BY window_end",
    "hop": f"SELECT window_start, max(v) FROM TABLE(HOP(TABLE r, DESCRIPTOR(ts), {SHORT}, {LONG})) GROUP BY 1",
    "session": f"SELECT k, window_start, count(*) FROM TABLE(SESSION(TABLE r PARTITION BY k, DESCRIPTOR(ts), {SHORT})) "
               "GROUP BY k, window_start, window_end",
    "group_session": f"SELECT k, SESSION_END(ts, {SHORT}), count(*) FROM r GROUP BY k, SESSION(ts, {SHORT})",
    "shifts": f"SELECT lag(v) OVER w, lead(v, 2) OVER w, last_value(v IGNORE NULLS) OVER w FROM r WINDOW w AS "
    f"({BY_KEY})",
    "frames": f"SELECT sum(v) OVER w, median(v) OVER (w ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING), "
              f"max(v) OVER (w RANGE BETWEEN {LONG} PRECEDING AND {SHORT} FOLLOWING) FROM r WINDOW w AS ({BY_KEY})",
    "share_of_bucket": f"SELECT v / sum(v) OVER (PARTITION BY {BUCKET}) FROM r",
    "over_buckets": f"SELECT {BUCKET} t, sum(v) - lag(sum(v)) OVER (ORDER BY t) FROM r GROUP BY t",
    "top": f"SELECT * FROM r QUALIFY dense_rank() OVER (PARTITION BY {BUCKET}, k ORDER BY v DESC) <= 2",
    "first": f"SELECT * FROM (SELECT *, row_number() OVER ({BY_KEY}) n FROM r) WHERE n = 1",
    "as_of": "SELECT a.v, b.v FROM r a ASOF LEFT JOIN r b ON a.k = b.k AND a.ts > b.ts",
    "as_of_ahead": "SELECT a.v, b.v FROM r a ASOF JOIN r b ON a.k = b.k AND a.ts < b.ts",
    "inner": f"SELECT a.v, b.v FROM r a JOIN r b ON {NEAR}",
    "unmatched": f"SELECT a.v FROM r a LEFT JOIN r b ON {NEAR} WHERE b.v IS NULL EMIT FINAL",
    "either": f"SELECT b.v FROM r a FULL JOIN r b ON {NEAR} WHERE a.v IS NULL",
    "bucket_of_join": f"SELECT time_bucket({LONG}, a.ts), count(*) FROM r a JOIN r b ON {NEAR} GROUP BY 1",
    "partnered": f"SELECT v FROM r a WHERE EXISTS (SELECT * FROM r b WHERE {NEAR})",
    "lonely": f"SELECT v FROM r a WHERE NOT EXISTS (SELECT * FROM r b WHERE {NEAR}) EMIT FINAL",
    "scalar": f"SELECT v, (SELECT count(*) FROM r b WHERE {NEAR}) FROM r a",
    "matches": f"SELECT * FROM r MATCH_RECOGNIZE ({BY_KEY} MEASURES count(*) AS n PATTERN (A B* C) WITHIN {LONG} "
               "DEFINE C AS v > A.v + 50)",
    "ordered": f"SELECT * FROM r ORDER BY {BUCKET}, v DESC",
}
# These wait for the end of input, and still keep few rows.
AT_THE_END = {
    "latest": f"SELECT * FROM r QUALIFY row_number() OVER ({BY_KEY} DESC) = 1",
    "greatest": "SELECT * FROM r ORDER BY v DESC LIMIT 5",
    "totals": "SELECT k, sum(v) FROM r GROUP BY k EMIT FINAL",
}


def rows(count):
    """With ties in time, and a pause after each hundred."""
    return "".join(f"{i // 2 * 3 + i // 100 * 350},{i * i % 7},{i * 37 % 100}\n" for i in range(count))


class OnAnOpenPipe(CommandTest):
    def state_after(self, count, forms, silent=()):
        """The bytes that each query holds once it has had that many rows, while the pipe is still open."""
        script = STREAM + "".join(f"CREATE QUERY {name} AS {query};\n" for name, query in forms.items())
        out = self.folder / f"out{count}"
        run = self.start("sql", script, "--output-dir", out, "--stats", "stats.json", "--batch-rows", 50,
                         "--no-optimize")
        run.stdin.write(rows(count) + f"{count * 5},0,-1\n")
        run.stdin.flush()
        for name in ["progress", *forms.keys() - set(silent)]:
            path = out / f"{name}.csv"
            until(lambda: self.assertIsNone(run.poll()) or (path.exists() and path.read_text().count("\n") > 1))
        run.terminate()
        run.wait()
        operators = json.loads((self.folder / "stats.json").read_text())["operators"]
        return {name: sum(each["state_bytes"] for each in operators if each["name"] == name) for name in forms}

    def test_results_come_early_and_state_is_flat_at_ten_times_the_rows(self):
        forms = {**FORMS, **AT_THE_END, "unbounded": "SELECT a.v FROM r a JOIN r b ON a.ts = b.v + b.ts * 2"}
        few, many = (self.state_after(count, forms, [*AT_THE_END, "unbounded"]) for count in (1000, 10_000))
        self.assertGreater(many.pop("unbounded"), 4 * few["unbounded"], "growth must show")
        self.assertEqual({name: (few[name], size) for name, size in many.items() if not 0 < size < 2 * few[name]}, {})

    def test_check_warns_only_where_no_time_bounds_the_state(self):
        script = STREAM + "".join(f"{query};\n" for query in FORMS.values())
        self.assertEqual(self.nostos("check", self.write("bounded.sql", script))[1], "")
        for query, advice in [("SELECT * FROM r ORDER BY v", "its order does not begin with a rising time"),
                              ("SELECT a.v FROM r a FULL JOIN r b ON a.k = b.k", "bound each side's time"),
                              ("SELECT k, median(v) FROM r GROUP BY k EMIT FINAL", "no time bucket")]:
            self.assertRegex(self.nostos("check", self.write("q.sql", STREAM + query))[1], rf"q.sql:3:\d+.*{advice}")

    def test_a_limit_ends_the_run(self):
        run = self.start("sql", STREAM.splitlines()[0] + "SELECT v FROM r LIMIT 2")
        run.stdin.write(rows(5))
        run.stdin.flush()
        self.assertEqual((run.stdout.read(), run.wait()), ("v\n0\n37\n", 0))

    def test_a_sort_past_the_memory_limit_goes_to_disk(self):
        query = STREAM.splitlines()[0] + "SELECT v, k FROM r ORDER BY v DESC, k"
        output = self.nostos("sql", query, "--memory-limit", "200KB", "--batch-rows", 500, stdin=rows(30_000))[0]
        expected = sorted((-(i * 37 % 100), i * i % 7) for i in range(30_000))
        self.assertTrue(output.split()[1:] == [f"{-v},{k}" for v, k in expected])


if __name__ == "__main__":
    unittest.main()
