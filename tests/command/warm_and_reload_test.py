"""--warm and SIGHUP, on live feeds."""
import csv
import io
import json
import random
import signal
import time
import unittest

from harness import connect, free_port, until
from live import LiveTest
from server import ServerTest

HOT = "CREATE ALERT hot ON plant PER machine FIRE WHEN temp > 90 FOR 10;\n"


def lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


class FedTest(LiveTest):
    def setUp(self):
        super().setUp()
        self.port = free_port()

    def feed(self, settings=""):
        return ("CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp INT, rpm INT) "
                f"WITH (transport = 'TCPServer', port = {self.port} {settings});\n")

    def send(self, *rows):
        with connect(self.port) as link:
            link.sendall(lines(rows).encode())

    def begin(self, *flags):
        return self.start_logged("run", "rule.sql", "--time-format", "number", *flags)

    def end(self, run):
        run.send_signal(signal.SIGTERM)
        return self.finish(run)[0]


class WarmUp(FedTest):
    def history(self, rows):
        return "plant=" + self.write("history.csv", "ts,machine,temp,rpm\n" + lines(rows))

    def test_only_what_is_still_firing_is_told_and_at_once(self):
        self.write("rule.sql", self.feed() + HOT)
        history = self.history([(0, "over", 95, 0), (20, "over", 1, 0), (30, "on", 95, 0), (30, "last", 95, 0),
                                (95, "soon", 95, 0), (100, "last", 1, 0)])
        run = self.begin("--warm", history)
        self.assertEqual([run.stdout.readline() for _ in range(2)],
                         ["alert,machine,state,since,at\n", "hot,on,firing,30,40\n"])
        self.send((20, "over", 1, 0), (110, "on", 1, 0), (111, "on", 1, 0))
        self.assertEqual([run.stdout.readline() for _ in range(2)],
                         ["hot,soon,firing,95,105\n", "hot,on,resolved,30,110\n"])
        self.assertEqual(self.end(run), "")
        self.assertIn("warmed with 6 rows", self.log())
        self.assertIn("plant: 1 message ignored", self.log())

    def test_history_and_overlapping_live_rows_give_what_all_rows_give_from_then_on(self):
        queries = {
            "buckets": "SELECT time_bucket(INTERVAL 50 MILLISECONDS, ts) + 50 AS upto, count(*), sum(temp) FROM r "
                       "GROUP BY 1",
            "windows": "SELECT max(ts) AS upto, count(*) FROM r [RANGE 60 SLIDE 60]",
            "hops": "SELECT window_end AS upto, count(*) FROM TABLE(HOP(TABLE r, DESCRIPTOR(ts), "
                    "INTERVAL 20 MILLISECONDS, INTERVAL 60 MILLISECONDS)) GROUP BY window_start, window_end",
            "running": "SELECT ts AS upto, sum(temp) OVER (PARTITION BY machine ORDER BY ts ROWS 5 PRECEDING) FROM r "
                       "WHERE ts <> 130"}
        rule = ("CREATE STREAM r (ts TIMESTAMP, machine TEXT, temp INT, rpm INT) WITH (filename = '-');"
                + "".join(f"CREATE QUERY {name} AS {text};" for name, text in queries.items()))
        for seed in range(4):
            dice = random.Random(seed)
            times = sorted([*dice.choices(range(300), k=200), 130, 130, 130, 135])
            rows = [(ts, dice.choice("ab"), dice.randrange(3), 0) for ts in times]
            cut = times.index(130) + 2
            flags = ["--time-format", "number", "--batch-rows", dice.choice([1, 7, 1000]), "--output-dir"]
            self.nostos("sql", rule, *flags, "whole", stdin=lines(rows))
            self.nostos("sql", rule, *flags, "warmed", "--warm", self.history(rows[:cut]).replace("plant", "r"),
                        stdin=lines(rows[dice.randrange(cut - 2):]))
            for name, text in self.files_in("whole").items():
                header, *whole = csv.reader(io.StringIO(text.decode()))
                self.assertEqual(list(csv.reader(io.StringIO(self.files_in("warmed")[name].decode()))),
                                 [header, *(row for row in whole if int(row[0]) > 130)], name)

    def test_a_restart_does_not_read_the_history_again(self):
        self.write("rule.sql", self.feed() + "CREATE ALERT hot ON plant FIRE WHEN temp > 90 REPORT count(*) AS n")
        flags = ["--state-dir", "state", "--output-dir", "out"]
        warm = ["--warm", self.history([(1, "a", 95, 0), (2, "a", 95, 0)])]
        for more, rows, count in [(warm, [], 2), (warm, [(2, "a", 95, 0), (3, "a", 1, 0), (4, "a", 95, 0)], 3),
                                  (warm, [(5, "a", 1, 0)], 4), ([], [(1, "a", 95, 0), (6, "a", 1, 0)], 5)]:
            run = self.begin(*flags, *more)
            self.send(*rows)
            self.await_lines("out/hot.csv", count)
            self.end(run)
        self.assertEqual(self.lines_of("out/hot.csv")[1:], ["hot,firing,1,1,1", "hot,resolved,1,3,3",
                                                            "hot,firing,4,4,1", "hot,resolved,4,5,2"])

    def test_a_clock_that_was_ahead_in_the_history_hides_no_live_row(self):
        now = int(time.time() * 1000)
        self.write("rule.sql", self.feed(", maxSkew = 100 MILLISECONDS") + "SELECT machine FROM plant")
        run = self.begin("--warm", self.history([(now - 5000, "old", 1, 0), (now + 10**9, "fast", 1, 0)]))
        self.send((int(time.time() * 1000), "live", 1, 0))
        self.assertEqual([run.stdout.readline() for _ in range(2)], ["machine\n", "live\n"])

    def test_an_incident_that_ended_before_the_clock_is_not_told(self):
        then = int(time.time() * 1000) - 86_400_000
        self.write("rule.sql", self.feed(", maxSkew = 100 MILLISECONDS") +
                   "CREATE ALERT hot ON plant PER machine FIRE WHEN temp > 90 RESOLVE FOR 5 MINUTES")
        history = self.history([(then, "over", 95, 0), (then + 1, "on", 95, 0), (then + 2, "over", 1, 0)])
        run = self.begin("--warm", history)
        self.assertEqual([run.stdout.readline() for _ in range(2)][1], f"hot,on,firing,{then + 1},{then + 1}\n")
        self.assertEqual(self.end(run), "")

    def test_a_stop_counts_the_rows_that_were_held_back(self):
        self.write("rule.sql", self.feed(", lateness = 10") + "SELECT machine FROM plant")
        run = self.begin()
        self.send((0, "out", 1, 0), (20, "held", 1, 0))
        self.assertEqual([run.stdout.readline() for _ in range(2)], ["machine\n", "out\n"])
        self.end(run)
        self.assertIn("plant: 1 row still held back", self.log())


