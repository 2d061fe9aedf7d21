"""Alertmanager, and webhooks whose bodies have a shape."""
import csv
import io
import itertools
import signal
import unittest
from datetime import datetime, timedelta, timezone

from harness import until
from live import LiveTest

CHANGES = ("CREATE STREAM changes (alert TEXT, machine TEXT, state TEXT, since TIMESTAMP, at TIMESTAMP, peak DOUBLE) "
           "WITH (filename='-', time='at');")


class ToAlertmanager(LiveTest):
    def setUp(self):
        super().setUp()
        self.pager = self.start_receiver()
        self.alertmanager = self.start_alertmanager(self.pager)
        self.times = itertools.count()

    def begin(self, *flags, repeat="200 MILLISECONDS"):
        return self.start_logged("sql", f"{CHANGES} CREATE SINK page WITH (transport='Alertmanager', repeat={repeat}, "
                                 f"url='{self.alertmanager.url}') AS SELECT * FROM changes", *flags)

    def change(self, run, machine, state, at):
        print(f"hot,{machine},{state},1700000000000,{1_700_000_000_000 + at},95.5", file=run.stdin, flush=True)

    def machines(self):
        return sorted(alert["labels"]["machine"] for alert in self.alertmanager.firing())

    def test_an_alert_is_repeated_until_it_is_resolved(self):
        run = self.begin(repeat="500 MILLISECONDS")
        self.change(run, '"the ""big"" press"', "firing", 1)
        first, = until(self.alertmanager.firing)
        self.assertEqual(first["labels"], {"alertname": "hot", "machine": 'the "big" press'})
        self.assertEqual((first["annotations"], first["startsAt"]), ({"peak": "95.5"}, "2023-11-14T22:13:20.000Z"))
        until(lambda: datetime.now(timezone.utc) > datetime.fromisoformat(first["endsAt"]))
        self.assertEqual(len(self.alertmanager.firing()), 1)
        self.change(run, '"the ""big"" press"', "resolved", 2)
        until(lambda: self.pager.values("status") == ["firing", "resolved"])
        self.assertEqual(self.alertmanager.firing(), [])

    def test_either_side_may_restart(self):
        run = self.begin("--state-dir", "state")
        for at, (machine, state) in enumerate([("press", "firing"), ("mill", "firing"), ("mill", "stale"),
                                               ("lathe", "firing")]):
            self.change(run, machine, state, at)
        until(lambda: self.machines() == ["lathe", "press"])
        self.alertmanager.stop()
        self.change(run, "lathe", "resolved", 5)
        self.await_log("127.0.0.1")
        self.alertmanager.start()
        until(lambda: self.machines() == ["press"])
        self.stop(run)
        self.alertmanager.stop()
        self.alertmanager.start()
        self.begin("--state-dir", "state")
        until(lambda: self.machines() == ["press"])

    def test_a_rule_that_an_edit_starts_afresh_resolves_what_it_had_fired(self):
        for most, machine in [(90, "press"), (95, "mill")]:
            run = self.start_logged(
                "sql", "CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp DOUBLE) WITH (filename='-');"
                f"CREATE ALERT hot ON plant PER machine FIRE WHEN temp > {most}; CREATE SINK page WITH "
                f"(transport='Alertmanager', url='{self.alertmanager.url}') AS SELECT * FROM hot",
                "--state-dir", "state")
            print(f"{most}0,{machine},99\n{most}1,{machine},99", file=run.stdin, flush=True)
            until(lambda: self.machines() == [machine])
            self.stop(run)

    def rule(self, select, most=90, repeat=200):
        return self.write("rule.sql",
                          "CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp DOUBLE) WITH (filename='-');"
                          f"CREATE ALERT hot ON plant PER machine FIRE WHEN temp > {most} REPORT max(temp) AS peak;"
                          f"CREATE SINK page WITH (transport='Alertmanager', repeat={repeat} MILLISECONDS, "
                          f"url='{self.alertmanager.url}') AS {select}")

    def readings(self, run, *temps):
        for temp in [*temps, temps[-1]]:
            print(f"{next(self.times)},press,{temp}", file=run.stdin, flush=True)

    def reload(self, run):
        before = self.log().count("Reloaded")
        run.send_signal(signal.SIGHUP)
        until(lambda: self.log().count("Reloaded") > before)

    def test_an_alert_ends_with_its_firing_row(self):
        for select in ["SELECT *, CASE WHEN peak > 100 THEN 'high' ELSE 'low' END AS severity FROM hot",
                       "SELECT * FROM hot WHERE state = 'firing'"]:
            run = self.start_logged("run", self.rule(select, repeat=600_000))
            self.readings(run, 95, 110)
            until(lambda: self.machines() == ["press"])
            self.readings(run, 20)
            until(lambda: self.machines() == [])
            self.stop(run)

    def test_an_edit_of_the_sink_keeps_what_is_firing_and_one_of_the_rule_does_not(self):
        renamed = "SELECT 'Overheat' AS alert, machine, state"
        run = self.start_logged("run", self.rule(renamed + " FROM hot"), "--state-dir", "state")
        self.readings(run, 95)
        until(lambda: self.machines() == ["press"])

        def await_repeat_for(minutes):
            wanted = datetime.now(timezone.utc) + timedelta(minutes=minutes)
            until(lambda: any(datetime.fromisoformat(each["endsAt"]) > wanted for each in self.alertmanager.firing()))

        self.rule(renamed + ", peak FROM hot", repeat=60_000)
        self.reload(run)
        await_repeat_for(3)
        self.stop(run)
        run = self.start_logged("run", self.rule(renamed + ", since FROM hot", repeat=600_000), "--state-dir", "state")
        await_repeat_for(30)
        self.readings(run, 95)
        self.rule(renamed + ", since FROM hot", most=99, repeat=600_000)
        self.reload(run)
        self.readings(run, 95)
        until(lambda: self.machines() == [])

    def test_other_rows_are_refused(self):
        script = f"{CHANGES} CREATE SINK page WITH (transport='Alertmanager', url='{self.alertmanager.url}'"
        self.assertIn("'alert' and 'state'", self.nostos("sql", script + ") AS SELECT peak FROM changes", status=2)[1])
        script += ", labels=['state']) AS SELECT * FROM changes"
        self.assertIn("stay the same", self.nostos("sql", script, status=2)[1])


