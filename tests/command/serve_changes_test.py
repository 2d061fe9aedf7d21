"""Replacing queries in a running service, and what a restart makes of its changes."""
import os
import shutil
import unittest

from harness import until
from server import ServerTest

FLAGS = "--data-dir", "data", "--state-dir", "state"


def rule(limit):
    return {"language": "sql", "plan": f"""
        CREATE VIEW sums AS SELECT sum(v) AS total FROM feed [RANGE 10 MILLISECONDS SLIDE 10 MILLISECONDS];
        CREATE QUERY high AS SELECT total FROM sums WHERE total > {limit};
        CREATE SINK alarms WITH (filename='alarms.csv') AS SELECT * FROM high"""}


class Changes(ServerTest):
    def feed_rows(self, server, *lines):
        given = next(each["rows"] for each in server.get("/api/streams") if each["name"] == "feed")
        self.send(*lines)
        server.await_rows("feed", given + len(lines))

    def alarms(self, expected):
        until(lambda: (self.folder / "data/alarms.csv").read_text().split() == ["total", *map(str, expected)])

    def test_adding_having_keeps_the_aggregate(self):
        plan = "SELECT avg(v), max(v) FROM feed [RANGE 1 MINUTE]"
        server = self.serve(self.live_plan())
        server.must("POST", "/api/queries", {"name": "rule", "language": "sql", "plan": plan})
        edited = server.must("PUT", "/api/queries/rule", {"language": "sql", "plan": plan + " HAVING max(v) > 3"})
        self.assertEqual(edited["warnings"], [])

    def test_an_edited_filter_keeps_the_join_or_aggregate_that_it_could_have_moved_ahead_of(self):
        server = self.serve(self.live_plan())
        join = "SELECT a.v FROM feed [RANGE 1 MINUTE] AS a JOIN feed [RANGE 1 HOUR] AS b USING (host) WHERE a.v > "
        groups = "SELECT count(*) FROM feed [RANGE 1 MINUTE] GROUP BY v HAVING v > "
        for name, plan in {"pairs": join, "counts": groups}.items():
            server.must("POST", "/api/queries", {"name": name, "language": "sql", "plan": plan + "1"})
            edited = server.must("PUT", f"/api/queries/{name}", {"language": "sql", "plan": plan + "2"})
            self.assertEqual(edited["warnings"], [])

    def test_each_added_query_finds_all_of_a_table_also_after_a_restart(self):
        self.write("sites.csv", "a,north\n")
        table = "sites := CSVFILESOURCE({filename='sites.csv', schema=[['host', 'String'], ['site', 'String']]})"
        plan = self.live_plan(table)
        server = self.serve(plan, *FLAGS)
        for name in ("first", "second"):
            added = server.must("POST", "/api/queries", {"name": name, "language": "sql",
                                                         "plan": "SELECT site, v FROM feed JOIN sites USING (host)"})
            self.assertEqual(added["warnings"], [])
        for value in (1, 2):
            self.connect_feed()
            self.send(f"{value},a,{value}")
            for name in ("first", "second"):
                self.assertEqual(server.rows(name, 1), [{"site": "north", "v": value}])
            self.stop(server)
            server = self.serve(plan, *FLAGS)

    def test_a_replacement_keeps_the_window_the_file_the_readers_and_the_followers(self):
        plan = self.live_plan()
        server = self.serve(plan, *FLAGS)
        server.must("POST", "/api/queries", {"name": "rule", **rule(10)})
        server.add("reader", "twice = MAP({expressions=[['total * 2', 'n']]}, high)")
        events = server.events("/api/streams/twice/events")
        self.connect_feed()
        self.feed_rows(server, "1,a,20", "11,a,2")
        self.assertEqual(server.must("PUT", "/api/queries/rule", rule(4))["warnings"], [])
        self.feed_rows(server, "12,a,3", "21,a,4")
        self.alarms([20, 5])
        followed = []
        while len(followed) < 2:
            followed += [row["n"] for row in next(events)[1]["rows"]]
        self.assertEqual(followed, [40, 10])

        for body, status in (({"plan": "nonsense"}, 422), ({"plan": "x = SELECT({predicate='v > 1'}, feed)"}, 409),
                             ({"name": "other", **rule(1)}, 400)):
            self.assertEqual(server.ask("PUT", "/api/queries/rule", body)[0], status)
        self.assertEqual(server.ask("PUT", "/api/queries/none", rule(1))[0], 404)
        self.stop(server)

        server = self.serve(plan, *FLAGS)
        self.assertIn("all state kept", server.messages)
        self.connect_feed()
        self.feed_rows(server, "22,a,2", "31,a,1")
        self.alarms([20, 5, 6])
        self.assertEqual(server.rows("twice", 1), [{"n": 12}])

    def test_a_query_of_a_plan_file_is_replaced_with_its_relative_paths(self):
        os.mkdir(self.folder / "data")
        self.write("data/in.csv", "ts,total\n1,1\n")
        plan = ("CREATE SINK alarms WITH (filename='{0}alarms.csv') AS "
                "SELECT total FROM '{0}in.csv' WITH (follow=true)")
        server = self.serve(self.write("rule.sql", plan.format("data/")), *FLAGS)
        self.alarms([1])
        server.must("PUT", "/api/queries/rule", {"language": "sql", "plan": plan.format("")})
        with open(self.folder / "data/in.csv", "a") as log:
            log.write("2,2\n")
        self.alarms([1, 2])

    def test_a_paused_query_stays_paused_and_an_edit_may_read_a_later_query(self):
        plan = self.live_plan()
        server = self.serve(plan, *FLAGS)
        server.add("first", "a = SELECT({predicate='v > 1'}, feed)")
        server.add("second", "b = SELECT({predicate='v > 2'}, feed)")
        server.must("POST", "/api/queries/first/pause")
        server.must("PUT", "/api/queries/first", {"plan": "a = SELECT({predicate='v > 1'}, b)"})
        self.stop(server)
        self.assertEqual(self.serve(plan, *FLAGS).states(), {"live": "running", "first": "paused", "second": "running"})

    def test_a_query_that_has_finished_runs_again_when_it_is_replaced(self):
        server = self.serve(*FLAGS)
        self.write("data/log.csv", "ts,total\n1000,1\n2000,2\n")
        for method, path, limit in ("POST", "/api/queries", 1), ("PUT", "/api/queries/test", 0):
            plan = f"CREATE SINK s WITH (filename='alarms.csv') AS SELECT total FROM 'log.csv' WHERE total > {limit}"
            server.must(method, path, {"name": "test", "language": "sql", "plan": plan})
            until(lambda: server.states()["test"] == "ended")
            self.alarms(range(limit + 1, 3))

    def test_a_stream_keeps_its_name_when_an_earlier_one_has_gone(self):
        plan = self.live_plan()
        server = self.serve(plan, *FLAGS)
        for n in 1, 2, 3:
            server.must("POST", "/api/queries",
                        {"name": f"a-{n}", "language": "sql", "plan": f"SELECT {n} n FROM feed"})
        server.add("reader", "copy = MAP({expressions=['n']}, result2)")
        server.must("DELETE", "/api/queries/a-1")
        self.stop(server)
        server = self.serve(plan, *FLAGS)
        self.connect_feed()
        self.send("1,a,1")
        self.assertEqual(server.rows("copy", 1), [{"n": 2}])
        self.assertEqual(server.query("a-3")["streams"], ["result3"])

    def test_a_query_that_cannot_be_stored_does_not_run(self):
        server = self.serve(self.live_plan(), *FLAGS, "--checkpoint-every", "1h")
        shutil.rmtree(self.folder / "state")
        self.assertEqual(server.ask("POST", "/api/queries", {"name": "rule", **rule(1)})[0], 422)
        self.assertEqual(list(server.states()), ["live"])
        self.assertEqual(os.listdir(self.folder / "data"), [])

    def test_the_service_outlives_the_reader_of_its_messages(self):
        server = self.serve(self.live_plan(), *FLAGS)
        server.process.stderr.close()
        self.write("data/bad.csv", "1,2\nnonsense\n")
        server.add("bad", "x = CSVFILESOURCE({filename='bad.csv', schema=[['ts', 'StartTimestamp'], ['v', 'Long']]})")
        self.assertEqual([event for event, _ in server.events("/api/streams/x/events")][-1], "end")
        self.assertEqual(server.states(), {"live": "running", "bad": "failed"})
        server.process.terminate()
        self.assertEqual(server.process.wait(), 0)


if __name__ == "__main__":
    unittest.main()
