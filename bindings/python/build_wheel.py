#!/usr/bin/env python3
"""Packs the Python package, libnostos and the command into one wheel. It is also pip's build backend.

usage: build_wheel.py BUILD_DIR WHEEL_DIR

The libraries that they need go in under new names, so that they never stand in for another package's, nor those for
ours. Only the C and C++ runtimes are left to the system.
"""
import base64
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
OF_THE_SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_by(programs: list[Path]) -> dict[str, Path]:
    found = re.findall(r"^\s(\S+) => (/\S+)", output_of("ldd", *programs), re.M)
    return {name: Path(path).resolve() for name, path in found if not OF_THE_SYSTEM.match(name)}


def bundle(build: Path, native: Path, licences: Path) -> None:
    own = {"libnostos.so": build / "libnostos.so", "nostos": build / "nostos"}
    needed = needed_by(list(own.values()))
    renamed = {name: name.replace(".so", "-nostos.so", 1) for name in needed}
    replacements = [word for pair in renamed.items() for word in ("--replace-needed", *pair)]
    for name, source in [*own.items(), *((renamed[name], path) for name, path in needed.items())]:
        target = Path(shutil.copy(source, native / name))
        if name in own:
            output_of("strip", target)
        if name != "nostos":
            output_of("patchelf", "--set-soname", name, target)
        output_of("patchelf", *replacements, target)
        # Unlike a RUNPATH, this lets a Python that has a newer C++ runtime of its own find that first.
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", target)
    owners = output_of("dpkg-query", "--search", *(f"*/{path.name}" for path in needed.values()))
    for package in {line.split(":")[0] for line in owners.splitlines()}:
        shutil.copy(f"/usr/share/doc/{package}/copyright", licences / package)


def pack(build: Path, folder: Path) -> str:
    version = output_of(build / "nostos", "--version").split()[1]
    tag = f"py3-none-manylinux_{platform.libc_ver()[1].replace('.', '_')}_{platform.machine()}"
    name = f"nostos-{version}-{tag}.whl"
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        info = stage / f"nostos-{version}.dist-info"
        shutil.copytree(HERE / "nostos", stage / "nostos", ignore=shutil.ignore_patterns("__pycache__"))
        for made in (stage / "nostos/native", info / "licenses"):
            made.mkdir(parents=True)
        bundle(build, stage / "nostos/native", info / "licenses")
        shutil.copy(ROOT / "LICENSE", info / "licenses")
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: nostos\nVersion: {version}\n"
                                       "Summary: Continuous queries in SQL, on dataframes and on live feeds\n"
                                       "License: Apache-2.0\nRequires-Python: >=3.10\n")
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: nostos\nRoot-Is-Purelib: false\nTag: {tag}\n")
        (info / "entry_points.txt").write_text("[console_scripts]\nnostos = nostos.__main__:main\n")
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
            record = f"{info.name}/RECORD,,\n"
            for path in sorted(path for path in stage.rglob("*") if path.is_file()):
                digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).decode().rstrip("=")
                record += f"{path.relative_to(stage)},sha256={digest},{path.stat().st_size}\n"
                wheel.write(path, path.relative_to(stage))
            wheel.writestr(f"{info.name}/RECORD", record)
    return name


def build_wheel(wheel_directory: str, config_settings: dict[str, str] | None = None,
                metadata_directory: str | None = None) -> str:
    """For pip. It needs the packages that ./dev installs, and `--config-settings cmake=FLAGS` go to CMake."""
    build = ROOT / "build/release"
    flags = shlex.split((config_settings or {}).get("cmake", ""))
    subprocess.run(["cmake", "--preset", "release", *flags], cwd=ROOT, check=True)
    subprocess.run(["ninja", "-C", build, f"-j{len(os.sched_getaffinity(0))}", "nostos_c", "nostos_command"],
                   check=True)
    return pack(build, Path(wheel_directory))


if __name__ == "__main__":
    print(Path(sys.argv[2], pack(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))))
