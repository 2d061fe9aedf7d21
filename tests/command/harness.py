"""Runs the command as a user does, in a folder of its own."""
import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NOSTOS = str(Path(os.environ.get("NOSTOS", ROOT / "build/release/nostos")).resolve())
DEBS = ROOT / "plans/examples/debs2012"
QUERIES = [DEBS / "query1.pql", DEBS / "query2.pql"]
PATIENCE = 120


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.002)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def connect(port):
    def attempt():
        try:
            return socket.create_connection(("127.0.0.1", port))
        except ConnectionRefusedError:
            return None

    client = until(attempt)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return client


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def files_in(self, name):
        return {path.name: path.read_bytes() for path in (self.folder / name).iterdir()}

    def start(self, *arguments, before=(), **options):
        pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
        command = [*before, NOSTOS, *map(str, arguments)]
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, **{"text": True, **pipes, **options}))
        self.addCleanup(process.kill)
        return process

    def finish(self, process, stdin="", status=0):
        output, messages = process.communicate(stdin, PATIENCE)
        self.assertEqual(process.returncode, status, messages)
        return output, messages

    def nostos(self, *arguments, stdin="", status=0):
        return self.finish(self.start(*arguments), stdin, status)
