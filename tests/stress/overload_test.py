import json
import os
import re
import socket
import struct
import subprocess
import threading
import unittest
from pathlib import Path

from harness import NOSTOS, PATIENCE, QUERIES, CommandTest, connect, free_port, until

FULL = "NOSTOS_STRESS" in os.environ
SCHEMA = "schema=[['ts', 'StartTimestamp'], ['k', 'Long']]"
MOST_MEGABYTES = 100


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


def bytes_read(process):
    return int(re.search(r"rchar: (\d+)", Path(f"/proc/{process.pid}/io").read_text())[1])


def is_asleep(process):
    return all(") S " in path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/stat"))


def rows(begin, end):
    return "".join(f"{i},{i}\n" for i in range(begin, end))


class Overload(CommandTest):
    def assert_small(self, what, megabytes):
        print(f"{what}: {megabytes:.1f} MB")
        # A sanitizer keeps freed memory, and has much of its own.
        if "NOSTOS_SANITIZED" not in os.environ:
            self.assertLess(megabytes, MOST_MEGABYTES)

    def counts(self):
        return json.loads((self.folder / "stats.json").read_text())

    def peak_over(self, producer, *arguments):
        feed = self.enterContext(subprocess.Popen(producer, stdout=subprocess.PIPE))
        measured = ["time", "--format=%M", "--output=peak"]
        run = self.start("run", *arguments, before=measured, stdin=feed.stdout, stdout=subprocess.DEVNULL)
        self.assertEqual(run.wait(10 * PATIENCE), 0, run.stderr.read())
        return int((self.folder / "peak").read_text()) * 1024 / 1e6

    def test_memory_is_flat_through_both_debs_queries(self):
        from_generator = [NOSTOS, "generate", "debs2012", "--format", "protobuf", "--rows"]
        for count in (10**7, 10**8) if FULL else (10**6,):
            peak = self.peak_over([*from_generator, str(count)], *QUERIES, "-D", "FORMAT=protobuf")
            self.assert_small(f"both DEBS queries, {count:,} events", peak)

    def test_memory_is_flat_with_a_new_key_on_every_row(self):
        plan = self.write("plan.pql", """
            r = MAP({expressions=[['toLong(ts)', 'k']]},
                    CSVFILESOURCE({filename='-', schema=[['ts', 'StartTimestamp']]}))
            a = TIMEWINDOW({size=1000}, r)
            b = SESSIONWINDOW({threshold=500, partition=['k']}, r)
            many = SELECT({predicate='n > 1'}, AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['k']}, a))
            pairs = JOIN({predicate='a.k = b.k + 5000'}, a, b)
            twice = SASE({query='PATTERN SEQ(r x, r y) WHERE [k] WITHIN 1000 RETURN x.k AS k'}, r)""")
        for count in (10**7, 10**8) if FULL else (10**6,):
            self.assert_small(f"a new key on every row, {count:,} rows", self.peak_over(["seq", str(count)], plan))

    def big_file(self):
        count = 6_000_000 if FULL else 1_500_000
        self.write("big.csv", rows(0, count))
        return count

    def wait_until_paused(self, run):
        until(lambda: bytes_read(run) > 500_000 and is_asleep(run))
        self.assertLess(bytes_read(run), (self.folder / "big.csv").stat().st_size / 2)

    def test_a_stalled_sink_pauses_its_source(self):
        count = self.big_file()
        plan = self.write("plan.pql", f"r = CSVFILESOURCE({{filename='big.csv', {SCHEMA}}})")
        run = self.start("run", plan, "--time-format", "number", "--threads", 2)
        self.wait_until_paused(run)
        self.assert_small("a stalled sink", peak_megabytes(run))
        self.assertTrue(self.finish(run)[0] == "ts,k\n" + rows(0, count))

    def test_a_source_far_ahead_waits_for_a_silent_one(self):
        count = self.big_file()
        plan = self.write("plan.pql", f"""
            both = AGGREGATE({{aggregations=[['COUNT', '*', 'n']]}}, TIMEWINDOW({{size=10000000, slide=10000000}},
                UNION(CSVFILESOURCE({{source='file', filename='big.csv', {SCHEMA}}}),
                      CSVFILESOURCE({{source='pipe', filename='-', {SCHEMA}}}))))""")
        run = self.start("run", plan, "--threads", 2)
        self.wait_until_paused(run)
        self.assert_small("a source far ahead of a silent one", peak_megabytes(run))
        self.assertEqual(self.finish(run, "5,5\n")[0], f"n\n{count + 1}\n")

    def test_clients_that_vanish_cost_only_their_last_line(self):
        clients = 2000 if FULL else 100
        port = free_port()
        plan = self.write("plan.pql", f"r = ACCESS({{transport='TCPServer', protocol='CSV', port={port}, {SCHEMA}}})")
        run = self.start("run", plan, "--time-format", "number", "--stats", "stats.json")
        watchdog = threading.Timer(PATIENCE, run.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        for i in range(clients):
            with connect(port) as client:
                client.sendall(f"{i},{i}\ncut sho".encode())
                if i == 0:
                    self.assertEqual(run.stdout.readline(), "ts,k\n")
                self.assertEqual(run.stdout.readline(), f"{i},{i}\n")
                # Every other one resets its connection instead of closing it.
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", i % 2, 0))
        with connect(port) as client:
            client.sendall(f"{clients},0\n".encode())
            self.assertEqual(run.stdout.readline(), f"{clients},0\n")
        self.assert_small(f"{clients} clients that vanish", peak_megabytes(run))
        run.terminate()
        self.finish(run)
        counts = self.counts()["sources"]["r"]
        self.assertEqual((counts["rows"], counts["malformed"]), (clients + 1, clients))


if __name__ == "__main__":
    unittest.main()
