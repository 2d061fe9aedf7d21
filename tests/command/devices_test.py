"""Input as real devices send it: names in topics, wrong clocks, posts, and servers that come and go."""
import gzip
import http.client
import json
import os
import socket
import time
import unittest
from datetime import datetime

from harness import PATIENCE, connect, free_port, until
from live import Broker, LiveTest


def into_file(query, name="out"):
    return f"CREATE SINK {name} WITH (filename='{name}.csv', header=false, timeFormat='number') AS {query};"


def now():
    return time.time_ns() // 1_000_000


class Mqtt(LiveTest):
    def plant(self, broker, more, columns="ts TIMESTAMP, temp DOUBLE"):
        self.make_session(broker, "rule", "plant/#")
        return (f"CREATE STREAM plant ({columns}) WITH (transport='MQTT', protocol='JSON', clientId='rule', "
                f"broker='127.0.0.1:{broker.port}', topic='plant/#', {more});")

    def test_the_topic_and_the_arrival_are_columns_outside_the_star(self):
        broker = self.start_broker()
        script = self.plant(broker, "time='_arrival'", "temp DOUBLE") + into_file("SELECT * FROM plant", "star")
        script += into_file("SELECT split_part(_topic, '/', 2), temp, _arrival FROM plant")
        before = now()
        run = self.start_logged("sql", script, "--record", "tape")
        broker.publish(['{"temp": 1}'], "plant/press")
        broker.publish(['{"temp": 2}'], "plant/lathe")
        lines = self.await_lines("out.csv", 2)
        self.stop(run)
        self.assertEqual([line.split(",")[:2] for line in lines], [["press", "1"], ["lathe", "2"]])
        self.assertTrue(all(before <= int(line.split(",")[2]) <= now() for line in lines))
        self.assertEqual(self.lines_of("star.csv"), ["1", "2"])
        self.nostos("sql", script, "--replay", "tape")
        self.assertEqual(self.lines_of("out.csv"), lines)

    def test_a_real_column_wins(self):
        broker = self.start_broker()
        script = self.plant(broker, "time='_arrival'", "_topic TEXT") + into_file("SELECT *, _topic AS t FROM plant")
        self.start_logged("sql", script)
        broker.publish(['{"_topic": "mine"}'], "plant/press")
        self.assertEqual(self.await_lines("out.csv", 1), ["mine,mine"])

    def test_no_clock_delays_or_drops_the_rows_of_another(self):
        broker = self.start_broker()
        script = self.plant(broker, "maxSkew=2 SECONDS") + into_file("SELECT _topic, ts FROM plant")
        script += into_file("SELECT time_bucket(INTERVAL 1 SECOND, ts), count(*) FROM plant GROUP BY 1", "buckets")
        script += into_file("SELECT temp - lag(temp) OVER (ORDER BY ts) FROM plant", "rises")
        script += into_file("SELECT count(*) FROM plant a JOIN plant b ON b.ts BETWEEN a.ts - INTERVAL 1 MINUTE AND "
                            "a.ts + INTERVAL 1 MINUTE GROUP BY a.temp", "pairs")
        script += into_file("SELECT a.temp, b.temp FROM plant a ASOF JOIN plant b ON a.ts >= b.ts", "latest")
        run = self.start_logged("sql", script, "--stats", "stats.json")
        until(lambda: (self.folder / "latest.csv").exists())
        began = now()
        times = {"fast": began + 86_400_000, "slow": 1000, "none": None, "good": began + 1900}
        for temp, (name, own) in enumerate(times.items()):
            broker.publish([json.dumps({"ts": own, "temp": temp})], f"plant/{name}")
        self.assertEqual(self.await_lines("out.csv", 4), [f"plant/{name},{own or ''}" for name, own in times.items()])
        until(lambda: sum(int(line.split(",")[1]) for line in self.lines_of("buckets.csv")) == 4)
        self.assertEqual(self.await_lines("rises.csv", 4), ["", "1", "1", "1"])
        self.assertEqual(self.await_lines("latest.csv", 4)[-1], "3,3")
        self.stop(run)
        self.assertTrue(all(began - 1000 < int(line.split(",")[0]) < now() for line in self.lines_of("buckets.csv")))
        self.assertEqual(self.lines_of("pairs.csv").count("4"), 4)
        source = json.loads((self.folder / "stats.json").read_text())["sources"]["plant"]
        self.assertEqual((source["rows"], source["skewed"], source["late"], source["malformed"]), (4, 3, 0, 0))
        self.assertIn("3 rows timed by arrival", self.log())

    def test_rows_that_wait_for_the_clock_outlive_a_restart(self):
        broker = self.start_broker()
        command = ["sql", self.plant(broker, "maxSkew=1 SECOND") + into_file("SELECT temp FROM plant"),
                   "--state-dir", "state"]
        run = self.start_logged(*command)
        broker.publish(['{"temp": 1}'], "plant/press")
        self.await_log("starts at its arrival")
        self.stop(run)
        broker.publish(['{"temp": 2}'], "plant/press")
        self.start_logged(*command)
        self.assertEqual(self.await_lines("out.csv", 2), ["1", "2"])

    def test_a_source_waits_for_its_broker(self):
        broker = Broker(self.folder)
        self.start_logged("sql", f"CREATE STREAM s (n BIGINT) WITH (transport='MQTT', protocol='JSON', topic='plant', "
                          f"broker='127.0.0.1:{broker.port}', time='_arrival', waitForBroker=true, connectTimeout=50);"
                          + into_file("SELECT n FROM s"))
        self.await_log("waits for")
        broker.start()
        self.addCleanup(broker.stop)
        broker.publish(['{"n": 7}'], retain=True)
        self.assertEqual(self.await_lines("out.csv", 1), ["7"])

    def test_settings_that_contradict_the_clock_are_refused(self):
        for more, says in [("maxSkew=5, lateness=1", "does not apply"), ("maxSkew=5, time='_arrival'", "own time"),
                           ("time='_topic'", "holds no time"), ("metadata=['_key']", "_key")]:
            script = ("CREATE STREAM s (n BIGINT" + ("" if "time=" in more else ", ts TIMESTAMP") +
                      f") WITH (transport='MQTT', protocol='JSON', broker='127.0.0.1:1', topic='t', {more})")
            self.assertIn(says, self.nostos("check", self.write("s.sql", script), status=2)[1])


