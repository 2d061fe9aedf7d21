"""Runs what the README and the manual show. Each page gets a folder of its own, with a copy of the example plans.

    ```KIND NAME      is added to the end of the file NAME
    ```console        each `$ command`, with its indented lines, must print what follows it; if it fails, as its message
    ```sh             must succeed
    ```pql, ```sql    without a name, must pass `nostos check` after the streams in STREAMS
    ```json           must parse
    <!-- test: COMMAND -->      runs unseen, to make what the page takes for granted
    <!-- untested: REASON -->   skips the next block

CMakeLists.txt compiles the ```cpp blocks, tests/bindings the ```c ones, and tests/python runs ```python.
The pages' ports are replaced with free ones.
"""
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import NOSTOS, PATIENCE, ROOT, CommandTest, connect, free_port

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PART = re.compile(r"^<!-- (test|untested): (.*?) -->$|^```(\w*) ?(\S*)\n(.*?)^```$", re.M | re.S)
PORT = re.compile(r"\b(18830|[89][0-9]{2}0)\b")
ONLY_SHOWN = {"text", "cpp", "cmake", "c", "python"}
PLANT = "ts,machine,temp\n2024-03-05T10:00:10Z,press,88\n"
STREAMS = """
CREATE STREAM plant (ts TIMESTAMP, machine TEXT, temp DOUBLE) WITH (filename = 'plant.csv');
CREATE STREAM tick (ts TIMESTAMP, symbol TEXT, price DOUBLE, volume BIGINT);
CREATE STREAM request (ts TIMESTAMP, id BIGINT);
CREATE VIEW alarms AS SELECT * FROM plant;
CREATE VIEW halt AS SELECT ts, symbol FROM tick;
CREATE VIEW reply AS SELECT * FROM request;
"""
# Its commands build and test the project, so here it only checks that they exist.
DEV = f'#!/bin/sh\n"{ROOT}/dev" help | grep -q "^  $1 "\n'


def prose_of(page):
    return PART.sub("", page.read_text())


def end_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Pages(CommandTest):
    def shell(self, script, *flags):
        """The status, output and messages. What it leaves running ends with the test."""
        environment = {**os.environ, "PATH": f"{Path(NOSTOS).parent}:{os.environ['PATH']}:/usr/sbin"}
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
            process = subprocess.Popen(["bash", *flags, "-c", script], cwd=self.folder, env=environment, stdout=output,
                                       stderr=messages, stdin=subprocess.DEVNULL, start_new_session=True)
            self.addCleanup(end_group, process)
            status = process.wait(PATIENCE)
            for port in re.findall(r"^(?:mosquitto|nostos serve) .*?(?:-p|--port) (\d+).*&$", script, re.M):
                connect(int(port)).close()
            output.seek(0), messages.seek(0)
            return status, output.read(), messages.read()

    def assert_succeeds(self, script):
        status, _, messages = self.shell(script, "-e", "+o" if "| head" in script else "-o", "pipefail")
        self.assertEqual(status, 0, f"{script}\n{messages}")

    def check_console(self, session):
        for command, shown in re.findall(r"^\$ (.*\n(?: {4}.*\n)*)((?:(?!\$ ).*\n)*)", session, re.M):
            status, output, messages = self.shell(command.rstrip())
            self.assertEqual(output if status == 0 else output + messages, shown, f"{command}{messages}")

    def check_snippet(self, kind, text):
        is_bare_call = re.match(r"[A-Z]+\(", text)
        if not (self.folder / "plant.csv").exists():
            self.write("plant.csv", PLANT)
        snippet = self.write(f"snippet.{kind}", f"example = {text}" if is_bare_call else text)
        self.nostos("check", self.write("streams.sql", STREAMS), snippet)

    def check_block(self, kind, name, text):
        if name:
            with (self.folder / name).open("a") as file:
                file.write(text)
        elif kind == "console":
            self.check_console(text)
        elif kind == "sh":
            self.assert_succeeds(text)
        elif kind in ("pql", "sql"):
            self.check_snippet(kind, text)
        elif kind == "json":
            json.loads(text)
        else:
            self.assertIn(kind, ONLY_SHOWN, f"say what kind of block this is:\n{text}")

    def check_page(self, page):
        self.assertNotRegex(prose_of(page), r"\n {4}(nostos|\./dev|curl|\$) ", "put this command in a fence")
        programs = re.findall(r"```cpp\n[^`]*```\n\nIt prints `", page.read_text())
        self.assertEqual(len(programs), page.read_text().count("```cpp"), "a program is followed by: It prints `...`")
        shutil.copytree(ROOT / "plans/examples", self.folder / "plans/examples")
        (self.folder / self.write("dev", DEV)).chmod(0o755)
        ports = {port: str(free_port()) for port in PORT.findall(page.read_text())}
        skips = False
        for note, remark, kind, name, text in PART.findall(PORT.sub(lambda port: ports[port[0]], page.read_text())):
            if note == "test":
                self.assert_succeeds(remark)
            elif not note and not skips:
                self.check_block(kind, name, text)
            skips = note == "untested"

    def test_commands_in_the_prose_have_the_flags_that_it_names(self):
        mentions = {text for page in PAGES for text in re.findall(r"`nostos ([a-z][^`]*)`", prose_of(page))}
        self.assertGreater(len(mentions), 10)
        for text in mentions:
            command = text.split("|")[0].split()
            kind = command[1:2] if command[0] == "generate" and command[1:2] == ["debs2012"] else []
            usage = self.nostos(command[0], *kind, "--help")[0]
            self.assertIn(f"Usage: nostos {command[0]}", usage)
            for flag in (word for word in command if word.startswith("--")):
                self.assertIn(flag, usage, text)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", prose_of(target), re.M)
                    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, page.name)

    def test_the_reference_is_the_catalogue(self):
        written = (ROOT / "docs/reference.md").read_text()
        self.assertEqual(written, self.nostos("help", "--markdown")[0], "nostos help --markdown > docs/reference.md")


for each in PAGES:
    setattr(Pages, f"test_page_{each.stem.replace('-', '_')}", lambda self, page=each: self.check_page(page))

if __name__ == "__main__":
    unittest.main()
