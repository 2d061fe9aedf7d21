"""Runs the command that the wheel holds."""
import os
import sys


def main() -> None:
    native = os.path.join(os.path.dirname(os.path.abspath(__file__)), "native")
    # The loader needs this to find the command's libraries where no /proc is mounted, as in a chroot.
    os.execve(os.path.join(native, "nostos"), ["nostos", *sys.argv[1:]], {**os.environ, "LD_ORIGIN_PATH": native})


if __name__ == "__main__":
    main()
