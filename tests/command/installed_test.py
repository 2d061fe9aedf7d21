"""What the command's package has beside the command."""
import re
import shlex
import subprocess
import unittest

from harness import ROOT, connect, free_port, until
from live import LiveTest


class Installed(LiveTest):
    def test_the_manual_page_has_every_flag(self):
        shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=self.nostos("help", "--man")[0],
                               capture_output=True, text=True, check=True)
        self.assertEqual(shown.stderr, "")
        for command in ("run", "serve", "estimate"):
            self.assertIn(f"nostos {command} PLAN", shown.stdout)
            for flag in set(re.findall(r"--[a-z-]+", self.nostos(command, "--help")[0])) - {"--help"}:
                self.assertIn(flag, shown.stdout)

    def test_bash_completes_commands_flags_and_choices(self):
        script = self.nostos("help", "--completion")[0]
        for line, expected in [("ex", "explain"), ("run a.sql --st", "--stats --state-dir"), ("run a", ""),
                               ("sql --format j", "jsonl"), ("--v", "--version"), ("run --stats ", "")]:
            words = ["nostos", *line.split(" ")]
            asked = (f"COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}\n"
                     f'_nostos nostos {shlex.join([words[-1], words[-2]])}; echo "${{COMPREPLY[@]}}"')
            self.assertEqual(subprocess.check_output(["bash", "-c", script + asked], text=True).strip(), expected)

    def test_the_service_runs_a_folder_of_rules(self):
        unit = (ROOT / "apps/packaging/nostos.service").read_text().replace("\\\n", "")
        port = free_port()
        line = re.search("ExecStart=nostos (.*)", unit)[1].replace("$NOSTOS_FLAGS", f"--port {port}")
        command = re.sub("/etc/nostos/|/var/lib/nostos/", "", line).split()
        (self.folder / "rules").mkdir()
        self.assertIn("has no .sql or .pql file", self.nostos(*command, status=2)[1])
        self.write("plant.csv", "ts,temp\n2024-03-05T10:00:10Z,95\n")
        self.write("rules/20-hot.pql", "out = CSVFILESINK({filename='out.csv'}, SELECT({predicate='temp>90'}, plant))")
        self.write("rules/10-feed.sql", "CREATE STREAM plant WITH (filename='plant.csv', follow=true);")
        for left_over in ("10-feed.sql~", ".#10-feed.sql"):
            self.write(f"rules/{left_over}", "nonsense")
        run = self.start_logged(*command)
        until(lambda: run.poll() is not None or "Serving at" in self.log())
        self.assertIsNone(run.poll(), self.log())
        connect(port).close()
        self.assertEqual(self.await_lines("out.csv", 2), ["ts,temp", "2024-03-05T10:00:10Z,95"])
        self.stop(run)


if __name__ == "__main__":
    unittest.main()