class Reload(FedTest):
    def reload(self, run, rule):
        before = self.log().count("eloaded")
        self.write("rule.sql", rule)
        run.send_signal(signal.SIGHUP)
        until(lambda: self.log().count("eloaded") > before and self.log().endswith("\n"))
        return self.log()[max(0, self.log().rindex("eloaded") - len("Not r")):]

    def test_unchanged_alerts_keep_their_state_and_a_bad_edit_changes_nothing(self):
        self.write("rule.sql", self.feed() + HOT)
        run = self.begin()
        self.send((0, "a", 95, 0), (0, "b", 1, 0), (11, "b", 95, 0))
        self.assertEqual([run.stdout.readline() for _ in range(2)][1], "hot,a,firing,0,10\n")
        self.assertIn("with all state kept", self.reload(run, "-- only a comment\n" + self.feed() + HOT))
        self.assertRegex(self.reload(run, self.feed() + HOT.replace("temp", "tmp")),
                         r"Not reloaded, so the old plan runs on: rule.sql:2:\d+: unknown column 'tmp'")
        self.send((22, "c", 1, 0))
        self.assertEqual(run.stdout.readline(), "hot,b,firing,11,21\n")
        fast = "CREATE ALERT fast ON plant PER machine FIRE WHEN rpm > 5"
        self.assertIn("These start afresh: fast (ALERT)\n", self.reload(run, self.feed() + HOT + fast))
        self.send((30, "a", 1, 9), (31, "c", 1, 0))
        changes = {(row["stream"], row["state"], row["since"]) for row in map(json.loads, [run.stdout.readline()
                                                                                           for _ in range(2)])}
        self.assertEqual(changes, {("hot", "resolved", 0), ("fast", "firing", 30)})

    def test_a_window_and_a_pipe_go_on(self):
        rule = "SELECT count(*) AS n FROM '-' WITH (time = 'ts', baseTimeUnit = 'MILLISECONDS') [RANGE 10 SLIDE 10]"
        self.write("rule.sql", rule)
        run = self.begin()
        run.stdin.write("ts,v\n1,1\n11,1\n12,1\n")
        run.stdin.flush()
        self.assertEqual([run.stdout.readline() for _ in range(2)], ["n\n", "1\n"])
        self.assertIn("with all state kept", self.reload(run, rule + " HAVING count(*) > 1"))
        self.assertEqual(self.finish(run, "13,1\n21,1\n")[0], "3\n")

    def test_a_column_that_is_not_decoded_needs_validate_all(self):
        for settings, answer in [("", "set validate='all'"), (", validate = 'all'", "Reloaded")]:
            self.write("rule.sql", self.feed(settings) + "SELECT temp FROM plant")
            run = self.begin()
            self.send((1, "a", 2, 3))
            self.assertEqual(run.stdout.readline(), "temp\n")
            self.assertIn(answer, self.reload(run, self.feed(settings) + "SELECT rpm FROM plant"))
            self.end(run)


