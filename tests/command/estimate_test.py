"""nostos estimate, on graphs and on plans."""
import json
import random
import subprocess
import unittest

from harness import ROOT, CommandTest, free_port

EXAMPLES = ROOT / "plans/examples"
SOURCE = {"name": "in", "rate": 100, "p": 0}
PLAN = """
plant = CSVFILESOURCE({source='plant', filename='plant.csv', schema=[['ts', 'StartTimestamp'], ['temp', 'Double']]})
hot = SELECT({predicate='top > 90'}, AGGREGATE({aggregations=[['MAX', 'temp', 'top']]}, TIMEWINDOW({%s}, plant)))
"""


def unit(name, *inputs, p=0, **more):
    return {"name": name, "p": p, "inputs": [{"from": source, kind: size} for source, kind, size in inputs], **more}


def diamond(needs):
    return [SOURCE, unit("slow", ("in", "seconds", 2)), unit("many", ("in", "events", 51)),
            unit("out", ("slow", "events", 1), ("many", "events", 1), needs=needs)]


class EstimateTest(CommandTest):
    def graph(self, units):
        return self.write("graph.json", json.dumps({"units": units}))

    def figures(self, *arguments):
        return json.loads(self.nostos("estimate", *arguments, "--wake", "50us", "--format", "json")[0])

    def test_the_authors_example(self):
        graph = self.graph([{"name": "u1", "rate": 1000, "p": 0.001}, unit("u2", ("u1", "seconds", 1), p=0.002),
                            unit("u3", ("u2", "events", 10), p=0.003)])
        report = self.figures(graph)
        output = report["outputs"]["u3"]
        self.assertAlmostEqual(output["reactivity_latency"], 1.006)
        self.assertAlmostEqual(output["output_latency"], 10.006)
        self.assertAlmostEqual(output["output_rate"], 0.1)
        self.assertEqual((output["complexity"], output["costliest"], report["warnings"]), (10, "u2", []))
        self.assertEqual(list(output["critical_paths"].values()), [["u1", "u2", "u3"]] * 4)

    def test_each_metric_has_its_own_path(self):
        output = self.figures(self.graph(diamond("all")))["outputs"]["out"]
        self.assertEqual((output["reactivity_latency"], output["complexity"]), (2, 51))
        self.assertEqual(output["critical_paths"]["reactivity_latency"], ["in", "slow", "out"])
        self.assertEqual(output["critical_paths"]["complexity"], ["in", "many", "out"])
        output = self.figures(self.graph(diamond("any")))["outputs"]["out"]
        self.assertEqual([output[name] for name in ("output_latency", "activity_latency", "complexity")], [0.5, 2, 1])

    def test_a_sweep_says_where_the_path_changes(self):
        table, _ = self.nostos("estimate", self.graph(diamond("all")), "--sweep", "many.events=100:400:4")
        self.assertIn("Between many.events = 200 and 300, the critical path for the output latency", table)

    def test_a_sweep_of_a_filter(self):
        graph = self.graph([SOURCE, unit("out", ("in", "events", 1), emits=0.5)])
        steps = self.figures(graph, "--sweep", "out.emits=0.1,2")["steps"]
        self.assertEqual([round(step["outputs"]["out"]["output_rate"]) for step in steps], [10, 200])

    def test_a_sweep_of_a_define_or_a_rate(self):
        plan = self.write("plan.pql", "#DEFINE N 1\n" + PLAN % "size='${N}s', slide='${N}s'")
        for sweep, expected in (("N=1,5", [1, 5]), ("plant.rate=0.25,10", [4, 1])):
            steps = self.figures(plan, "--rate", "plant=10", "--sweep", sweep)["steps"]
            self.assertEqual([round(step["outputs"]["hot"]["reactivity_latency"], 2) for step in steps], expected)
        _, message = self.nostos("estimate", plan, "--rate", 10, "--sweep", "M=1,5")
        self.assertIn("changes nothing", message)

    def test_budget_and_comparison(self):
        plans = [self.write("tumbling.pql", PLAN % "size='1s', slide='1s'"),
                 self.write("sliding.pql", PLAN % "size='1s'")]
        self.assertEqual(self.figures(*plans, "--rate", "plant=100")["fastest"], "sliding.pql")
        self.nostos("estimate", plans[1], "--rate", "plant=100", "--budget", "50ms")
        table, message = self.nostos("estimate", *plans, "--rate", "plant=100", "--budget", "50ms", "--wake", "50us",
                                     status=1)
        self.assertIn("sliding.pql reacts faster than tumbling.pql", table)
        self.assertIn("reactivity latency: from 10.05 ms to 1 s, mean 505.1 ms", table)
        self.assertIn("default:", table)
        self.assertEqual(message, "tumbling.pql: the reactivity latency of 'hot' is 1 s, over the budget of 50 ms\n")

    def test_a_profile_from_a_sample_run(self):
        self.write("plant.csv", "".join(f"{row * 100},{95 if row % 100 == 0 else 20}\n" for row in range(1000)))
        plan = self.write("plan.pql", PLAN % "size='1s', slide='1s'")
        self.nostos("run", plan, "--stats", "stats.json")
        report = self.figures(plan, "--rate", "plant=10", "--profile", "stats.json")
        self.assertAlmostEqual(report["outputs"]["hot"]["output_rate"], 0.1)
        self.assertEqual(len(report["assumptions"]), 1)

    def test_the_machine_is_measured(self):
        table, _ = self.nostos("estimate", self.write("plan.pql", PLAN % "size='1s'"), "--rate", 10)
        self.assertRegex(table, r"measured: [\d.e+]+ us to wake")

    def learn(self, rule, values):
        """From ten rows a second. The plan's own source is never opened."""
        self.write("sample.csv", "ts,v\n" + "".join(f"{row * 100},{value}\n" for row, value in enumerate(values)))
        source = f"CREATE STREAM s (ts TIMESTAMP, v DOUBLE) WITH (transport = 'TCPClient', port = {free_port()});"
        report = self.figures(self.write("rule.sql", source + rule), "--sample", "sample.csv")
        return *report["outputs"].values(), report["assumptions"][-1]

    def test_a_sample_tells_how_many_events_a_predicate_needs(self):
        rule = "SELECT count(*) FROM s GROUP BY time_bucket(INTERVAL 2 SECONDS, ts) HAVING count(DISTINCT v) >= 7"
        output, _ = self.learn(rule, [row % 10 for row in range(600)])
        self.assertEqual(output["complexity"], 7)
        self.assertAlmostEqual(output["output_latency"], 2, 1)

    def test_a_range_from_one_seed_holds_for_others(self):
        def values(seed):
            return random.Random(seed).choices([0, 1], [19, 1], k=6000)

        output, _ = self.learn("SELECT * FROM s WHERE v = 1", values(0))
        predicted = output["ranges"]["output_latency"]
        waits = [values(seed).index(1) / 10 + output["processing"] for seed in range(1, 101)]
        self.assertGreaterEqual(sum(predicted["least"] - 1e-3 <= wait <= predicted["most"] for wait in waits), 85)
        self.assertLess(predicted["most"], 15)

    def test_a_sample_with_few_results_or_none_says_so(self):
        rule = "CREATE ALERT high ON s FIRE WHEN v = 1 FOR 3 SECONDS"
        output, basis = self.learn(rule, [0] * 200 + [1] * 40 + [0] * 200)
        self.assertIn("too few for a narrow range", basis)
        self.assertAlmostEqual(output["output_latency"], 23.1, 1)
        self.assertAlmostEqual(output["reactivity_latency"], 3.1, 1)
        self.assertIn("no result", self.learn(rule, [0] * 100)[1])

    def test_a_range_covers_the_phases_of_a_window(self):
        output, _ = self.learn("SELECT avg(v) FROM s GROUP BY time_bucket(INTERVAL 2 SECONDS, ts)", [1] * 900)
        self.assertLess(output["ranges"]["output_latency"]["least"], 0.3)
        self.assertAlmostEqual(output["ranges"]["output_latency"]["most"], 2, 1)

    def test_a_sample_tells_how_long_the_rows_ahead_of_a_key_take(self):
        output, _ = self.learn("SELECT lead(ts, 3) OVER (PARTITION BY v ORDER BY ts) FROM s", [0, 1] * 100)
        self.assertAlmostEqual(output["reactivity_latency"], 0.6, 1)

    def test_waiting_for_the_end_of_input_misses_any_budget(self):
        for rest in ["* FROM s ORDER BY v LIMIT 3", "avg(v) OVER () FROM s"]:
            plan = self.write("rule.sql", f"CREATE STREAM s (ts TIMESTAMP, v INT) WITH (filename = '-'); SELECT {rest}")
            _, message = self.nostos("estimate", plan, "--rate", 1, "--budget", "1h", status=1)
            self.assertIn("gives nothing until the input ends", message)

    def test_bad_samples(self):
        self.write("one.csv", "ts,v\n1,1\n")
        self.write("two.csv", "ts,v\n1,1\n2,1\n")
        plan = self.write("rule.sql", "".join(
            f"CREATE STREAM {name} (ts TIMESTAMP, v DOUBLE) WITH (transport = 'TCPClient', port = {free_port()});"
            for name in "ab") + "SELECT * FROM a UNION ALL SELECT * FROM b")
        for flags, message in [(["two.csv"], "for each of: a, b"), (["a=two.csv"], "'b' needs a sample too"),
                               (["a=two.csv", "--sample", "b=one.csv"], "at least two times"),
                               (["a=two.csv", "--sample", "b=two.csv", "--rate", 1], "rates of its own")]:
            self.assertIn(message, self.nostos("estimate", plan, "--sample", *flags, status=2)[1])

    def test_overload_is_a_warning(self):
        _, message = self.nostos("estimate", self.graph([SOURCE, unit("out", ("in", "events", 1), p=0.02)]))
        self.assertIn("'out' cannot keep up", message)

    def test_the_picture_marks_the_critical_path(self):
        graph = self.graph(diamond("all") + [unit('"<b>\\N', ("out", "events", 1))])
        picture, _ = self.nostos("estimate", graph, "--format", "dot")
        drawn = json.loads(subprocess.run(["dot", "-Tjson0"], input=picture, text=True, capture_output=True,
                                          check=True).stdout)
        marked = [node["label"].split("\\n")[0] for node in drawn["objects"] if node.get("color") == "red"]
        self.assertEqual(marked, ["in", "slow", "out", '"<b>\\\\N'])

    def test_every_example_can_be_estimated(self):
        for path in [*EXAMPLES.glob("latency/*.json"), *EXAMPLES.glob("*.pql"), *EXAMPLES.glob("debs2012/query*.pql")]:
            report = self.figures(path, *(["--rate", 100] if path.suffix == ".pql" else []))
            self.assertEqual(report["warnings"], [], path)
            self.assertTrue(all(output["reactivity_latency"] > 0 for output in report["outputs"].values()), path)

    def test_bad_graphs(self):
        reader = unit("a", ("in", "events", 1))
        for units, message in [
            ([SOURCE, unit("a", ("in", "events", 1), ("b", "events", 1)), unit("b", ("a", "events", 1))],
             "cycle: a -> b -> a"),
            ([{"name": "in", "p": 0}], "unit 'in' has no inputs, so it needs a 'rate'"),
            ([{"name": "in", "rate": 1}], "unit 'in' lacks 'p'"),
            ([{**SOURCE, "p": -1}], "'p' of -1"),
            ([{**SOURCE, "rate": "fast"}], "'rate' as string, but it must be a number"),
            ([{**SOURCE, "emit": 2}], "did you mean 'emits'"),
            ([SOURCE, {**reader, "inputs": [{"from": "in"}]}], "input 1, needs either 'events' or 'seconds'"),
            ([SOURCE, unit("a", ("inn", "events", 1))], "did you mean 'in'"),
            ([SOURCE, reader, reader], "declared twice"),
            ([SOURCE] * 1001, "more than 1000 units"),
            ([], "no units"),
        ]:
            self.assertIn(message, self.nostos("estimate", self.graph(units), status=2)[1])
        self.assertIn("bad.json:2:3", self.nostos("estimate", self.write("bad.json", '{"units":\n [,]}'), status=2)[1])
        self.assertIn("must be an object", self.nostos("estimate", self.write("deep.json", "[" * 99999 + "]" * 99999),
                                                       status=2)[1])


if __name__ == "__main__":
    unittest.main()
