"""What a source decodes follows its readers, and none of them changes what another sees."""
import json
import unittest

from harness import free_port, until
from server import ServerTest

WIDE = "schema=[['ts', 'StartTimestamp'], ['a', 'Long'], ['b', 'Long'], ['note', 'String']]"
ROWS = [(1, 10, 100), (2, 20, "bad"), (3, "bad", 300), (4, "bad", "bad"), (5, 50, 500)]
SPELLINGS = {"protocol='CSV'": lambda ts, a, b: f"{ts},{a},{b},n",
             "protocol='JSON'": lambda ts, a, b: json.dumps({"ts": ts, "a": a, "b": b}),
             "protocol='Influx'": lambda ts, a, b: f"m a={json.dumps(a)},b={json.dumps(b)} {ts}",
             r"protocol='Regex', regex='(?P<ts>.*) (?P<a>.*) (?P<b>.*) (?P<note>.*)'": "{} {} {} n".format}


def reading(column, name=None):
    return f"{name or column + 's'} = PROJECT({{attributes=['{column}']}}, TIMEWINDOW({{size=5}}, feed))\n"


class SharedSource(ServerTest):
    def serve_feed(self, settings, rest=""):
        self.feed_port = free_port()
        source = f"feed := ACCESS({{transport='TCPServer', port={self.feed_port}, {WIDE}, {settings}}})\n"
        return self.serve(self.write("feed.pql", source + rest))

    def values(self, server, stream, count):
        return [value for row in server.rows(stream, count) for value in row.values()]

    def test_a_bad_value_costs_only_the_queries_that_read_its_column(self):
        for settings, spell in SPELLINGS.items():
            with self.subTest(settings):
                server = self.serve_feed(settings, f"#QUERY\n{reading('a')}#QUERY\n{reading('b')}")
                server.add("later", reading("a", "later"))
                server.add("bad", "bad = PROJECT({attributes=['position']}, 2:feed)")
                self.connect_feed()
                self.send(*(spell(*row) for row in ROWS))
                self.assertEqual(self.values(server, "as", 3), [10, 20, 50])
                self.assertEqual(self.values(server, "later", 3), [10, 20, 50])
                self.assertEqual(self.values(server, "bs", 3), [100, 300, 500])
                self.assertEqual(self.values(server, "bad", 3), [2, 3, 4])
                self.assertEqual([row["a"] for row in server.rows("feed", 2)], [10, 50])
                source = server.get("/api/sources")[0]
                self.assertEqual((source["rows"], source["malformed"]), (2, 3))
                self.stop(server)

    def test_validate_all_drops_the_row_for_everyone(self):
        server = self.serve_feed("protocol='CSV', validate='all'", reading("a"))
        self.connect_feed()
        self.send("1,10,bad,n", "2,20,200,n")
        self.assertEqual(self.values(server, "as", 1), [20])

    def test_only_the_query_that_reads_a_bad_value_fails_over_it(self):
        server = self.serve_feed("protocol='CSV', onError='fail'")
        server.add("as", reading("a"))
        server.add("bs", reading("b"))
        self.connect_feed()
        self.send("1,10,100,n", "2,20,bad,n", "3,30,300,n")
        self.assertEqual(self.values(server, "as", 3), [10, 20, 30])
        self.assertRegex(until(lambda: server.query("bs").get("error")), r":2: column 'b': .*'bad'")
        self.assertEqual(server.query("as")["state"], "running")

    def test_a_later_query_fails_over_the_bad_value_that_it_met_itself(self):
        server = self.serve_feed("protocol='CSV', onError='fail'", reading("a"))
        self.connect_feed()
        self.send("1,10,old,n")
        server.await_rows("as", 1)
        server.add("bs", reading("b"))
        self.send("2,20,200,n", "3,30,new,n")
        self.assertRegex(until(lambda: server.query("bs").get("error")), r":3: column 'b': .*'new'")

    def test_a_late_row_with_a_bad_value_is_not_taken_off_the_accepted_ones(self):
        server = self.serve_feed("protocol='CSV'", reading("a"))
        self.connect_feed()
        self.send("5,1,1,n", "1,2,bad,n", "6,3,3,n")
        server.await_rows("as", 2)
        self.assertEqual(until(lambda: (s := server.get("/api/sources")[0])["rows"] == 2 and s)["late"], 1)

    def test_a_live_source_with_a_clock_runs_before_anything_reads_it(self):
        self.feed_port = free_port()
        server = self.serve(self.write("feed.sql", f"""CREATE STREAM feed (ts STARTTIMESTAMP, a LONG)
            WITH (transport='TCPServer', port={self.feed_port}, header=false, realTimeDelay=1 HOUR)"""))
        self.connect_feed()
        self.send("1,10")
        self.assertEqual(server.rows("feed", 1)[0]["a"], 10)

    def test_a_busy_source_decodes_more_for_a_later_query_and_for_a_follower(self):
        server = self.serve_feed("protocol='CSV'", reading("a"))
        self.connect_feed()
        flood = 300_000

        def send_flood(first):
            self.send(*(f"{ts},{ts},{-ts},{'x' * 80}" for ts in range(first, first + flood)))
            server.await_rows("as", first + flood)

        send_flood(0)
        server.add("sum", f"total = AGGREGATE({{aggregations=[['SUM', 'b', 's']]}}, "
                          f"TIMEWINDOW({{size={flood}, slide={flood}}}, feed))")
        events = server.events("/api/streams/feed/events")
        send_flood(flood)
        self.send(f"{2 * flood},0,0,last")
        self.assertEqual(self.values(server, "total", 1), [-sum(range(flood, 2 * flood))])
        for event, data in events:
            rows = data["rows"] if event == "rows" else []
            self.assertTrue(all(row["b"] == -row["a"] and row["note"] for row in rows))
            if rows and rows[-1]["note"] == "last":
                break

    def test_the_last_rows_of_a_large_file_have_all_columns_and_summaries_count_what_they_lack(self):
        count = 400_000
        self.write("large.csv", "".join(f"{ts},{ts},{-ts},{'x' * 80}\n" for ts in range(count)))
        server = self.serve(self.write("file.pql", f"feed = CSVFILESOURCE({{filename='large.csv', {WIDE}}})\n" +
                                       reading("a")))
        server.await_rows("feed", count)
        self.assertEqual([row["b"] + row["a"] for row in server.rows("feed", 10_000)[:10_000]], [0] * 10_000)
        summary = server.get("/api/streams/feed/summary?column=b")
        counted = sum(bucket[3][0] for bucket in summary["groups"][0]["buckets"] if bucket[3])
        self.assertEqual(counted + summary.get("undecoded", 0), count)
        self.assertNotIn("undecoded", server.get("/api/streams/feed/summary?column=a"))
        self.stop(server)

        server = self.serve(self.write("shown.pql", f"feed = CSVFILESOURCE({{filename='large.csv', {WIDE}}})"))
        server.await_rows("feed", count)
        self.assertNotIn("undecoded", server.get("/api/streams/feed/summary"))

    def test_a_filter_in_the_decoder_keeps_texts_and_still_checks_the_others(self):
        lines = [f'{ts},{ts % 50},0,"a ""{ts}"""'.encode() if ts % 100 else f"{ts},0,0,".encode() for ts in range(5000)]
        plan = self.write("few.pql", f"feed = CSVFILESOURCE({{filename='rows.csv', {WIDE}}})\n"
                                     "few = PROJECT({attributes=['note']}, SELECT({predicate='a = 0'}, feed))")
        (self.folder / "rows.csv").write_bytes(b"\n".join(lines))
        self.assertEqual(self.nostos("run", plan)[0].splitlines()[1:],
                         [f'"a ""{ts}"""' if ts % 100 else "" for ts in range(0, 5000, 50)])
        lines[4001] = b"4001,1,0,\xff"
        (self.folder / "rows.csv").write_bytes(b"\n".join(lines))
        self.assertIn("rows.csv:4002: column 'note'", self.nostos("run", plan, status=1)[1])


if __name__ == "__main__":
    unittest.main()
