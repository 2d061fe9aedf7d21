"""Added plans that use a real broker and a receiver."""
import json
import unittest

from harness import until
from live import LiveTest
from server import ServerTest

RULE = """
CREATE STREAM plant (ts TIMESTAMP, temp BIGINT)
WITH (transport = 'MQTT', protocol = 'JSON', broker = '127.0.0.1:{}', topic = 'plant', clientId = 'rule');
CREATE SINK alerts WITH (url = 'http://127.0.0.1:{}/', retries = 1000) AS SELECT temp FROM plant WHERE temp > 90"""


class AddedPlans(ServerTest, LiveTest):
    def setUp(self):
        super().setUp()
        self.broker, self.receiver = self.start_broker(), self.start_receiver()
        self.flags = self.live_plan(), "--state-dir", "state", "--allow-network", "127.0.0.1"
        self.server = self.serve(*self.flags)
        self.rule = {"name": "rule", "language": "sql", "plan": RULE.format(self.broker.port, self.receiver.port)}
        self.make_session(self.broker, "rule")
        self.server.must("POST", "/api/queries", self.rule)

    def publish(self, *temperatures):
        self.broker.publish([json.dumps({"ts": temp, "temp": temp}) for temp in temperatures])

    def await_alerts(self, *temperatures):
        until(lambda: len(self.receiver.posts) >= len(temperatures))
        self.assertEqual(self.receiver.values("temp"), list(temperatures))

    def test_a_start_while_the_broker_is_down_keeps_the_state_for_the_next(self):
        self.publish(20, 91)
        self.await_alerts(91)
        ServerTest.stop(self, self.server)
        self.broker.stop()
        without_broker = self.serve(*self.flags)
        self.assertEqual(without_broker.states()["rule"], "failed")
        ServerTest.stop(self, without_broker)
        self.broker.start()
        self.assertIn("all state kept", self.serve(*self.flags).messages)
        self.publish(92)
        self.await_alerts(91, 92)

    def test_an_edit_goes_on_from_the_broker_to_the_receiver(self):
        self.publish(91)
        self.await_alerts(91)
        self.server.must("PUT", "/api/queries/rule", {**self.rule, "plan": self.rule["plan"].replace("> 90", "> 95")})
        self.publish(93, 99)
        self.await_alerts(91, 99)


if __name__ == "__main__":
    unittest.main()
