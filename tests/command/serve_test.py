"""Queries in a running service: following, changing, failing, stalling and restarting."""
import contextlib
import itertools
import json
import os
import re
import subprocess
import threading
import unittest

from harness import PATIENCE, free_port, until
from server import SCHEMA, ServerTest

SUMS = "AGGREGATE({aggregations=[['SUM', 'v', 'total']]}, TIMEWINDOW({size=10, slide=10}, feed))"
COUNTS = "AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['host']}, TIMEWINDOW({size=10, slide=10}, feed))"


class Following(ServerTest):
    def test_a_follower_sees_the_running_querys_own_rows(self):
        server = self.serve(self.live_plan(f"sums = {SUMS}\nbig = SELECT({{predicate='total > 100'}}, sums)"))
        self.connect_feed()
        self.send("1,a,5", "2,a,6")
        server.await_rows("feed", 2)
        events = server.events("/api/streams/sums/events")
        self.send("3,a,7", "10,a,1")
        self.assertEqual(next(events),
                         ("rows", {"stream": "sums", "first": 0, "starts": [0], "ends": [10], "rows": [{"total": 18}]}))
        until(lambda: "SELECT 'big' has taken 1 row and given none." in server.query("live")["notes"])
        self.assertEqual([(each["name"], each["rows"]) for each in server.get("/api/sources")], [("feed", 4)])
        self.assertEqual([each["name"] for each in server.get("/api/sinks")], ["big"])
        self.stop(server)
        self.assertEqual(list(events), [])

    def test_a_follower_that_does_not_read_holds_nothing_up_and_is_told_what_it_missed(self):
        server = self.serve(self.live_plan())
        events = server.events("/api/events?stream=feed")
        self.connect_feed()
        rows = 600_000
        self.send(*(f"{i},{'x' * 100},{i}" for i in range(rows)))
        server.await_rows("feed", rows)
        position = missed = 0
        while position < rows:
            event, data = next(events)
            if event == "missed":
                missed += data["count"]
            else:
                self.assertEqual([row["v"] - position for row in data["rows"]], list(range(len(data["rows"]))))
            position += data["count"] if event == "missed" else len(data["rows"])
        self.assertEqual(position, rows)
        self.assertGreater(missed, 0)

    def test_the_source_that_holds_time_back_is_named(self):
        quiet = f"quiet = ACCESS({{transport='TCPServer', protocol='CSV', port={free_port()}, {SCHEMA}}})"
        server = self.serve(self.live_plan(f"{quiet}\nboth = UNION(feed, quiet)"))
        self.connect_feed()
        self.send("1,a,5")
        until(lambda: "UNION 'both' is waiting for the source 'quiet'." in server.query("live")["notes"])
        nodes = {(node["name"], node["role"]): node for node in server.get("/api/graph")["nodes"]}
        self.assertEqual(nodes["both", "operator"]["waiting_for"], nodes["quiet", "source"]["id"])
        until(lambda: re.search(r'lag_seconds{[^}]*"UNION",name="both"} \+Inf', server.get("/metrics")))

    def test_promtool_accepts_the_metrics(self):
        server = self.serve(self.live_plan("out = SELECT({name='a \"b\\\\', predicate='v > 5'}, feed)"))
        self.connect_feed()
        self.send("5,a,5", "1,late,1", "nonsense", "6,a,6")
        until(lambda: re.search(r'nostos_latency_seconds_count{[^}]*"out"} 1\n', server.get("/metrics")))
        text = server.get("/metrics")
        for name, value in ("rows_in", 2), ("late_rows", 1), ("malformed_rows", 1):
            self.assertRegex(text, f'nostos_{name}_total{{[^}}]*name="feed"}} {value}\n')
        for name in "queued_messages", "state_bytes", "heartbeat_lag_seconds", "latency_seconds_bucket":
            self.assertIn(f"nostos_{name}{{", text)
        checked = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, capture_output=True)
        self.assertEqual(checked.returncode, 0, checked.stderr)
        self.assertEqual(server.get("/healthz"), {"status": "ok"})
        self.assertEqual([(row["sink"], row["rows"]) for row in server.rows("nostos.latency", 1)], [("out", 1)])


