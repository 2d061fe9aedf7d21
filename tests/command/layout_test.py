"""The transports and formats that ship with Nostos need nothing that a user's own could not have."""
import re
import unittest

from harness import ROOT

OF_THE_ENGINE = {"file_reading", "include", "inference", "sinks", "sources", "values"}


class Layout(unittest.TestCase):
    def test_transports_and_formats_include_only_public_headers_and_each_other(self):
        folders = {path.name for path in (ROOT / "connectors").iterdir() if path.is_dir()} - OF_THE_ENGINE
        self.assertLessEqual({"csv", "files", "kit", "mqtt"}, folders)
        allowed = ("nostos/", "connectors/builtin_connectors.h", *(f"connectors/{folder}/" for folder in folders))
        for folder in folders:
            for path in (ROOT / "connectors" / folder).iterdir():
                included = re.findall(r'#include "(.*)"', path.read_text())
                self.assertEqual([name for name in included if not name.startswith(allowed)], [], path)


if __name__ == "__main__":
    unittest.main()
