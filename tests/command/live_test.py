import json
import ssl
import subprocess
import unittest

from harness import PATIENCE, until
from live import LiveTest

STATE = ["--state-dir", "state"]


def readings(numbers, padding=""):
    return [json.dumps({"ts": n, "n": n, "text": padding}) for n in numbers]


def plant(broker, more="clientId='rule'", topic="plant", name="plant"):
    return (f"CREATE STREAM {name} (ts TIMESTAMP, n BIGINT, text TEXT) WITH (transport='MQTT', protocol='JSON', "
            f"broker='127.0.0.1:{broker.port}', topic='{topic}', {more});")


TO_FILE = "CREATE SINK out WITH (filename='out.csv', header=false) AS SELECT n FROM plant"


class MqttSource(LiveTest):
    def numbers(self):
        path = self.folder / "out.csv"
        text = path.read_text() if path.exists() else ""
        return [int(line) for line in text[:text.rfind("\n") + 1].split()]

    def test_stops_and_kills_lose_nothing_of_a_backlog(self):
        broker = self.start_broker()
        self.make_session(broker, "rule")
        broker.publish(readings(range(20_000)))
        command = ["sql", plant(broker, "clientId='rule', strictlyIncreasing=true") + TO_FILE, *STATE]
        for turn in range(6):
            before = len(self.numbers())
            run = self.start_logged(*command)
            until(lambda: len(self.numbers()) > before or before == 20_000)
            run.kill() if turn % 3 == 2 else run.terminate()
            run.wait(PATIENCE)
        broker.publish(readings([20_000]))
        run = self.start_logged(*command)
        until(lambda: self.numbers()[-1:] == [20_000])
        self.stop(run)
        self.assertTrue(self.numbers() == list(range(20_001)))

    def test_a_start_that_fails_leaves_the_queue(self):
        broker = self.start_broker()
        self.make_session(broker, "rule")
        broker.publish(readings(range(500)))
        self.nostos("sql", plant(broker) + TO_FILE.replace("out.csv", "no/out.csv"), status=1)
        self.start_logged("sql", plant(broker) + TO_FILE)
        until(lambda: self.numbers()[-1:] == [499])
        self.assertEqual(self.numbers(), list(range(500)))

    def test_a_blocked_plan_fills_the_spool_and_what_does_not_fit_is_counted(self):
        broker = self.start_broker()
        self.make_session(broker, "rule")
        rule = plant(broker, "clientId='rule', spoolMegabytes=1") + "SELECT n, text FROM plant"
        run = self.start_logged("sql", rule, "--stats", "stats.json", "--threads", 1)
        broker.publish(readings(range(1500), "x" * 20_000))
        self.await_log("'spoolMegabytes'")
        for n in range(1500, 5000):
            broker.publish(readings([n], "x" * 200_000))
            if int(run.stdout.readline().split(",")[0].replace("n", "0")) >= 1500:
                break
        run.terminate()
        run.stdout.read()
        run.wait(PATIENCE)
        source = json.loads((self.folder / "stats.json").read_text())["sources"]["plant"]
        self.assertGreater(source["lost"], 0)
        self.assertGreaterEqual(source["rows"] + source["lost"], 1500)
        self.assertLessEqual(source["rows"] + source["lost"], n + 1)

    def test_an_old_topic_a_repeated_retained_message_and_an_empty_one_give_no_row(self):
        broker = self.start_broker()
        self.make_session(broker, "rule", "old")
        broker.publish(readings([1]), "old")
        broker.publish(readings([2]), retain=True)
        for last in (3, 4):
            run = self.start_logged("sql", plant(broker, "clientId='rule', lateness=0") + TO_FILE, *STATE)
            until(lambda: self.numbers())
            broker.publish(["", *readings([last])])
            until(lambda: last in self.numbers())
            self.stop(run)
        self.assertEqual(self.numbers(), [2, 3, 4])
        self.assertIn("ignores the topic 'old'", self.log())
        self.assertNotRegex(self.log(), "[1-9] (late|malformed)")

    def test_what_a_session_has_acknowledged_outlives_a_kill_and_an_edit_of_its_topic(self):
        broker = self.start_broker()
        self.make_session(broker, "rule", "plant/a")
        broker.publish(readings(range(100)), "plant/a")
        run = self.start_logged("sql", plant(broker, topic="plant/a") + TO_FILE, "--state-dir", "state")
        until(lambda: len(self.numbers()) == 100)
        # A row can be written before its acknowledgement has left, which it has once a later message is read.
        broker.publish(["junk"], "plant/a")
        self.await_log("malformed")
        run.kill()
        run.wait(PATIENCE)
        broker.publish(readings([100]), "plant/a")
        self.start_logged("sql", plant(broker, topic="plant/#") + TO_FILE, "--state-dir", "state")
        until(lambda: 100 in self.numbers())
        self.assertEqual(self.numbers(), list(range(101)))

    def test_malformed_messages_are_no_activity_and_are_told_of(self):
        broker = self.start_broker()
        self.make_session(broker, "rule")
        both = "CREATE SINK out WITH (filename='out.csv', header=false) AS SELECT n FROM a UNION ALL SELECT n FROM b"
        self.start_logged("sql", plant(broker, name="a") + plant(broker, "idleTimeout=1000", "junk", "b") + both)
        broker.publish(readings([5, 6, 2]))
        until(lambda: broker.publish(["junk"], "junk") or (self.numbers() == [5, 6] and "malformed" in self.log()))
        self.assertIn("b: dropped a malformed record at junk:1: expected one whole JSON object", self.log())
        self.assertRegex(self.log(), "a: dropped a late row: its time .*00.002Z is more than 'lateness' behind")

    def test_a_lost_connection_and_its_gap_are_told_of(self):
        broker = self.start_broker("persistence false")
        broker.publish(readings([1]), retain=True)
        self.start_logged("sql", plant(broker) + TO_FILE)
        until(self.numbers)
        broker.stop()
        self.await_log("plant: lost the connection")
        broker.start("persistence false")
        self.await_log("what was published meanwhile is missing")


