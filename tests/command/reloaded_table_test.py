"""Tables that follow the edits of their files."""
import unittest

from harness import PATIENCE
from live import LiveTest

DECLARED = """CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp DOUBLE) WITH (filename='-');
CREATE TABLE limits WITH (filename='limits.csv', reload=true);"""
JOINED = "SELECT temp, most FROM plant JOIN limits USING (machine)"
VERSIONS = ["press,90\nlathe,50\n", "press,70\nmill,10\nmill,20\n", "", "lathe,99\n"]
ROWS = ["press,80", "lathe,80", "mill,80", ",80"]


class Reloading(LiveTest):
    def edit(self, rows):
        (self.folder / self.write("new", "machine,most\n" + rows)).rename(self.folder / "limits.csv")

    def begin(self, query, *flags, declared=DECLARED):
        return self.start_logged("sql", declared +
                                 f"CREATE SINK out WITH (filename='out.csv', header=false) AS {query};"
                                 "CREATE SINK seen WITH (filename='seen.csv', header=false) AS "
                                 "SELECT 1 FROM plant LEFT JOIN limits ON false", *flags)

    def send(self, run, *rows):
        """Returns once they have met the table."""
        before = getattr(self, "sent", 0)
        self.sent = before + len(rows)
        print(*(f"{before + i},{row}" for i, row in enumerate(rows)), sep="\n", file=run.stdin, flush=True)
        self.await_lines("seen.csv", self.sent)

    def end(self, run):
        run.stdin.close()
        self.assertEqual(run.wait(PATIENCE), 0, self.log())
        return self.lines_of("out.csv")

    def test_each_row_gets_what_a_plain_table_of_its_time_gives(self):
        queries = [
            JOINED,
            "SELECT most FROM limits l JOIN plant p ON l.machine = p.machine AND temp > most",
            "SELECT machine, most FROM plant LEFT JOIN (SELECT * FROM limits WHERE most > 60) USING (machine)",
            "SELECT machine FROM plant WHERE machine IN (SELECT machine FROM limits)",
            "SELECT machine FROM plant WHERE machine NOT IN (SELECT machine FROM limits)",
            "SELECT machine FROM plant p WHERE NOT EXISTS "
            "(SELECT * FROM limits l WHERE l.machine = p.machine AND most < temp)",
            "SELECT machine, n FROM plant JOIN (SELECT machine, count(*) AS n FROM limits GROUP BY 1) USING (machine)",
            "SELECT machine FROM plant WHERE temp > (SELECT max(most) FROM limits)",
            "SELECT machine, n FROM plant, (SELECT count(DISTINCT machine) + count(*) AS n FROM limits) EMIT FINAL",
            "SELECT (SELECT count(*) FROM limits l WHERE l.machine = p.machine) FROM plant p",
            "SELECT most FROM plant JOIN (SELECT * FROM limits QUALIFY row_number() OVER (PARTITION BY machine "
            "ORDER BY most DESC) = 1) USING (machine)",
            "SELECT most FROM plant, (SELECT most FROM limits ORDER BY most LIMIT 1)",
            "SELECT machine, hall FROM plant JOIN (SELECT * FROM limits JOIN halls USING (machine)) USING (machine)",
        ]
        self.write("halls.csv", "machine,hall\npress,a\nlathe,b\nmill,c\n")
        declared = DECLARED.replace("limits WITH (", "limits (machine TEXT, most DOUBLE) WITH (header=true, ")
        declared += "CREATE TABLE halls WITH (filename='halls.csv');"
        declared += "".join(f"CREATE SINK q{i} WITH (filename='q{i}.csv', header=false) AS {query};"
                            for i, query in enumerate(queries))
        expected = [[] for _ in queries]
        for version in VERSIONS:
            self.edit(version)
            self.nostos("sql", declared.replace("reload=true", "reload=false"), "--final",
                        stdin="".join(f"{i},{row}\n" for i, row in enumerate(ROWS)))
            for i, lines in enumerate(expected):
                lines += self.lines_of(f"q{i}.csv")
        self.edit(VERSIONS[0])
        run = self.begin(JOINED, "--record", "tape", declared=declared)
        for version in VERSIONS:
            self.edit(version)
            self.send(run, *ROWS)
        self.end(run)
        for replays in (False, True):
            for i, lines in enumerate(expected):
                self.assertCountEqual(self.lines_of(f"q{i}.csv"), lines, queries[i])
            if not replays:
                self.end(self.begin(JOINED, "--replay", "tape", "--batch-rows", 1, declared=declared))

    def test_an_edit_leaves_the_rows_in_a_window_alone(self):
        self.edit("press,90\n")
        run = self.begin("SELECT sum(most) FROM plant [ROWS 2] JOIN limits USING (machine)")
        self.send(run, "press,1")
        self.edit("press,5\n")
        self.send(run, "press,1", "press,1")
        self.assertEqual(self.end(run), ["90", "95", "10"])

    def test_a_broken_edit_keeps_the_old_rows_and_says_why(self):
        self.edit("press,90\n")
        run = self.begin(JOINED)
        self.send(run, "press,1")
        self.edit("press,70\nlathe,high\n")
        self.send(run, "press,2")
        self.assertRegex(self.log(), "keeps its old rows: limits.csv:3: .*high")
        for text in ("", "name,limit\npress,1\n"):
            self.write("limits.csv", text)
            self.send(run, "press,3")
        (self.folder / "limits.csv").unlink()
        self.send(run, "press,4")
        self.write("limits.csv", "most,machine\n60,press\n")
        self.send(run, "press,5")
        self.assertEqual(self.end(run), ["1,90", "2,90", "3,90", "3,90", "4,90", "5,60"])
        self.assertIn("reloaded limits.csv, which has 1 row", self.log())

    def test_a_restart_keeps_the_version_and_sees_an_edit_made_meanwhile(self):
        for version in ("press,90\n", "press,high\n", "press,70\n"):
            self.edit(version)
            run = self.begin(JOINED, "--state-dir", "state")
            self.send(run, "press,1")
            self.stop(run)
        self.assertEqual(self.lines_of("out.csv"), ["1,90", "1,90", "1,70"])

    def test_a_run_over_files_ends(self):
        self.edit("press,90\n")
        self.write("plant.csv", "".join(f"{i},press,1\n" for i in range(100_000)))
        script = DECLARED.replace("'-'", "'plant.csv'") + "SELECT sum(most) AS s FROM plant JOIN limits USING (machine)"
        self.assertEqual(self.nostos("sql", script, "--final")[0], "s\n9000000\n")

    def test_what_cannot_work_is_refused(self):
        self.edit("press,90\n")
        for script, says in [(DECLARED.replace("reload", "follow") + JOINED, "in place of follow, set reload=true"),
                             (DECLARED + "SELECT machine FROM plant UNION ALL SELECT machine FROM limits",
                              "look rows up"),
                             (DECLARED.replace("'-'", "'limits.csv', reload=true"), "only a table")]:
            self.assertIn(says, self.nostos("sql", script, status=2)[1])


if __name__ == "__main__":
    unittest.main()