class ServerReload(ServerTest):
    def reload(self, server):
        server.process.send_signal(signal.SIGHUP)
        while "eloaded" not in (line := server.process.stderr.readline()):
            self.assertTrue(line)
        return line

    def test_files_of_a_folder_come_change_and_go_together(self):
        (self.folder / "rules").mkdir()
        (self.folder / self.live_plan()).rename(self.folder / "rules/0_feed.pql")
        alert = "CREATE ALERT {} ON feed PER host FIRE WHEN v > {}"
        self.write("rules/high.sql", alert.format("high", 5))
        self.write("rules/old.sql", alert.format("old", 7))
        self.write("once.csv", "x\n1\n")
        self.write("rules/once.sql",
                   "CREATE SINK s WITH (filename = 'log.csv', append = true) AS SELECT * FROM 'once.csv'")
        server = self.serve("rules")
        server.add("reader", "names = PROJECT({attributes=['host', 'state']}, high)")
        self.connect_feed()
        self.send("1,a,9", "2,b,0")
        server.await_rows("names", 1)
        until(lambda: server.states()["once"] == "ended")

        self.write("rules/new.sql", alert.format("new", "w"))
        (self.folder / "rules/old.sql").unlink()
        self.assertIn("Not reloaded", self.reload(server))
        self.assertEqual(set(server.states()), {"0_feed", "high", "old", "once", "reader"})
        self.write("rules/new.sql", alert.format("new", 1))
        self.assertNotIn("high", self.reload(server))
        self.assertEqual(set(server.states()), {"0_feed", "high", "new", "once", "reader"})
        self.send("3,a,2", "4,b,0")
        server.await_rows("new", 1)
        server.await_rows("names", 2)
        self.assertIn("resolved", json.dumps(server.rows("names", 2)[1]))

        self.write("rules/high.sql", alert.format("higher", 5))
        self.assertIn("the added query 'reader' would no longer run", self.reload(server))
        self.stop(server)
        self.assertEqual((self.folder / "log.csv").read_text(), "x\n1\n")


if __name__ == "__main__":
    unittest.main()
