import json
import os
import pty
import random
import re
import signal
import subprocess
import unittest

from harness import DEBS, NOSTOS, PATIENCE, QUERIES, ROOT, CommandTest, connect, free_port

READINGS = "plant = CSVFILESOURCE({filename='-', schema=[['ts', 'StartTimestamp'], ['v', 'Long']]})\n"
SUMS = READINGS + "sums = AGGREGATE({aggregations=[['SUM', 'v', 'total']]}, TIMEWINDOW({size=10, slide=10}, plant))"


def reading(index, sensor, valve):
    return "\t".join(map(str, [1_329_929_188_000_000_000 + index * 10_000_000, *[1] * 20, sensor, valve, valve])) + "\n"


def send(process, text):
    process.stdin.write(text)
    process.stdin.flush()


class LiveInput(CommandTest):
    def test_an_alarm_appears_with_the_next_row_on_one_core_and_on_all(self):
        for before in ([], ["taskset", "-c", str(min(os.sched_getaffinity(0)))]):
            run = self.start("run", QUERIES[0], "--output", "alarm_a", "--time-format", "number", before=before)
            signals = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 1), (0, 0), (0, 0)]
            send(run, "".join(reading(index, *pair) for index, pair in enumerate(signals)))
            self.assertEqual(run.stdout.readline(), "alarm,ts\n")
            self.assertEqual(run.stdout.readline(), "1,1329929188050000000\n")
            self.finish(run)

    def test_ctrl_c_delivers_what_is_decided_and_closes_no_window(self):
        run = self.start("run", self.write("plan.pql", SUMS))
        send(run, "1,5\n11,6\n")
        self.assertEqual([run.stdout.readline(), run.stdout.readline()], ["total\n", "5\n"])
        run.send_signal(signal.SIGINT)
        self.assertEqual(run.wait(PATIENCE), 0)
        self.assertEqual(run.stdout.read(), "")
        self.assertIn("Stopped: 2 rows in, 1 out", run.stderr.read())

    def test_messages_cut_anywhere_over_tcp_give_the_files_output(self):
        self.nostos("generate", "debs2012", "--rows", 40_000, "--format", "protobuf", "--output", "plant.pb")
        self.nostos("run", *QUERIES, "-D", "FORMAT=protobuf", "-D", "INPUT=plant.pb", "--output-dir", "file")
        port = free_port()
        run = self.start("run", *QUERIES, "-D", "FORMAT=protobuf", "-D", f"PORT={port}", "--output-dir", "tcp")
        data = memoryview((self.folder / "plant.pb").read_bytes())
        dice = random.Random(1)
        with connect(port) as client:
            while data:
                size = dice.choice([1, 2, 7, 100, 5000])
                client.sendall(data[:size])
                data = data[size:]
        self.finish(run)
        self.assertGreater(self.files_in("file")["alarm_a.csv"].count(b"\n"), 1)
        self.assertEqual(self.files_in("tcp"), self.files_in("file"))

    def test_a_replay_repeats_what_the_clock_decided(self):
        plan = self.write("plan.pql", SUMS.replace(", plant))", ", HEARTBEAT({realTimeDelay=20}, plant)))"))
        run = self.start("run", plan, "--record", "tape")
        send(run, "1,5\n")
        seen = run.stdout.readline() + run.stdout.readline()
        rest, messages = self.finish(run, "2,6\n9000000,7\n")
        self.assertEqual(seen + rest, "total\n5\n7\n")
        self.assertIn("1 late", messages)
        output, messages = self.nostos("run", plan, "--replay", "tape", "--threads", 3)
        self.assertEqual(output, seen + rest)
        self.assertIn("1 late", messages)
        self.assertIn("already holds a recording", self.nostos("run", plan, "--record", "tape", status=1)[1])

    def test_a_replay_stops_where_a_killed_run_did(self):
        run = self.start("run", self.write("plan.pql", SUMS), "--record", "tape")
        send(run, "1,5\n11,6\n")
        seen = run.stdout.readline() + run.stdout.readline()
        run.kill()
        run.wait()
        self.assertEqual(self.nostos("run", "plan.pql", "--replay", "tape")[0], seen)