class Delivery(LiveTest):
    def test_rows_on_their_way_go_to_the_corrected_address(self):
        wrong, right = self.start_receiver(), self.start_receiver()
        wrong.status = 503
        self.write("in.csv", "ts,n\n1,1\n2,2\n")
        rule = ("CREATE SINK out WITH (url='http://127.0.0.1:{}/', retries=1000) AS "
                "SELECT n FROM 'in.csv' WITH (follow=true)")
        run = self.start_logged("sql", rule.format(wrong.port), *STATE)
        until(lambda: wrong.attempts)
        self.stop(run)
        self.start_logged("sql", rule.format(right.port), *STATE)
        until(lambda: right.values("n") == [1, 2])

    def rule(self, sink, follow="true"):
        return (f"CREATE SINK alerts WITH (protocol='JSON', {sink}) AS "
                f"SELECT * FROM 'in.csv' WITH (follow={follow}, time='ts')")

    def add(self, text):
        with open(self.folder / "in.csv", "a") as file:
            file.write(text)

    def test_a_checkpoint_keeps_the_rows_that_are_on_their_way(self):
        for killed in (True, False):
            receiver = self.start_receiver()
            receiver.status = 503
            self.write("in.csv", "ts,n\n1,1\n2,2\n3,3\n")
            state = self.folder / f"state-{killed}"
            command = ["sql", self.rule(f"url='http://127.0.0.1:{receiver.port}/', retries=1000"),
                       "--state-dir", state, "--checkpoint-every", "20ms"]
            run = self.start_logged(*command)
            until(lambda: len(receiver.attempts) > 1)
            before = max(state.glob("checkpoint-*"))
            until(lambda: max(state.glob("checkpoint-*")) != before)
            run.kill() if killed else self.stop(run)
            run.wait(PATIENCE)
            receiver.status = 200
            self.add("4,4\n")
            run = self.start_logged(*command)
            until(lambda: 4 in receiver.values("n"))
            self.stop(run)
            self.assertEqual(receiver.values("n"), [1, 2, 3, 4])
        self.assertIn("cannot deliver for now: http://127.0.0.1", self.log())
        self.assertIn("the checkpoint keeps 3 for the next run", self.log())

    def test_retry_after_is_obeyed(self):
        receiver = self.start_receiver()
        receiver.status, receiver.headers = 429, {"Retry-After": "1"}
        self.write("in.csv", "ts,n\n1,1\n")
        self.nostos("sql", self.rule(f"url='http://127.0.0.1:{receiver.port}/', retries=1", "false"))
        self.assertGreaterEqual(receiver.attempts[1] - receiver.attempts[0], 1)

    def test_only_the_certificates_of_ca_file_are_trusted(self):
        for name in ("own", "other"):
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                            "-nodes", "-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}",
                            "-addext", "subjectAltName=IP:127.0.0.1"], cwd=self.folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "own.pem", self.folder / "own.key")
        receiver = self.start_receiver(tls)
        self.write("in.csv", "ts,n\n1,1\n")
        for name, expected in (("other", []), ("own", [1])):
            self.nostos("sql", self.rule(f"url='https://127.0.0.1:{receiver.port}/', retries=0, caFile='{name}.pem'",
                                         "false"))
            self.assertEqual(receiver.values("n"), expected)

    def to_broker(self, broker, more=""):
        return f"transport='MQTT', broker='127.0.0.1:{broker.port}', topic='plant' {more}"

    def take(self, broker, last):
        """The distinct numbers that the session has, up to `last`."""
        command = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-t", "plant", "-q", "1", "-i", "reader",
                   "-c", "-W", str(PATIENCE)]
        numbers = set()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
            while last not in numbers:
                numbers.add(json.loads(reader.stdout.readline())["n"])
            reader.terminate()
        return sorted(numbers)

    def test_a_row_that_the_broker_will_not_take_does_not_block_the_others(self):
        broker = self.start_broker("max_packet_size 1000")
        self.make_session(broker, "reader")
        self.write("in.csv", f"ts,n,text\n1,1,a\n2,2,{'b' * 2000}\n3,3,c\n")
        messages = self.nostos("sql", self.rule(self.to_broker(broker), "false"))[1]
        self.assertIn("1 row not delivered", messages)
        self.assertIn("hangs up on a row of", messages)
        self.assertEqual(self.take(broker, 3), [1, 3])

    def test_a_passing_refusal_is_outlasted_and_a_lasting_one_fails_the_run(self):
        broker = self.start_broker()
        self.make_session(broker, "reader")
        self.write("in.csv", "ts,n\n1,1\n")
        run = self.start_logged("sql", self.rule(self.to_broker(broker, ", connectTimeout=2000")))
        self.take(broker, 1)
        broker.stop()
        broker.start("allow_anonymous false")
        self.add("2,2\n")
        self.await_log("cannot deliver for now")
        broker.stop()
        broker.start()
        self.take(broker, 2)
        broker.stop()
        broker.start("allow_anonymous false")
        self.await_log("cannot deliver any more")
        self.add("3,3\n")
        self.assertEqual(run.wait(PATIENCE), 1)
        self.assertIn("not authorised", self.log())


if __name__ == "__main__":
    unittest.main()