class Posts(LiveTest):
    def serve(self, columns, more, query, *flags, **options):
        self.port = getattr(self, "port", None) or free_port()
        script = f"CREATE STREAM s ({columns}) WITH (transport='HTTP', port={self.port}, {more}); {query}"
        run = self.start_logged("sql", script, *flags, **options)
        connect(self.port).close()
        return run

    def post(self, body, path="/", method="POST", **headers):
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self.addCleanup(link.close)
        link.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        return link.getresponse().status

    def test_json_as_webhooks_and_telegraf_send_it(self):
        self.serve("n BIGINT", "time='_arrival'", into_file("SELECT _topic, n FROM s"))
        for body in ['{\n  "n": 1\n}', '[{"n": 2}, {"n": 3}]', '{"n": 4}\n{"n": 5}\n', '{"n": ', '{"n": 6}']:
            self.assertEqual(self.post(body, "/press"), 204)
        self.assertEqual(self.await_lines("out.csv", 6), [f"/press,{n}" for n in range(1, 7)])
        self.await_log("malformed")

    def test_a_batch_of_telegraf_is_unnested(self):
        self.serve("metrics.timestamp TIMESTAMP, metrics.fields.v DOUBLE", "unnest='metrics', baseTimeUnit='SECONDS'",
                   into_file("SELECT * FROM s"))
        self.post(json.dumps({"metrics": [{"fields": {"v": v}, "name": "cpu", "timestamp": v} for v in (1, 2)]}))
        self.assertEqual(self.await_lines("out.csv", 2), ["1,1", "2,2"])

    def test_line_protocol_with_a_token(self):
        self.serve("time TIMESTAMP, host TEXT, load DOUBLE", "protocol='Influx', tokenEnv='TOKEN'",
                   into_file("SELECT host, load FROM s"), env={**os.environ, "TOKEN": "sesame"})
        packed = gzip.compress(b"cpu,host=a load=0.5 1700000000000000000\ncpu,host=b load=2 1700000000000000001\n")
        path = "/api/v2/write?bucket=b&precision=ns"
        self.assertEqual(self.post(packed, path, Content_Encoding="gzip"), 401)
        self.assertEqual(self.post(packed, path, Content_Encoding="gzip", Authorization="Token sesam"), 401)
        self.assertEqual(self.post("x v=1 1", "/write?precision=s", Authorization="Bearer sesame"), 400)
        self.assertEqual(self.post(packed, path, Content_Encoding="gzip", Authorization="Token sesame"), 204)
        self.assertEqual(self.await_lines("out.csv", 2), ["a,0.5", "b,2"])

    def test_what_is_too_large_or_no_post_is_refused(self):
        self.serve("n BIGINT", "time='_arrival'", into_file("SELECT n FROM s"))
        self.assertEqual(self.post(b" " * (5 << 20)), 413)
        self.assertEqual(self.post(gzip.compress(b" " * (50 << 20)), Content_Encoding="gzip"), 413)
        self.assertEqual(self.post(gzip.compress(b'{"n": 1}')[:-9], Content_Encoding="gzip"), 400)
        self.assertEqual(self.post("{}", Content_Encoding="br"), 415)
        self.assertEqual(self.post(None, method="GET"), 405)
        self.assertEqual(self.post('{"n": 1}', Origin="http://127.0.0.1"), 403)
        self.assertEqual(self.post('{"n": 2}'), 204)
        self.assertEqual(self.await_lines("out.csv", 1), ["2"])

    def test_a_plan_that_is_behind_answers_429_and_loses_nothing_that_it_took(self):
        run = self.serve("n BIGINT, text TEXT", "time='_arrival', spoolMegabytes=1", "SELECT * FROM s", "--threads", 1)
        taken = next(n for n in range(2000) if self.post(json.dumps({"n": n, "text": "x" * 200_000})) == 429)
        numbers = [run.stdout.readline().split(",")[0] for _ in range(taken + 1)]
        self.assertEqual(numbers[1:], [str(n) for n in range(taken)])
        until(lambda: self.post('{"n": 0}') == 204)

    def test_what_was_confirmed_outlives_a_kill(self):
        settings = ["n BIGINT", "time='_arrival'", into_file("SELECT n FROM s"), "--state-dir", "state"]
        for first in (0, 20, 40):
            run = self.serve(*settings)
            self.assertEqual({self.post(f'{{"n": {n}}}') for n in range(first, first + 20)}, {204})
            run.kill()
            run.wait(PATIENCE)
        self.serve(*settings)
        self.post('{"n": 60}')
        until(lambda: self.lines_of("out.csv")[-1:] == ["60"])
        self.assertEqual(self.lines_of("out.csv"), [str(n) for n in range(61)])


