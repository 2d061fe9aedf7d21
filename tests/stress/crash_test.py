import os
import random
import shutil
import signal
import time
import unittest
from pathlib import Path

from harness import PATIENCE, CommandTest, until

HERE = Path(__file__).resolve().parent
FULL = "NOSTOS_STRESS" in os.environ
RUN = ["run", "-D", "INPUT=input.csv", "--intervals", HERE / "every_operator.pql"]
STATE = ["--output-dir", "out", "--state-dir", "state"]
RESUME = [*RUN, *STATE]
# The checkpoint of format 1 has none of these.
LATER = HERE / "later_operators.sql"


def readings(count):
    """Not from the random module, whose sequences may change: the stored checkpoint depends on these bytes."""
    def mixed(row, salt):
        return (row * row * 2654435761 + row * salt * 40503) % 1_000_003

    return "".join(f"{i + mixed(i, 1) % 25},k{mixed(i, 2) % 12},{mixed(i, 3) % 1000},{mixed(i, 4) % 999 / 7:.4f}\n"
                   for i in range(count))


class Crashes(CommandTest):
    def prepare(self, rows, *more):
        self.write("input.csv", readings(rows))
        self.nostos(*RUN, *more, "--output-dir", "expected")
        return self.files_in("expected")

    def newest_checkpoint(self):
        return max((path.name for path in self.folder.glob("state/checkpoint-*")), default="")

    def test_kills_at_random_moments_lose_and_repeat_nothing(self):
        expected = self.prepare(150_000, LATER)
        self.assertTrue(all(rows.count(b"\n") > 10 for rows in expected.values()))
        dice = random.Random(1)
        kills = finished = 0
        while kills < (200 if FULL else 12):
            for name in ("out", "state"):
                shutil.rmtree(self.folder / name, ignore_errors=True)
            while True:
                before = self.newest_checkpoint()
                pace = dice.choice([[], ["--speed", 400]])
                threads = dice.choice([1, 2, 5])
                run = self.start(*RUN, LATER, *STATE, "--checkpoint-every", "10ms", "--threads", threads, *pace)
                # Most runs get past a checkpoint first, so that the work ends. The others may die while resuming.
                if dice.random() < 0.7:
                    until(lambda: self.newest_checkpoint() != before or run.poll() is not None)
                time.sleep(dice.random() * 0.08)
                run.kill()
                messages = run.communicate()[1]
                if run.returncode != -signal.SIGKILL:
                    break
                kills += 1
            self.assertEqual(run.returncode, 0, messages)
            self.assertTrue(self.files_in("out") == expected)
            finished += 1
        self.nostos(*RUN, LATER, *STATE)
        self.assertTrue(self.files_in("out") == expected)
        print(f"{kills} kills in {finished} finished runs, each equal to an uninterrupted one")

    def stop_midway(self):
        run = self.start(*RESUME, "--speed", 1)
        until(lambda: any(path.stat().st_size > 5000 for path in self.folder.glob("out/*")))
        self.assertIn("in use", self.nostos(*RESUME, status=1)[1])
        run.terminate()
        self.assertEqual(run.wait(PATIENCE), 0)

    def test_sigterm_takes_a_checkpoint_and_a_replaced_input_is_refused(self):
        expected = self.prepare(30_000)
        self.stop_midway()
        partial = self.files_in("out"), self.files_in("state")
        self.assertTrue(all(expected[name].startswith(rows) for name, rows in partial[0].items()))
        self.write("input.csv", readings(30_000).replace(",k1,", ",k2,"))
        self.assertIn("input.csv is not the file", self.nostos(*RESUME, status=1)[1])
        self.assertTrue((self.files_in("out"), self.files_in("state")) == partial)
        self.write("input.csv", readings(30_000))
        self.assertIn("all state kept", self.nostos(*RESUME)[1])
        self.assertTrue(self.files_in("out") == expected)

    def test_a_full_disk_is_reported_and_damages_nothing(self):
        expected = self.prepare(30_000)
        for most_bytes in (20_000, 150_000):
            run = self.start(*RESUME, "--checkpoint-every", "5ms", before=["prlimit", f"--fsize={most_bytes}"])
            self.assertIn("cannot write", self.finish(run, status=1)[1])
        self.nostos(*RESUME)
        self.assertTrue(self.files_in("out") == expected)

    def test_a_checkpoint_of_format_1_still_opens(self):
        """It was taken by stop_midway. Output up to then is rebuilt from the uninterrupted run, as resuming cuts it."""
        expected = self.prepare(30_000)
        shutil.copytree(HERE / "format_1", self.folder / "state")
        shutil.copytree(self.folder / "expected", self.folder / "out")
        for path in self.folder.glob("out/*"):
            path.write_bytes(path.read_bytes() + b"written after the checkpoint\n")
        self.assertIn("all state kept", self.nostos(*RESUME)[1])
        self.assertTrue(self.files_in("out") == expected)


if __name__ == "__main__":
    unittest.main()
