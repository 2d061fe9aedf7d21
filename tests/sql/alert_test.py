"""CREATE ALERT against an evaluator that looks at every key in every millisecond."""
import csv
import io
import os
import random
import statistics
import unittest
from collections import namedtuple

from harness import CommandTest
from inputs import ALWAYS, Window

Row = namedtuple("Row", "ts k v end")
ALERTS_IN_A_SCRIPT = 25
CONDITIONS = {
    "v > 2": lambda v: v is not None and v > 2,
    "v <> 1": lambda v: v is not None and v != 1,
    "v < 2": lambda v: v is not None and v < 2,
    "v IS NULL OR v = 4": lambda v: v in (None, 4),
}
REPORT = "REPORT count(*) AS n, max(v) - min(v) AS spread, last(v) AS latest, median(v) * 2 AS middle"


def reports_of(rows):
    values = [row.v for row in rows if row.v is not None]
    return [len(rows), *([max(values) - min(values), values[-1], round(2 * statistics.median(values))] if values
                         else [None] * 3)]


class RandomAlert:
    def __init__(self, dice):
        self.fire, self.resolve = dice.choice([*CONDITIONS, None]), dice.choice([*CONDITIONS, None, None, None])
        self.fire_for, self.resolve_for = dice.choice([0, 0, 1, 3, 5]) + (not self.fire), dice.choice([0, 0, 2, 4])
        self.forget = dice.choice([None, None, dice.randint(1, 6) + (0 if self.fire else self.fire_for)])
        self.window = Window(dice.choice(["none", "none", "none", "range", "rows"]), dice.randint(1, 4))
        self.by_key, self.reports = dice.random() < 0.8, dice.random() < 0.6

    def text(self, name):
        return " ".join([f"CREATE ALERT {name} ON r {self.window}", "PER k" * self.by_key,
                         f"FIRE WHEN {self.fire or 'SILENT'} FOR {self.fire_for} MILLISECONDS RESOLVE",
                         f"WHEN {self.resolve}" * bool(self.resolve), f"FOR {self.resolve_for}",
                         f"FORGET AFTER {self.forget}" * bool(self.forget), REPORT * self.reports, ";\n"])

    def changes_of(self, rows, last_time):
        """For one key, each as [state, since, at, reports, end]."""
        changes, firing, held_since, calm_since = [], None, None, None

        def change(state, since):
            reports = reports_of([row for row in rows if since <= row.ts <= now]) if self.reports else []
            changes.append([state, since, now, reports, None])
            return changes[-1]

        for now in range(rows[0].ts, last_time + 1):
            latest = [row for row in rows if row.ts <= now][-1]
            if self.forget and now > latest.ts + self.forget:
                continue
            value, is_forgotten = latest.v if now < latest.end else None, now - latest.ts == self.forget
            holds = CONDITIONS[self.fire](value) if self.fire else now - latest.ts >= self.fire_for
            is_calm = not holds and (not self.resolve or CONDITIONS[self.resolve](value))
            held_since = None if not holds else now if held_since is None else held_since
            held_since = held_since if self.fire else latest.ts
            calm_since = None if not is_calm else now if calm_since is None else calm_since
            is_resolved = is_calm and now - calm_since >= self.resolve_for
            if firing and (is_resolved or is_forgotten):
                change("resolved" if is_resolved else "stale", firing[1])
                firing[-1], firing = now, None
            elif not firing and holds and now - held_since >= self.fire_for and not is_forgotten:
                firing = change("firing", held_since)
            if is_forgotten:
                held_since = calm_since = None
        return changes

    def results(self, name, readings):
        rows = [Row(*row, self.window.intervals(readings, i)[0][1]) for i, row in enumerate(readings)]
        rows = [row for row in rows if row.ts < min(row.end, ALWAYS)]
        found = []
        for key in sorted({row.k if self.by_key else "" for row in rows}):
            own = [row for row in rows if not self.by_key or row.k == key]
            found += [[name, *[key] * self.by_key, state, since, at, *reports, at, end]
                      for state, since, at, reports, end in self.changes_of(own, readings[-1][0])]
        found.sort(key=lambda row: row[-2])
        return [["" if value is None else str(value) for value in row] for row in found]


