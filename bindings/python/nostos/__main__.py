"""Runs the command that the wheel holds."""
import os
import sys


def main() -> None:
    os.execv(os.path.join(os.path.dirname(__file__), "native", "nostos"), ["nostos", *sys.argv[1:]])


if __name__ == "__main__":
    main()
