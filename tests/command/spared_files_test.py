"""No run destroys a file that it has another use for."""
import os
import unittest

from server import ServerTest

LOG = "ts,v\n1000,1\n2000,2\n"


class SparedFiles(ServerTest):
    def setUp(self):
        super().setUp()
        self.write("a.csv", LOG)
        self.write("b.csv", LOG)
        self.write("plan.sql", "#INCLUDE view.sql\nSELECT * FROM 'b.csv'")
        self.write("view.sql", "CREATE VIEW unused AS SELECT * FROM 'a.csv';")
        self.write("layout.json", '{"format": 1, "panels": []}')
        os.symlink("b.csv", self.folder / "soft.csv")
        os.link(self.folder / "b.csv", self.folder / "hard.csv")

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def test_standard_output_is_a_file_too(self):
        for name, flags in ("a.csv", []), ("b.csv", ["--stats", "b.csv"]):
            with open(self.folder / name, "a") as output:
                self.finish(self.start("sql", "SELECT * FROM 'a.csv'", *flags, stdout=output), status=2)
            self.assertEqual((self.folder / name).read_text(), LOG)

    def test_a_run_is_refused_before_it_writes_anything(self):
        def sink(path, name="s"):
            return f"CREATE SINK {name} WITH (filename='{path}') AS SELECT * FROM 'a.csv';"

        before = self.files()
        for arguments in (
            *(("sql", "SELECT * FROM 'b.csv';" + sink(path)) for path in ("b.csv", "./soft.csv", "hard.csv")),
            ("sql", sink("new.csv") + sink("x/../new.csv", "t")),
            ("sql", sink("new.csv"), "--stats", "new.csv"),
            ("sql", sink("state/checkpoint-0000000001"), "--state-dir", "state"),
            ("sql", "CREATE QUERY b AS SELECT * FROM 'b.csv'", "--output-dir", "."),
            *(("run", "plan.sql", flag, path) for flag in ("--stats", "--report")
              for path in ("b.csv", "a.csv", "plan.sql", "view.sql")),
            ("run", "plan.sql", "--report", "layout.json", "--layout", "layout.json"),
            ("run", "plan.sql", "--report", "same", "--stats", "same"),
            ("bench", "plan.sql", "--stats", "soft.csv"),
        ):
            with self.subTest(arguments):
                self.assertIn("would overwrite", self.nostos(*arguments, status=2)[1])
                self.assertEqual(self.files(), before)

    def test_other_files_are_replaced_also_beside_the_state(self):
        for _ in range(2):
            self.nostos("run", "plan.sql", "--stats", "layout.json", "--state-dir", "out", "--output-dir", "out")
        self.assertIn("sources", (self.folder / "layout.json").read_text())
        self.assertEqual(len((self.folder / "out/result.csv").read_text().splitlines()), 3)

    def test_an_added_sink_spares_the_feed_and_what_the_service_stores(self):
        self.write("live.sql", "CREATE STREAM feed (ts TIMESTAMP, v BIGINT) "
                               "WITH (filename='a.csv', header=true, follow=true)")
        server = self.serve("live.sql", "--data-dir", ".")
        server.add("first", "s = CSVFILESINK({filename='taken.csv'}, feed)")
        for path in "a.csv", "taken.csv", "view.sql", "default.layout.json":
            plan = f"t = CSVFILESINK({{filename='{path}'}}, feed)"
            for route in "/api/check", "/api/queries":
                status, body = server.ask("POST", route, {"name": "second", "plan": plan})
                self.assertEqual(status, 422)
                self.assertIn("would overwrite", body["error"])
        self.assertEqual((self.folder / "a.csv").read_text(), LOG)


if __name__ == "__main__":
    unittest.main()