class Alerts(CommandTest):
    def check_script(self, seed):
        dice = random.Random(seed)
        readings = [(time, dice.choice(["", "p", "q", "q"]), dice.choice([None, 0, 1, 2, 3, 3, 4]))
                    for time in sorted(dice.choices(range(-5, dice.choice([15, 60])), k=40))]
        with (self.folder / "r.csv").open("w") as file:
            csv.writer(file).writerows(readings)
        alerts = {f"a{i}": RandomAlert(dice) for i in range(ALERTS_IN_A_SCRIPT)}
        script = self.write("alerts.sql", "CREATE STREAM r (ts TIMESTAMP, k TEXT, v INT) WITH (filename = 'r.csv');\n"
                            + "".join(alert.text(name) for name, alert in alerts.items()))
        pql = self.write("alerts.pql", self.nostos("explain", "--pql", script)[0])
        flags = ["--intervals", "--time-format", "number", "--output-dir"]
        self.nostos("run", script, *flags, "out")
        self.nostos("run", pql, *flags, "again", "--no-optimize", "--batch-rows", dice.choice([1, 3]))
        results, again = self.files_in("out"), self.files_in("again")
        changes = 0
        for name, alert in alerts.items():
            found = list(csv.reader(io.StringIO(results[f"{name}.csv"].decode())))[1:]
            self.assertEqual(found, alert.results(name, readings), alert.text(name))
            self.assertEqual(results[f"{name}.csv"], again[f"{name}.csv"], alert.text(name))
            changes += len(found)
        return changes

    def test_random_alerts(self):
        scripts = int(os.environ.get("NOSTOS_SCRIPTS", 25))
        changes = 0
        for seed in range(scripts):
            with self.subTest(seed=seed):
                changes += self.check_script(seed)
        self.assertGreater(changes, 3 * scripts * ALERTS_IN_A_SCRIPT)

    def test_another_key_moves_time_on_and_the_row_leaves_at_once(self):
        run = self.start("sql", "CREATE STREAM r (ts TIMESTAMP, k TEXT, v INT) WITH (filename = '-');"
                         "CREATE ALERT high ON r PER k FIRE WHEN v > 2 FOR 10", "--time-format", "number")
        run.stdin.write("1,p,3\n12,q,0\n")
        run.stdin.flush()
        self.assertEqual([run.stdout.readline() for _ in range(2)],
                         ["alert,k,state,since,at\n", "high,p,firing,1,11\n"])

    def test_forgotten_keys_take_no_memory(self):
        rule = ("CREATE STREAM r (ts TIMESTAMP, k TEXT) WITH (filename = 'r.csv');"
                "CREATE ALERT a ON r PER k FIRE WHEN k LIKE '%000' {}")
        rows, flags = "".join(f"{i},k{i}\n" for i in range(30_000)), ["--memory-limit", "400KB", "--batch-rows", 200]
        self.write("r.csv", rows)
        self.assertIn("FORGET AFTER", self.nostos("sql", rule.format(""), *flags, status=1)[1])
        output = self.nostos("sql", rule.format("FORGET AFTER 50"), *flags)[0]
        self.assertEqual([line.split(",")[1:3] for line in output.split()[1:]],
                         [[f"k{i}000", state] for i in range(1, 30) for state in ("firing", "stale")])

    def test_a_baseline_of_a_day_keeps_minutes_and_not_rows(self):
        self.write("r.csv", "ts,k,v\n" + "".join(f"{1_700_000_000 + i},p,{i % 2 + 50 * (i > 95_000)}\n"
                                                 for i in range(96_000)))
        rule = """CREATE VIEW minutes AS SELECT time_bucket(INTERVAL 1 MINUTE, ts) AS minute, k, avg(v) AS mean
                  FROM 'r.csv' GROUP BY ALL;
                  CREATE ALERT odd ON (SELECT *, avg(mean) OVER (PARTITION BY k ORDER BY minute
                  RANGE INTERVAL 24 HOURS PRECEDING) AS usual FROM minutes) PER k FIRE WHEN mean > usual + 10"""
        output = self.nostos("sql", rule, "--memory-limit", "1MB", "--batch-rows", 1000)[0]
        self.assertRegex(output, r"\nodd,p,firing,[^\n]*\n$")


if __name__ == "__main__":
    unittest.main()
