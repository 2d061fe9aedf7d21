"""libnostos as it is installed, with the manual's program."""
import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import NOSTOS, ROOT, CommandTest

BUILD = Path(NOSTOS).parent


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


class Library(CommandTest):
    def test_it_exports_what_its_header_declares_and_nothing_else(self):
        declared = set(re.findall(r"\b(nostos_\w+)\(", (ROOT / "bindings/c/include/nostos.h").read_text()))
        listing = output_of("nm", "--dynamic", "--defined-only", BUILD / "libnostos.so")
        self.assertEqual({line.split()[-1].split("@")[0] for line in listing.splitlines()} - {"NOSTOS_0"}, declared)

    def test_the_manuals_program(self):
        for part in ("library", "dev"):
            output_of("cmake", "--install", BUILD, "--prefix", self.folder, "--component", part)
        found = next(self.folder.rglob("nostos.pc")).parent
        flags = output_of("pkg-config", "--cflags", "--libs", "nostos", env={**os.environ, "PKG_CONFIG_PATH": found})
        program, expected = re.search(r"```c\n(.*?)```\n\nIt prints `(.*?)`", (ROOT / "docs/c.md").read_text(),
                                      re.S).groups()
        output_of("gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", self.write("monitor.c", program),
                  *flags.split(), f"-Wl,-rpath,{found.parent}", cwd=self.folder)
        self.assertEqual(output_of(self.folder / "a.out"), expected + "\n")


if __name__ == "__main__":
    unittest.main()