class Changing(ServerTest):
    def test_a_query_is_added_paused_resumed_and_removed(self):
        server = self.serve(self.live_plan())
        self.connect_feed()
        self.send("1,before,9")
        server.await_rows("feed", 1)
        server.add("rule", "hot = SELECT({predicate='v > 5'}, feed)")
        events = server.events("/api/streams/hot/events")
        for count, (host, action) in enumerate([("first", "pause"), ("paused", "resume")], 2):
            self.send(f"2,{host},9")
            server.await_rows("feed", count)
            query = server.must("POST", f"/api/queries/rule/{action}")
            self.assertEqual(query["state"], "paused" if action == "pause" else "running")
        self.assertEqual(query["sinks"][0]["undelivered"], 1)
        self.send("3,last,9")
        server.await_rows("feed", 4)
        self.assertEqual(server.ask("DELETE", "/api/queries/live")[0], 409)
        server.must("DELETE", "/api/queries/rule")
        self.assertEqual([row["host"] for _, data in events for row in data.get("rows", [])], ["first", "last"])
        self.assertEqual(server.states(), {"live": "running"})

    def test_a_bad_plan_is_refused_with_its_place_and_changes_nothing(self):
        server = self.serve(self.live_plan())
        for path in "/api/check", "/api/queries":
            status, body = server.ask("POST", path, {"plan": "\nx = SELECT({predicate='hots > 1'}, feed)"})
            self.assertEqual((status, body["line"], body["column"]), (422, 2, 24))
            self.assertIn("did you mean 'host'", body["error"])
        for plan, cause in [("feed = PROJECT({attributes=['v']}, feed)", "already has a stream"), ("", "empty"),
                            ("x = HEARTBEAT({realTimeDelay=1000}, feed)", "for all its readers")]:
            self.assertIn(cause, server.ask("POST", "/api/queries", {"plan": plan})[1]["error"])
        self.assertEqual(server.ask("POST", "/api/queries", {"name": "live", "plan": f"x = {SUMS}"})[0], 409)
        self.assertEqual(server.must("POST", "/api/check", {"plan": f"x = {SUMS}"})["name"], "x")
        self.assertEqual(server.states(), {"live": "running"})

    def test_a_failure_stays_with_its_query(self):
        self.write("bad.csv", "1,a,1\n2,a,oops\n")
        server = self.serve(self.live_plan(f"sums = {SUMS}"), "--data-dir", ".", "--memory-limit", "2MB")
        server.add("reader", f"file = CSVFILESOURCE({{filename='bad.csv', {SCHEMA}}})")
        server.add("hoarder", "kept = AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['host']}, "
                              "TIMEWINDOW({size=[1, 'DAYS'], slide=[1, 'DAYS']}, feed))")
        self.connect_feed()
        self.send(*(f"1,host{i},1" for i in range(300_000)), "10,a,1")
        self.assertEqual(server.rows("sums", 1), [{"total": 300_000}])
        until(lambda: server.states() == {"live": "running", "reader": "failed", "hoarder": "failed"})
        self.assertIn("bad.csv:2", server.query("reader")["error"])
        self.assertIn("memory limit", server.query("hoarder")["error"])
        server.must("DELETE", "/api/queries/hoarder")
        self.stop(server)

    def test_an_added_query_that_waits_for_a_silent_source_does_not_pause_the_feed(self):
        self.write("quiet.csv", "")
        server = self.serve(self.live_plan(f"sums = {SUMS}"), "--data-dir", ".")
        server.add("both", f"both = UNION(feed, CSVFILESOURCE({{filename='quiet.csv', follow=true, {SCHEMA}}}))")
        self.connect_feed()
        self.feed.settimeout(PATIENCE)
        self.send(*[f"1,{'x' * 100},1"] * 300_000, "10,a,1")
        self.assertEqual(server.rows("sums", 1), [{"total": 300_000}])

    def test_past_the_memory_limit_an_added_query_fails_before_a_larger_one_from_a_plan_file(self):
        server = self.serve(self.live_plan(f"own = {COUNTS}"), "--memory-limit", "40MB")
        server.add("half", "half = " + COUNTS.replace("feed", "SAMPLE({samplerate=2}, feed)"))
        self.connect_feed()
        self.send(*(f"1,{i:01000},1" for i in range(30_000)), "10,a,1")
        server.await_rows("feed", 30_001)
        until(lambda: "failed" in server.states().values())
        self.assertEqual(server.states(), {"live": "running", "half": "failed"})
        server.await_rows("own", 30_000)

    def test_a_runaway_join_can_be_removed(self):
        server = self.serve(self.live_plan(f"sums = {SUMS}"))
        server.add("pairs", "pairs = JOIN({predicate='true'}, feed, PROJECT({attributes=['v']}, feed))")
        self.connect_feed()
        self.feed.settimeout(PATIENCE)
        sender = threading.Thread(target=self.send, args=["1,a,1"] * 1_000_000 + ["10,a,1"])
        sender.start()
        server.await_rows("pairs", 1)
        server.must("DELETE", "/api/queries/pairs")
        sender.join()
        self.assertEqual(server.rows("sums", 1), [{"total": 1_000_000}])

    def test_sql_queries_take_their_names(self):
        server = self.serve(self.live_plan())
        for name, limit in ("low", 1), ("high", 5), ("", 8), ("", 0):
            plan = f"SELECT v FROM feed WHERE v > {limit}"
            server.must("POST", "/api/queries", {"name": name, "language": "sql", "plan": plan})
        self.connect_feed()
        self.send("1,a,1", "2,a,3", "3,a,6", "4,a,9")
        self.assertEqual([server.rows(name, 1)[0]["v"] for name in ("low", "high", "result", "result2")], [3, 6, 9, 1])

    def test_a_stalled_sink_is_named_and_its_query_can_be_removed(self):
        os.mkfifo(self.folder / "unread")
        plan = self.live_plan("#QNAME stuck\n#QUERY\nout = CSVFILESINK({filename='unread'}, feed)")
        server = self.serve(plan, "--state-dir", "state", "--checkpoint-every", "20ms")
        self.connect_feed()
        self.send("1,a,1")
        until(lambda: any("has taken nothing" in note for note in server.query("live")["notes"]))
        status, body = server.ask("POST", "/api/queries", {"plan": f"sums = {SUMS}"})
        self.assertEqual(status, 503)
        self.assertIn("remove the query 'stuck'", body["error"])
        server.must("DELETE", "/api/queries/stuck")
        server.add("sums", f"sums = {SUMS}")
        self.send("2,a,2", "10,a,1")
        self.assertEqual(server.rows("sums", 1), [{"total": 2}])

    def test_a_sink_that_is_slower_than_predicted_is_warned_of(self):
        os.mkfifo(self.folder / "late")
        server = self.serve(self.live_plan("slow = CSVFILESINK({filename='late'}, feed)"))
        self.connect_feed()
        times = itertools.count()
        self.send(*(f"{next(times)},a,1" for _ in range(6000)))

        def has_stalled_with_a_known_rate():
            self.send(f"{next(times)},a,1")
            notes = str(server.query("live")["notes"])
            return "has taken nothing" in notes and server.get("/api/sinks")[0]["predicted"]

        until(has_stalled_with_a_known_rate)
        with open(self.folder / "late") as pipe:
            self.assertEqual(len(list(itertools.islice(pipe, 6000))), 6000)
            self.assertIn("the sink 'slow'", until(lambda: server.get("/api/sinks")[0]["predicted"]["warning"]))
            self.assertIn("warning: Rows take", next(line for line in server.process.stderr if "predicted" in line))


