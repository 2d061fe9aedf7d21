"""One rule runs from MQTT to a webhook and a file while everything around it comes and goes."""
import json
import os
import random
import signal
import time
import unittest
from collections import Counter

from harness import PATIENCE, until
from live import LiveTest

FULL = "NOSTOS_STRESS" in os.environ
RULE = """
CREATE STREAM plant (ts TIMESTAMP, n BIGINT, temp BIGINT)
WITH (transport = 'MQTT', protocol = 'JSON', broker = '127.0.0.1:{broker}', topic = 'plant', clientId = 'rule',
      strictlyIncreasing = true);
CREATE SINK alerts WITH (url = 'http://127.0.0.1:{receiver}/', retries = 1000) AS SELECT n FROM plant WHERE temp > 90;
CREATE SINK counts WITH (filename = 'counts.csv', header = false) AS
  SELECT count(*), sum(n) FROM plant [RANGE 100 MILLISECONDS SLIDE 100 MILLISECONDS];
"""
EVENTS = ["stop", "kill", "stall", "errors", "receiver outage", "broker outage"]


class Soak(LiveTest):
    def publish(self, count):
        numbers = range(self.published, self.published + count)
        self.broker.publish([json.dumps({"ts": n, "n": n, "temp": 95 if n % 20 == 0 else 20}) for n in numbers])
        self.published += count

    def start_rule(self):
        self.rule = self.start_logged("run", "rule.sql", "--state-dir", "state", "--checkpoint-every", "150ms")

    def await_alerts(self):
        self.publish(20)
        newest = (self.published - 1) // 20 * 20
        until(lambda: self.assertIsNone(self.rule.poll(), self.log()) or newest in self.receiver.values("n"))

    def cause(self, event, dice):
        if event in ("stop", "kill"):
            self.rule.send_signal(signal.SIGTERM if event == "stop" else signal.SIGKILL)
            self.publish(dice.randrange(200))
            # A signal that comes before the plan has started ends the command at once, with or without its handler.
            statuses = (0, 128 + signal.SIGTERM, -signal.SIGTERM, -signal.SIGKILL)
            self.assertIn(self.rule.wait(PATIENCE), statuses, self.log())
            self.start_rule()
        elif event == "broker outage":
            # A start needs its broker.
            self.mend_receiver()
            self.await_alerts()
            self.publish(dice.randrange(200))
            self.broker.stop()
            time.sleep(dice.random() * 0.3)
            self.broker.start()
        elif event == "receiver outage":
            if not self.receiver_is_down:
                self.receiver.stop()
            self.receiver_is_down = True
        elif event == "stall":
            self.receiver.delay = dice.random() * (6 if FULL else 1)
        else:
            self.receiver.status = 503

    def mend_receiver(self):
        self.receiver.delay, self.receiver.status = 0, 200
        if self.receiver_is_down:
            self.receiver.start()
        self.receiver_is_down = False

    def test_every_message_is_counted_once_and_every_alert_arrives(self):
        self.broker, self.receiver = self.start_broker(), self.start_receiver()
        self.published, self.receiver_is_down = 0, False
        self.make_session(self.broker, "rule")
        self.write("rule.sql", RULE.format(broker=self.broker.port, receiver=self.receiver.port))
        dice = random.Random(1)
        events = EVENTS * (50 if FULL else 2)
        dice.shuffle(events)
        self.start_rule()
        for event in events:
            self.publish(dice.randrange(400))
            time.sleep(dice.random() * 0.25)
            self.cause(event, dice)
            if dice.random() < 0.4:
                self.mend_receiver()
        self.mend_receiver()
        self.publish(100 - self.published % 100)
        windows = [f"100,{sum(range(first, first + 100))}" for first in range(0, self.published, 100)]
        self.await_alerts()
        self.stop(self.rule)

        alerts = list(range(0, self.published, 20))
        self.assertEqual(sorted(set(self.receiver.values("n"))), alerts)
        self.assertEqual(len({(key, row["n"]) for key, row in self.receiver.posts}), len(alerts))
        self.assertEqual((self.folder / "counts.csv").read_text().split(), windows)
        self.assertNotRegex(self.log(), "gave up|is missing|are lost")
        print(f"{self.published} messages, {len(alerts)} alerts, {len(self.receiver.posts) - len(alerts)} repeats,",
              dict(Counter(events)))


if __name__ == "__main__":
    unittest.main()