class TcpClients(LiveTest):
    def listen(self, port):
        server = self.enterContext(socket.create_server(("127.0.0.1", port)))
        server.settimeout(PATIENCE)
        return server

    def test_a_source_waits_and_reconnects(self):
        port = free_port()
        self.start_logged("sql", f"CREATE STREAM s (ts TIMESTAMP, n BIGINT) WITH (transport='TCPClient', port={port}, "
                          "reconnect=true, header=true);" + into_file("SELECT n FROM s"))
        self.await_log("goes on trying")
        server = self.listen(port)
        for text in (b"ts,n\n1,1\n2,9", b"n,ts\n2,3\n"):
            with server.accept()[0] as link:
                link.sendall(text)
        self.assertEqual(self.await_lines("out.csv", 2), ["1", "2"])

    def test_a_sink_waits_and_reconnects(self):
        port = free_port()
        run = self.start_logged("sql", "CREATE STREAM s (ts TIMESTAMP) WITH (filename='-'); CREATE SINK out WITH "
                                f"(transport='TCPClient', port={port}, reconnect=true) AS SELECT * FROM s")
        print(0, file=run.stdin, flush=True)
        self.await_log("cannot connect")
        server = self.listen(port)
        for second in range(2):
            with server.accept()[0] as link, link.makefile() as lines:
                self.assertEqual(lines.readline(), "ts\n")
                self.assertEqual(datetime.fromisoformat(lines.readline().strip()).timestamp(), second)
            print(1000, file=run.stdin, flush=True)


if __name__ == "__main__":
    unittest.main()
