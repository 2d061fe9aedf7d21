"""What the layout of the sources promises, and no compiler checks."""
import collections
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

    def test_no_two_classes_share_a_name_since_the_linker_would_mix_up_their_members(self):
        homes = collections.defaultdict(list)
        for layer in ("runtime", "operators", "connectors", "plans", "bindings/c", "apps/common", "apps/nostos",
                      "apps/service"):
            for path in (*(ROOT / layer).rglob("*.h"), *(ROOT / layer).rglob("*.cpp")):
                text = re.sub(r"(?ms)^namespace \{$.*?^\}  // namespace$", "", path.read_text())
                space = re.search(r"(?m)^namespace ([\w:]+) \{", text)
                for name in re.findall(r"(?m)^(?:class|struct) (\w+)(?: final)?(?: :[^:].*)? \{", text):
                    homes[space and space[1], name].append(path.name)
        self.assertEqual(homes["nostos", "Engine"], ["engine.h"])
        self.assertEqual({name: paths for name, paths in homes.items() if len(paths) > 1}, {})


if __name__ == "__main__":
    unittest.main()