class Restarting(ServerTest):
    def test_added_queries_and_their_state_survive(self):
        arguments = self.live_plan(f"all_sums = {SUMS}"), "--state-dir", "state"
        server = self.serve(*arguments)
        self.connect_feed()
        self.send("1,a,100")
        server.await_rows("feed", 1)
        for name in "sums", "idle", "gone":
            server.add(name, f"{name} = {SUMS}")
        server.must("POST", "/api/queries/idle/pause")
        server.must("DELETE", "/api/queries/gone")
        self.send("2,a,20")
        server.await_rows("feed", 2)
        self.stop(server)

        server = self.serve(*arguments)
        server.add("late", f"late = {SUMS}")
        server.process.kill()
        server.process.wait()

        server = self.serve(*arguments)
        self.assertEqual(server.states(), {"live": "running", "sums": "running", "idle": "paused", "late": "running"})
        self.connect_feed()
        self.send("3,a,3", "10,a,0")
        self.assertEqual([server.rows(name, 1)[0]["total"] for name in ("all_sums", "sums", "late")], [123, 23, 3])

    def test_a_stored_query_that_cannot_start_does_not_stop_the_others(self):
        arguments = self.live_plan(), "--state-dir", "state", "--data-dir", "."
        server = self.serve(*arguments)
        for name, options in ("unopened", SCHEMA), ("unplanned", "header=true, time='ts'"):
            self.write(f"{name}.csv", "ts,v\n1,1\n" if name == "unplanned" else "1,a,1\n")
            server.add(name, f"{name} = CSVFILESOURCE({{filename='{name}.csv', {options}}})")
        server.add("sums", f"sums = {SUMS}")
        self.stop(server)
        for path in self.folder.glob("*.csv"):
            path.unlink()
        self.assertEqual(self.serve(*arguments).states(),
                         {"live": "running", "unopened": "failed", "unplanned": "failed", "sums": "running"})

    def test_a_result_may_not_overwrite_the_input_of_another(self):
        source = "CSVFILESOURCE({filename='%s.csv', schema=[['ts', 'StartTimestamp']]})"
        for name in ("a.csv", "b.csv"):
            self.write(name, "1\n")
        plan = self.write("plan.pql", f"b = {source % 'a'} c = {source % 'b'}")
        _, message = self.nostos("serve", plan, "--port", 0, "--output-dir", ".", status=2)
        self.assertIn("would overwrite the input", message)

    def test_a_query_that_failed_on_live_input_keeps_its_file(self):
        arguments = self.live_plan(f"held = {COUNTS}"), "--state-dir", "state", "--output-dir", "out"
        for lines, fails in [(["1,first,1", "10,a,1"], False), ([f"10,{i:01000},1" for i in range(6000)], True),
                             (["20,last,1", "30,a,1"], False)]:
            server = self.serve(*arguments, "--memory-limit", "1MB")
            self.connect_feed()
            with contextlib.suppress(ConnectionError):
                self.send(*lines)
            until(lambda: server.states() == {"live": "failed"}) if fails else server.await_rows("held", 1)
            self.stop(server)
        self.assertEqual((self.folder / "out/held.csv").read_text(), "host,n\nfirst,1\nlast,1\n")

    def test_a_query_that_replaced_one_from_a_plan_file_still_does(self):
        arguments = self.live_plan(), self.write("rule.pql", f"sums = {SUMS}"), "--state-dir", "state"
        server = self.serve(*arguments)
        server.must("DELETE", "/api/queries/rule")
        server.add("rule", "sums = PROJECT({attributes=['v']}, feed)")
        self.stop(server)
        self.assertIn("PROJECT", self.serve(*arguments).query("rule")["plan"])

    def test_queries_stored_in_another_format_are_left_alone(self):
        (self.folder / "state").mkdir()
        self.write("state/queries.json", json.dumps({"format": 2}))
        self.assertIn("is in format 2", self.nostos("serve", "--port", 0, "--state-dir", "state", status=1)[1])


if __name__ == "__main__":
    unittest.main()
