"""A resumed run neither repeats nor skips rows, whatever happened to its files or its plan meanwhile."""
import re
import signal
import time
import unittest
from pathlib import Path

from harness import CommandTest, until

FOLLOW = "SELECT ts, x * 1.5 AS y FROM 'in.csv' WITH (follow=true{})"


def rows(first, last):
    return "".join(f"{n * 1000},{n}\n" for n in range(first, last + 1))


def is_pending(process, number):
    mask = re.search(r"ShdPnd:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())
    return mask and int(mask[1], 16) >> (number - 1) & 1


class ResumeTest(CommandTest):
    def results(self, name="out/result.csv"):
        path = self.folder / name
        return [float(line.split(",")[1]) / 1.5 for line in path.read_text().splitlines()[1:]] if path.exists() else []

    def append(self, text):
        with open(self.folder / "in.csv", "a") as log:
            log.write(text)

    def flags(self):
        return "--output-dir", "out", "--state-dir", "state", "--checkpoint-every", "20ms"

    def follow(self, options="", query=FOLLOW):
        return self.start("sql", query.format(options), *self.flags())

    def stop_at(self, process, count):
        until(lambda: len(self.results()) >= count or process.poll() is not None)
        process.send_signal(signal.SIGTERM)
        return self.finish(process)[1]

    def test_a_grown_file_keeps_the_types_that_it_began_with(self):
        self.write("in.csv", "ts,x\n" + rows(20, 23))
        self.stop_at(self.follow(), 4)
        self.append("24000,24.5\n")
        self.assertIn("in.csv:6", self.finish(self.follow(), status=1)[1])
        self.assertEqual(self.results(), [20, 21, 22, 23])
        declared = "CREATE STREAM s (ts TIMESTAMP, x DOUBLE) WITH (filename='in.csv', header=true, follow=true); "
        self.stop_at(self.follow(query=declared + "SELECT ts, x * 1.5 AS y FROM s"), 5)
        self.assertEqual(self.results(), [20, 21, 22, 23, 24.5])

    def test_another_spelling_of_a_path_is_the_same_file(self):
        self.write("in.csv", "ts,x\n" + rows(1, 2))
        self.stop_at(self.follow(), 2)
        for count, folder in enumerate(("./", f"{self.folder}/"), 3):
            self.append(rows(count, count))
            query = FOLLOW.format("").replace("in.csv", folder + "in.csv")
            self.stop_at(self.start("sql", query, "--output-dir", folder + "out", "--state-dir", "state"), count)
            self.assertEqual(self.results(), list(range(1, count + 1)))

    def test_an_output_that_is_emptied_gets_its_header_again(self):
        self.write("in.csv", "ts,x\n" + rows(1, 2))
        running = self.follow()
        until(lambda: len(self.results()) == 2)
        self.write("out/result.csv", "")
        self.append(rows(3, 4))
        self.stop_at(running, 2)
        self.assertEqual(self.results(), [3, 4])

    def test_lateness_may_come_and_go(self):
        self.write("in.csv", "ts,x\n" + rows(1, 4))
        self.stop_at(self.follow(), 4)
        self.append(rows(5, 9))
        self.stop_at(self.follow(", lateness='2s'"), 7)
        self.assertEqual(self.results(), list(range(1, 8)))
        self.append(rows(10, 11))
        self.stop_at(self.follow(), 11)
        self.assertEqual(self.results(), list(range(1, 12)))

    def test_a_log_that_was_truncated_in_place_is_read_from_its_beginning(self):
        self.write("in.csv", "ts,x\n" + rows(101, 120))
        self.stop_at(self.follow(), 20)
        self.write("in.csv", "ts,x\n" + rows(121, 142))
        running = self.follow()
        until(lambda: len(self.results()) >= 42)
        running.send_signal(signal.SIGSTOP)
        self.write("in.csv", "ts,x\n" + rows(143, 180))
        running.send_signal(signal.SIGCONT)
        self.assertIn("read from its beginning", self.stop_at(running, 80))
        self.assertEqual(self.results(), list(range(101, 181)))

    def test_a_rotated_output_goes_on_in_a_new_file(self):
        self.write("in.csv", "ts,x\n" + rows(1, 3))
        running = self.follow()
        until(lambda: len(self.results()) == 3)
        (self.folder / "out/result.csv").rename(self.folder / "first.csv")
        until((self.folder / "out/result.csv").exists)
        self.append(rows(4, 5))
        self.stop_at(running, 2)
        (self.folder / "out/result.csv").rename(self.folder / "second.csv")
        self.append(rows(6, 6))
        self.stop_at(self.follow(), 1)
        self.assertEqual([self.results(name) for name in ("first.csv", "second.csv", "out/result.csv")],
                         [[1, 2, 3], [4, 5], [6]])

    def test_a_finished_run_says_what_it_leaves_unread_and_keeps_its_result(self):
        self.write("in.csv", "ts,x\n" + rows(1, 3))
        query = "SELECT ts, x * 1.5 AS y FROM 'in.csv'"
        self.nostos("sql", query, *self.flags())
        self.append(rows(4, 4))
        for _ in range(2):
            self.assertIn("grown by 7 bytes", self.nostos("sql", query, *self.flags())[1])
        self.assertIn("had ended", self.nostos("sql", query + " WHERE x > 1", *self.flags())[1])
        messages = self.nostos("sql", query.replace(" AS y", " AS z"), *self.flags(), status=2)[1]
        self.assertIn("new state directory", messages)
        self.assertEqual(self.results(), [1, 2, 3])

    def test_a_process_that_is_suspended_while_it_stops_still_writes_its_last_checkpoint(self):
        count = 1_000_000
        self.write("in.csv", "ts,x\n" + rows(1, count))
        arguments = "sql", FOLLOW.format(""), "--output-dir", "out", "--state-dir", "state", "--checkpoint-every", "1h"
        running = self.start(*arguments)
        result = self.folder / "out/result.csv"
        until(lambda: result.exists() and result.stat().st_size > 0)
        running.send_signal(signal.SIGTERM)
        until(lambda: not is_pending(running, signal.SIGTERM))
        running.send_signal(signal.SIGSTOP)
        # What is tested is a suspension that outlasts the sinks' grace.
        time.sleep(3.5)
        running.send_signal(signal.SIGCONT)
        self.finish(running)
        self.assertEqual(len(list((self.folder / "state").glob("checkpoint-*"))), 2)

    def test_a_stop_that_drops_rows_says_that_it_has_no_last_checkpoint(self):
        self.write("in.csv", "ts,x\n" + rows(1, 100_000))
        running = self.start("sql", FOLLOW.format(""), "--state-dir", "state")
        running.stdout.readline()
        running.send_signal(signal.SIGTERM)
        self.assertEqual(running.wait(), 1)
        self.assertIn("there is no last checkpoint", running.stderr.read())


if __name__ == "__main__":
    unittest.main()
