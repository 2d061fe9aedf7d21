#!/usr/bin/env python3
"""Runs clang-tidy on every compiled file, skipping those that passed before with the same content.

usage: tidy.py BUILD_DIR [PATH_PREFIX...]
"""
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "nostos-tidy"


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@functools.cache
def resolved(path: Path) -> Path:
    return path.resolve()


def inputs_by_source(build: Path) -> dict[Path, list[Path]]:
    """Each source with everything that it included in the last build."""
    listing = subprocess.run(["ninja", "-C", build, "-t", "deps"], capture_output=True, text=True, check=True).stdout
    found: dict[Path, list[Path]] = {}
    for block in listing.split("\n\n"):
        files = [resolved(build / line.strip()) for line in block.splitlines() if line.startswith("    ")]
        if files:
            found[files[0]] = files
    return found


def is_wanted(inputs: list[Path], prefixes: tuple[str, ...], build: Path) -> bool:
    """Whether a unit has one of our source files under the prefixes. The file of a unity build only includes them."""
    return any(file.suffix == ".cpp" and str(file).startswith(prefixes) and not file.is_relative_to(build)
               for file in inputs)


def check(build: Path, source: Path, command: str, inputs: list[Path], version: bytes) -> bool:
    flags = command.replace(str(ROOT), "").encode()
    key = hashlib.sha256(b"".join([version, flags, digest(ROOT / ".clang-tidy"), *sorted(set(map(digest, inputs)))]))
    passed = CACHE / key.hexdigest()
    if passed.exists():
        return True
    arguments = [TIDY, "--quiet", "-p", str(build / "tidy"), "--extra-arg=-Wno-unknown-warning-option", str(source)]
    done = subprocess.run(arguments, capture_output=True, text=True)
    if done.returncode == 0:
        passed.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    prefixes = tuple(str(ROOT / prefix) for prefix in sys.argv[2:] or [""])
    # clang rejects these flags of GCC's.
    database = re.sub(r" (-fvect-cost-model|--param)=\S+", "", (build / "compile_commands.json").read_text())
    (build / "tidy").mkdir(exist_ok=True)
    (build / "tidy" / "compile_commands.json").write_text(database)
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in json.loads(database)}
    inputs = inputs_by_source(build)
    sources = [source for source in commands if is_wanted(inputs[source], prefixes, build)]
    version = subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda file: check(build, file, commands[file], inputs[file], version), sources))
    print(f"clang-tidy found nothing in {sum(results)} of {len(results)} files")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
