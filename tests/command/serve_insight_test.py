"""What the service tells of its streams and alerts, and back-tests."""
import unittest

from harness import free_port, until
from server import SCHEMA, ServerTest

HOT = "CREATE ALERT hot ON feed PER host FIRE WHEN v > {} FOR 2 SECONDS RESOLVE WHEN v < 85 REPORT max(v) AS peak"
READINGS = ["0,a,95", "1000,b,20", "3000,a,99", "4000,b,92", "5000,a,88"]


class Insight(ServerTest):
    def start_fed(self, *flags, rest=""):
        self.server = self.serve(self.live_plan(rest), "--data-dir", "data", *flags)
        self.connect_feed()
        return self.server

    def add_sql(self, name, plan, method="POST"):
        return self.server.must(method, "/api/queries" + (f"/{name}" if method == "PUT" else ""),
                                {"name": name, "language": "sql", "plan": plan})

    def stream(self, name):
        return next(each for each in self.server.get("/api/streams") if each["name"] == name)

    def standing(self):
        return [(row["host"], row["state"], row["due"]) for row in self.server.get("/api/alerts")[0]["keys"]["rows"]]

    def test_a_summary_counts_the_rows_that_are_no_longer_kept(self):
        server = self.start_fed()
        self.send(*(f"{n * 1000},h{n % 3},{900 if n % 5000 == 7 else n % 10}" for n in range(50_000)))
        server.await_rows("feed", 50_000)
        self.assertEqual(self.stream("feed")["splits"], [[], ["host"]])
        [whole] = server.get("/api/streams/feed/summary?buckets=1")["groups"]
        self.assertEqual(whole["buckets"], [[0, 49_999_000, 50_000, [50_000, 225_000 + 10 * 893, 0, 900, 9]]])
        groups = server.get("/api/streams/feed/summary?by=host&buckets=100")["groups"]
        self.assertEqual(sum(bucket[3][3] == 900 for group in groups for bucket in group["buckets"]), 10)
        for query in "by=v", "from=soon", "buckets=0":
            self.assertEqual(server.ask("GET", f"/api/streams/feed/summary?{query}")[0], 400, query)

    def test_a_follower_goes_on_after_its_last_event(self):
        server = self.start_fed()
        self.send("1,a,1", "2,a,2")
        server.await_rows("feed", 2)
        with server.open("GET", "/api/streams/feed/events") as events:
            last = next(line for line in events if line.startswith(b"id: "))[4:].decode().strip()
        self.send("3,a,3")
        with server.open("GET", "/api/streams/feed/events", headers={"Last-Event-ID": last}) as events:
            self.assertIn(b'"first":2,', next(line for line in events if line.startswith(b"data: ")))

    def test_the_scheme_of_the_token_may_be_in_any_case(self):
        server = self.start_fed()
        session = server.ask("GET", "/api/session", headers={"Authorization": f"bearer {server.token}"})[1]
        self.assertTrue(session["can_change"])

    def test_a_file_is_saved_against_the_version_that_was_loaded(self):
        server = self.start_fed()
        for path, body in ("scripts/Halle%20S%C3%BCd.sql", lambda text: {"text": text}), \
                          ("layouts/Halle%20S%C3%BCd", lambda text: {"format": 1, "panels": [{"title": text}]}):
            def put(text, **headers):
                headers = {name.replace("_", "-"): value for name, value in headers.items()}
                with server.open("PUT", f"/api/{path}", body(text), headers) as answer:
                    return answer.status, answer.headers["ETag"]

            status, first = put("one", If_None_Match="*")
            self.assertEqual([status, put("two", If_None_Match="*")[0], put("two", If_Match=first)[0]], [204, 412, 204])
            self.assertEqual(put("three", If_Match=first)[0], 412)
            self.assertEqual(server.ask("DELETE", f"/api/{path}", headers={"If-Match": first})[0], 412)
            self.assertEqual(server.get(f"/api/{path}"), body("two"))
            self.assertEqual(put("four")[0], 204)

    def test_a_silent_feed_says_for_how_long_and_what_the_window_waits_for(self):
        server = self.start_fed()
        self.add_sql("days", "SELECT time_bucket(INTERVAL 1 MONTH, ts), count(*) FROM feed GROUP BY 1")
        self.add_sql("minutes", "SELECT count(*) FROM feed [RANGE 1 MINUTE SLIDE 1 MINUTE]")
        self.send("61000,a,1")
        until(lambda: any("'feed' has been silent for" in note for note in server.query("days")["notes"]))
        self.assertGreater(server.query("days")["silent_seconds"], 2)
        for name, end in ("days", "1970-02-01T00:00:00Z"), ("minutes", "1970-01-01T00:02:00Z"):
            notes = " ".join(server.query(name)["notes"])
            self.assertIn(f"closes at {end}, and its input has reached 1970-01-01T00:01:01Z", notes)

    def test_of_two_healthy_feeds_neither_holds_time_back(self):
        port = free_port()
        other = f"ACCESS({{transport='TCPServer', protocol='CSV', port={port}, {SCHEMA}}})"
        server = self.start_fed(rest=f"other = {other}\nboth = UNION(feed, other)")
        first, self.feed_port = self.feed, port
        self.connect_feed()
        first.sendall(b"1000,a,1\n")
        self.send("1500,b,1")
        server.await_rows("both", 1)
        self.assertEqual({node["waiting_for"] for node in server.get("/api/graph")["nodes"]}, {None})

    def test_what_is_firing_and_pending_is_known_also_after_an_edit_and_a_restart(self):
        server = self.start_fed("--state-dir", "state")
        self.add_sql("rule", HOT.format(90))
        self.send(*READINGS)
        expected = [("a", "firing", None), ("b", "pending", "1970-01-01T00:00:06Z")]
        until(lambda: self.standing() == expected)
        self.assertEqual(self.stream("hot")["alert"], {"readings": "hot.readings", "keys": 1, "thresholds": [
            {"column": "v", "value": 90, "fires": True}, {"column": "v", "value": 85, "fires": False}]})
        self.assertEqual(server.rows("hot.readings", 5)[0], {"host": "a", "v": 95})
        self.stop(server)
        self.server = self.serve("live.pql", "--data-dir", "data", "--state-dir", "state")
        self.assertEqual(self.standing(), expected)
        self.assertTrue(self.stream("hot")["resumed"])
        self.add_sql("rule", HOT.format(97), "PUT")
        self.assertEqual(self.stream("hot")["alert"]["thresholds"][0]["value"], 97)

    def back_test(self, plan, status=200, **more):
        got, body = self.server.ask("POST", "/api/back-test", {"language": "sql", "plan": plan, **more})
        self.assertEqual(got, status, body)
        return body

    def test_a_back_test_compares_values_on_kept_rows_and_on_files_and_sends_nothing(self):
        server = self.start_fed()
        self.send(*READINGS, "9000,a,10")
        server.await_rows("feed", 6)
        self.write("data/it's.csv", "ts,host,v\n0,c,99\n9000,c,99\n")
        self.assertEqual(server.get("/api/files"), ["it's.csv"])
        plan = HOT.format("${LIMIT}") + "; CREATE SINK out WITH (filename='out.csv') AS SELECT * FROM hot"

        def changes(**more):
            runs = self.back_test(plan, sweep={"name": "LIMIT", "values": ["90", "93", "100"]}, **more)["runs"]
            return [[row["host"] + " " + row["state"] for stream in run["streams"] if "alert" in stream["stream"]
                     for row in stream["rows"]] for run in runs]

        self.assertEqual(changes(), [["a firing", "b firing", "a resolved"], ["a firing", "a resolved"], []])
        self.assertEqual(changes(files={"feed": "it's.csv"}), [["c firing"], ["c firing"], []])
        self.assertEqual(list(self.files_in("data")), ["it's.csv"])

    def test_a_long_back_test_totals_every_incident_and_lists_only_whole_ones(self):
        self.start_fed()
        self.write("data/flap.csv", "ts,v\n" + "".join(f"{n * 1000},{99 if n % 2 else 1}\n" for n in range(120_000)))
        [run] = self.back_test("CREATE ALERT flap ON 'flap.csv' FIRE WHEN v > 90")["runs"]
        alert = run["streams"][0]
        self.assertEqual(alert["incidents"], {"count": 60_000, "seconds": 59_999, "open": [119_999_000]})
        states = [row["state"] for row in alert["rows"]]
        self.assertLess(len(states), alert["total"])
        self.assertEqual(states, ["firing", "resolved"] * (len(states) // 2))

    def test_readings_around_an_incident_are_kept_under_the_name_that_its_rows_give_the_key(self):
        server = self.start_fed()
        self.add_sql("rule", "CREATE ALERT hot ON feed PER date_trunc('year', ts) AS y FIRE WHEN v > 90")
        self.send(*(f"{n * 30_000},a,{99 if n == 10 else 1}" for n in range(800_000)))
        until(lambda: self.stream("hot.readings")["rows"] == 800_000)
        key = server.rows("hot", 2)[0]["y"]
        groups = server.get("/api/streams/hot.readings/summary?by=key")["groups"]
        self.assertEqual([each["name"] for each in groups], [key])
        [excerpt] = server.get(f"/api/streams/hot.readings/excerpts?group={key}&from=300000")
        self.assertEqual([row["v"] for row in excerpt["rows"]], [1, 1, 99, 1, 1, 1])
        self.assertEqual(server.ask("GET", "/api/streams/hot.readings/excerpts")[0], 400)

    def test_a_back_test_reads_a_windows_results_with_their_intervals(self):
        server = self.start_fed()
        self.add_sql("sums", "SELECT sum(v) AS total FROM feed [RANGE 2 SECONDS SLIDE 2 SECONDS]")
        self.send(*READINGS)
        server.await_rows("sums", 2)
        [run] = self.back_test("SELECT * FROM sums WHERE total < 100")["runs"]
        self.assertEqual([(each["starts"], each["ends"], each["rows"]) for each in run["streams"]],
                         [([2000], [4000], [{"total": 99}])])

    def test_a_back_test_stays_in_the_sandbox(self):
        self.start_fed()
        self.write("data/log.csv", "ts,v\n1000,1\n")
        outside = self.back_test("SELECT * FROM feed", 422, files={"feed": "../live.pql"})
        self.assertIn("data directory", outside["error"])
        self.assertIn("live source", self.back_test("SELECT * FROM 'log.csv' WITH (follow=true)", 422)["error"])
        own = "CREATE STREAM own WITH (filename='log.csv', follow=true); SELECT v FROM own"
        self.assertEqual(self.back_test(own, files={"own": "log.csv"})["runs"][0]["streams"][0]["rows"], [{"v": 1}])
        self.assertIn("data directory", self.back_test(own, 422, files={"own": "../live.pql"})["error"])
        self.back_test("SELECT * FROM feed", 400, sweep={"name": "X", "values": [1]})
        self.assertEqual(self.server.ask("POST", "/api/back-test", {"plan": ""}, headers={"Authorization": ""})[0], 401)


if __name__ == "__main__":
    unittest.main()