class Commands(CommandTest):
    def test_bad_arguments_exit_with_2(self):
        plan = self.write("plan.pql", SUMS)
        for arguments in (["--threads", "0"], ["--output", "sum"], ["--format", "xml"], ["missing.pql"], ["-D", "=1"]):
            self.assertNotEqual(self.nostos("run", plan, *arguments, status=2)[1], "")

    def test_what_precedes_a_data_error_is_written(self):
        output, messages = self.nostos("run", self.write("plan.pql", SUMS), stdin="1,5\n11,6\n12,x\n25,1\n", status=1)
        self.assertEqual(output, "total\n5\n")
        self.assertIn(":3", messages)

    def test_statistics_count_every_row(self):
        self.nostos("run", self.write("plan.pql", SUMS), "--stats", "stats.json", stdin="5,1\n4,1\n")
        figures = json.loads((self.folder / "stats.json").read_text())
        self.assertEqual([figures["sources"]["plant"][key] for key in ("rows", "late", "malformed")], [1, 1, 0])
        self.assertEqual(figures["sinks"]["sums"]["rows"], 1)

    def test_a_terminal_gets_a_progress_bar(self):
        self.write("plant.csv", "1,1\n400,1\n600,1\n")
        ours, theirs = pty.openpty()
        plan = self.write("plan.pql", SUMS.replace("'-'", "'plant.csv'"))
        self.finish(self.start("run", plan, "--speed", 1, stderr=theirs))
        os.close(theirs)
        self.assertRegex(os.read(ours, 10_000).decode(), r"\[[# ]+\] +\d+%")
        os.close(ours)

    def test_check_warns_of_a_join_without_windows_and_the_limit_stops_it(self):
        join = "a = RENAME(plant) b = RENAME(plant) pairs = JOIN({predicate='a.v = b.v'}, a, b)"
        plan = self.write("plan.pql", READINGS + join)
        self.assertRegex(self.nostos("check", plan)[1], "plan.pql:2:45: warning: .*no window")
        rows = "".join(f"{i},{i}\n" for i in range(50_000))
        self.assertIn("JOIN 'pairs'", self.nostos("run", plan, "--memory-limit", "1MB", stdin=rows, status=1)[1])

    def test_explain_names_the_rules_and_shows_their_effect(self):
        plan = self.write("plan.pql", READINGS + """
            a = SELECT({predicate='v > 1 + 1'}, TIMEWINDOW({size=5}, RENAME({aliases=['t', 'v']}, plant)))
            b = SELECT({predicate='v > 2'}, CHANGEDETECT({attr=['v']}, plant))
            c = SELECT({predicate='v > 3'}, CHANGEDETECT({attr=['v']}, plant))""")
        rules, running = self.nostos("explain", plan)[0].split("Rules that fired: ")[1].split("\n", 1)
        self.assertEqual(rules, "fold-constants, remove-idle-operators, share-equal-subplans, push-selections")
        kinds = ["CSVFILESOURCE", "SELECT", "TIMEWINDOW", "CHANGEDETECT", "SELECT", "SELECT"]
        self.assertEqual([kind for kind in re.findall(r"= ([A-Z]+)\(", running) if kind != "RESULT"], kinds)
        self.assertIn("Rules that fired: none", self.nostos("explain", plan, "--no-optimize")[0])
        self.assertIn("decodes 4 of 24 columns", self.nostos("explain", DEBS / "query2.pql")[0])
        self.assertRegex(self.nostos("explain", plan, "--format", "dot")[0], r"^digraph (?s:.*)running1 -> running2")

    def test_bench_finds_the_serial_stage_of_a_plan_on_files_in_a_second_run(self):
        self.write("rows.csv", "ts,k\n" + "".join(f"2024-01-01 00:00:{row:02},{row % 7}\n" for row in range(60)))
        plan = self.write("plan.sql", "SELECT k, count(*) FROM 'rows.csv' [RANGE 9 SECONDS] GROUP BY k")
        output = self.nostos("bench", plan, "--threads", "2")[0]
        self.assertRegex(output, r"60 rows in(?s:.*)as on 32 threads.\nThe largest serial stage is \w+ '(result|rows)'")

    def test_bench_reports_on_each_result_and_operator(self):
        output = self.nostos("bench", self.write("plan.pql", SUMS), stdin="1,5\n11,6\n")[0]
        self.assertRegex(output, r"sums +2 +[\d.]+ [um]?s")
        self.assertRegex(output, r"sums +AGGREGATE +2 +2 ")

    def test_help_describes_an_operator_and_suggests_a_name(self):
        self.assertIn("bufferTime (duration, required)", self.nostos("help", "bufferedfilter")[0])
        self.assertIn("'SELECT'", self.nostos("help", "selct", status=2)[1])
        self.assertRegex(self.nostos("--version")[0], r"nostos \d+\.\d+\.\d+")


class Demo(CommandTest):
    def test_the_demo_shows_rows_of_each_kind(self):
        shown = subprocess.run([ROOT / "scripts/demo.sh", NOSTOS, self.folder], capture_output=True, text=True).stdout
        self.assertEqual(len(re.findall(r"\.csv, [1-9]\d* rows", shown)), 4)


if __name__ == "__main__":
    unittest.main()
