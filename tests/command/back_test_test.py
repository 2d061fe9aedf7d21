"""--input, --dry-run, --sweep, a back-test's incidents, and nostos test."""
import gzip
import json
import unittest

from harness import CommandTest, free_port

PORT = free_port()
FEED = f"""CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp DOUBLE, rpm INT)
WITH (transport = 'TCPClient', protocol = 'JSON', port = {PORT}, baseTimeUnit = 'SECONDS', maxSkew = 5 SECONDS);
"""
RULE = "#DEFINE LIMIT 90\n" + FEED + "CREATE ALERT hot ON plant PER machine FIRE WHEN temp > ${LIMIT} FOR 10 SECONDS;\n"
# As an export has them: machine by machine.
ROWS = [(0, "mill", 95), (30, "mill", 80), (50, "mill", 99), (100, "mill", 99),
        (0, "saw", 92), (5, "saw", 91), (20, "saw", 1)]
HISTORY = "temp;machine;ts\n" + "".join(f"{temp};{machine};{ts}\n" for ts, machine, temp in ROWS)
CHANGES = """alert,machine,state,since,at
hot,mill,firing,0,10
hot,saw,firing,0,10
hot,saw,resolved,0,20
hot,mill,resolved,0,30
hot,mill,firing,50,60
"""


class BackTests(CommandTest):
    def back_test(self, *flags, rule=RULE, history="history.csv", status=0):
        self.write("history.csv", HISTORY)
        return self.nostos("run", self.write("rule.sql", rule), "--input", f"plant={history}",
                           "--time-format", "number", *flags, status=status)

    def test_files_of_any_shape_stand_in_for_a_live_source(self):
        lines = [json.dumps({"ts": ts, "machine": machine, "temp": temp}) + "\n" for ts, machine, temp in ROWS]
        (self.folder / "days").mkdir()
        self.write("days/1.jsonl", "".join(lines[:4]))
        self.write("days/2.jsonl", "".join(lines[4:]))
        (self.folder / "packed.gz").write_bytes(gzip.compress(HISTORY.encode()))
        for history in ("history.csv", "days", "days/*.jsonl", "packed.gz"):
            self.assertEqual(self.back_test(history=history)[0], CHANGES, history)
        piped = self.nostos("run", "rule.sql", "--input", "plant=-", "--time-format", "number", stdin="".join(lines))
        self.assertEqual(piped[0], CHANGES)

    def test_any_source_can_be_swapped(self):
        alert = "CREATE ALERT hot ON {} PER machine FIRE WHEN temp > 90 FOR 10 SECONDS"
        for rule in ("CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp INT) WITH (baseTimeUnit = 'SECONDS');"
                     + alert.format("plant"),
                     alert.format("'plant.csv' WITH (time = 'ts', baseTimeUnit = 'SECONDS', follow = true)")):
            self.write("sorted.csv", "ts,machine,temp\n" + "".join("{},{},{}\n".format(*row) for row in sorted(ROWS)))
            self.assertEqual(self.back_test(rule=rule, history="sorted.csv")[0], CHANGES)

    def test_a_topic_in_the_file_stays_out_of_the_star(self):
        rule = FEED.replace("'TCPClient'", "'MQTT', topic = '#'")
        rule = rule.replace(f"port = {PORT}", f"broker = '127.0.0.1:{PORT}'")
        self.write("topics.csv", "ts,_topic,machine,temp,rpm\n1,a/b,mill,2,3\n")
        output, _ = self.back_test(rule=rule + "SELECT *, _topic AS t FROM plant", history="topics.csv")
        self.assertEqual(output, "ts,machine,temp,rpm,t\n1,mill,2,3,a/b\n")

    def test_mistakes_are_named(self):
        self.assertIn("did you mean 'plant'", self.back_test("--input", "plan=history.csv", status=2)[1])
        self.assertIn("history.csv:1: the header has no column 'rpm'",
                      self.back_test(rule=FEED + "SELECT rpm FROM plant", status=1)[1])
        self.assertIn("nothing.csv", self.back_test(history="nothing.csv", status=1)[1])

    def test_it_ends_with_the_incidents(self):
        _, messages = self.back_test("--stats", "stats.json")
        self.assertIn("hot: 3 incidents, 1 still open, firing for 1m10s in all and 40s at the longest\n"
                      "  mill: still firing since 1970-01-01T00:01:00Z\n", messages)
        self.assertEqual(json.loads((self.folder / "stats.json").read_text())["alerts"],
                         {"hot": {"incidents": 3, "open": 1, "firing_seconds": 70, "longest_seconds": 40}})

    def test_a_dry_run_shows_each_message_and_sends_nothing(self):
        sinks = """
            CREATE SINK log WITH (filename = 'log.csv') AS SELECT machine, state FROM hot WHERE at < to_timestamp(15);
            CREATE SINK chat WITH (urlEnv = 'NOT_SET', groupWait = 5 SECONDS,
              template = '{"text": "{{count}}:{{#rows}} {{machine}}{{/rows}}"}') AS
              SELECT * FROM hot WHERE state = 'firing';
            CREATE SINK kept WITH (transport = 'SQLite', filename = 'kept.db', table = 't') AS
              SELECT machine FROM hot WHERE state = 'resolved'"""
        for flags in ([], ["--batch-rows", 1]):
            self.assertEqual(self.back_test("--dry-run", *flags, rule=RULE + sinks)[0].splitlines(), [
                "log: machine,state", "log: mill,firing", "log: saw,firing", 'chat: {"text": "2: mill saw"}',
                'kept: {"machine":"saw"}', 'kept: {"machine":"mill"}', 'chat: {"text": "1: mill"}'])
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"history.csv", "rule.sql"})
        self.back_test("--dry-run", "--state-dir", "state", status=2)

    def test_a_sweep_reads_the_rows_once(self):
        sink = f"CREATE SINK page WITH (url = 'http://127.0.0.1:{PORT}/') AS SELECT * FROM hot"
        output, messages = self.back_test("--sweep", "LIMIT=90,94,100", "-D", "limit=1", rule=RULE + sink)
        self.assertEqual(output, "LIMIT,alert,incidents,open,firing_seconds,longest_seconds\n"
                                 "90,hot,3,1,70,40\n94,hot,2,1,60,40\n100,hot,0,0,0,0\n")
        self.assertIn(f"Done: {len(ROWS)} rows in", messages)

    def test_a_sweep_of_two_names_counts_the_rows_of_a_query(self):
        output, _ = self.back_test("--sweep", "A=0,95", "--sweep", "M=mill,saw",
                                   rule=FEED + "SELECT ts FROM plant WHERE temp > ${A} AND machine = '${M}'")
        self.assertEqual(output.split(), ["A,M,stream,rows", "0,mill,result,4", "0,saw,result,3", "95,mill,result,2",
                                          "95,saw,result,0"])
        self.assertIn("no ${LIMT}", self.back_test("--sweep", "LIMT=1,2")[1])
        self.assertIn("--input", self.nostos("run", "rule.sql", "--sweep", "LIMIT=1,2", status=2)[1])