class ToWebhook(LiveTest):
    def script(self, more, query="SELECT machine, temp FROM plant"):
        self.hook = self.start_receiver()
        return ("CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp DOUBLE) WITH (filename='-');"
                f"CREATE SINK hook WITH (url='http://127.0.0.1:{self.hook.port}/', {more}) AS {query}")

    def bodies(self, rows, *settings):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        self.nostos("sql", self.script(*settings), stdin=text.getvalue())
        return [body for _, body in self.hook.posts]

    def test_values_stay_text_in_a_template(self):
        name = '", "admin": true, "x": "{{temp}}\\\n\x1e\x1dé'
        template = """template='{"text": "{{machine}} has {{ temp }}", "raw": [{{machine}}, {{temp}}]}'"""
        self.assertEqual(self.bodies([(1, name, 1.5), (2, None, None)], template),
                         [{"text": f"{name} has 1.5", "raw": [name, 1.5]}, {"text": " has ", "raw": [None, None]}])

    def test_a_bad_template_is_refused(self):
        for template, says in [('{"a": {{tmp}}}', "temp"), ('{"a": {{temp}', "has no }}"), ("{{{temp}}: 1}", "{temp"),
                               ('{"a": 1{{temp}}}', "must give JSON"), ("[{{#rows}}1]", "has no {{/rows}}")]:
            self.assertIn(says, self.nostos("sql", self.script(f"template='{template}'"), status=2)[1])

    def test_dotted_names_nest(self):
        query = 'SELECT machine AS "labels.machine", temp, 1 AS "labels.site.hall" FROM plant'
        self.assertEqual(self.bodies([(1, "press", 2)], "nested=true", query),
                         [{"labels": {"machine": "press", "site": {"hall": 1}}, "temp": 2}])

    def test_one_fault_on_many_devices_is_one_message(self):
        run = self.start_logged("sql", self.script(
            """groupWait=1 SECOND, template='{"text": "{{count}} hot: {{#rows}}{{machine}};{{/rows}}"}'"""))
        print(*(f"{i},m{i},95" for i in range(24)), sep="\n", file=run.stdin, flush=True)
        until(lambda: self.hook.posts)
        self.assertEqual(self.hook.values("text"), ["24 hot: " + "".join(f"m{i};" for i in range(24))])

    def test_groups_go_by_columns_and_by_the_rows_times(self):
        rows = [(0, "a", 1), (1, "b", 2), (59_000, "a", 3), (61_000, "a", 4)]
        bodies = self.bodies(rows, "groupWait=1 MINUTE, groupBy=['machine']")
        self.assertEqual([[row["temp"] for row in body] for body in bodies], [[1, 3], [2], [4]])


if __name__ == "__main__":
    unittest.main()