class RuleTests(CommandTest):
    INPUT = "--- input plant\nts, machine, temp\n# It is hot.\n0, mill, 95\n0, \"a, b\", 93\n20, mill, 1\n"

    def run_tests(self, text, status):
        self.write("hot.sql", RULE + "CREATE SINK log WITH (filename = 'log.csv') AS SELECT machine, at FROM hot")
        return self.nostos("test", self.write("hot.test", text), status=status)

    def test_rows_are_compared_by_value_in_the_columns_that_are_named(self):
        output, _ = self.run_tests(self.INPUT + """
=== both fire
--- expect hot
State,    machine, at
firing,   "a, b",  10
firing,   mill,    1970-01-01 00:00:10
resolved, mill,    1970-01-01T00:00:20Z
=== a higher limit spares all
--- define LIMIT=95
--- expect log
=== its own rows
--- input plant
{"ts": 1, "machine": "saw", "temp": 0.30000000000000004}
--- expect plant
temp,rpm
.3,
""", 0)
        self.assertEqual(output, "ok    both fire\nok    a higher limit spares all\nok    its own rows\n"
                                 "3 passed, 0 failed\n")
        self.assertFalse((self.folder / "log.csv").exists())

    def test_a_difference_is_shown_and_the_rest_goes_on(self):
        output, _ = self.run_tests("=== wrong\n" + self.INPUT
                                   + "--- expect hot\nmachine,state\nmill,firing\nsaw,firing\n"
                                   "mill,resolved\n=== unreadable\n--- input plant\n\nts,machine,temp\n1,mill,warm\n"
                                   "--- expect hot\n", 1)
        self.assertIn("""FAIL  wrong (hot.test:1)
  hot differs: - was expected and did not come, + came and was not expected
    machine  state
  + "a, b"   firing
    mill     firing
  - saw      firing
    mill     resolved
FAIL  unreadable (hot.test:13)
  hot.test:17: """, output)
        self.assertTrue(output.endswith("0 passed, 2 failed\n"))

    def test_a_folder_of_tests_names_its_rules(self):
        (self.folder / "tests").mkdir()
        self.write("rule.sql", RULE)
        self.write("tests/one.test", "--- rule ../rule.sql\n--- input plant\nts,machine,temp\n--- expect hot\n")
        self.assertEqual(self.nostos("test", "tests")[0], "ok    tests/one.test\n1 passed, 0 failed\n")

    def test_a_bad_test_is_no_failure_of_the_rule(self):
        for text, message in [
            ("--- expect hot\n", "hot.test:1: the source 'plant' is live"),
            (self.INPUT, "has no '--- expect NAME'"),
            (self.INPUT + "--- expcet hot\n", "hot.test:7: unknown section 'expcet'; did you mean 'expect'"),
            (self.INPUT + "--- expect hot\nmachin\n", "hot.test:8: unknown column 'machin'"),
            (self.INPUT + "--- expect hot\nat\nsoon\n", "hot.test:9: 'soon' is no Timestamp"),
            ("--- input plan\n--- expect hot\n", "hot.test:1: unknown source 'plan'"),
        ]:
            self.assertIn(message, self.run_tests(text, 2)[1])


if __name__ == "__main__":
    unittest.main()
