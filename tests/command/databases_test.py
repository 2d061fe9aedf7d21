"""Results in SQLite and in a real PostgreSQL, exactly once."""
import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PATIENCE, free_port, until
from live import LiveTest

ODD_NAME = 'a"; DROP TABLE t; --'


class Cases:
    def script(self, query="SELECT n FROM s", source="'rows.csv'"):
        return (f"CREATE STREAM s (ts TIMESTAMP, n BIGINT, text TEXT) WITH (filename={source});"
                f"CREATE SINK out WITH ({self.settings()}, table='t') AS {query}")

    def test_values_and_names_stay_what_they_are(self):
        self.write("rows.csv", "1500,9007199254740993,'); DROP TABLE t; -- é\n2000,,\n")
        name = ODD_NAME.replace('"', '""')
        self.nostos("sql", self.script(f'SELECT n, text AS "{name}", 0.1 + 0.2 AS x, n > 0 AS big, ts FROM s'))
        self.assertEqual(self.ask(f'SELECT n, "{name}", x = 0.30000000000000004e0 AND big, '
                                  "ts = '1970-01-01 00:00:01.500' FROM t ORDER BY ts"),
                         [["9007199254740993", "'); DROP TABLE t; -- é", self.TRUE, self.TRUE],
                          ["", "", "", self.FALSE]])

    def test_a_table_that_exists_is_added_to_or_named_as_unfit(self):
        self.ask("CREATE TABLE t (note text, N bigint CHECK (n < 5))")
        self.write("rows.csv", "1,1,\n")
        for _ in range(2):
            self.nostos("sql", self.script())
        self.assertEqual(self.ask("SELECT n FROM t"), [["1"], ["1"]])
        self.assertIn('ADD COLUMN "text"', self.nostos("sql", self.script("SELECT text FROM s"), status=1)[1])
        self.assertIn("nostos_row", self.nostos("sql", self.script(), "--state-dir", "state", status=1)[1])
        self.write("rows.csv", "1,7,\n")
        self.assertIn("check constraint", self.nostos("sql", self.script(), status=1)[1].lower())

    def count(self):
        return int(self.ask("SELECT count(*) FROM t")[0][0])

    def test_kills_neither_lose_nor_repeat_a_row(self):
        self.ask("CREATE TABLE t (n bigint, nostos_row bigint)")
        self.ask("INSERT INTO t VALUES (-1, NULL)")
        self.write("rows.csv", "".join(f"{n},{n},\n" for n in range(6000)))
        command = ["sql", self.script(), "--state-dir", "state", "--checkpoint-every", "150ms"]
        for goal in (10, 800, 1500, 2500):
            run = self.start_logged(*command, "--speed", 2)
            until(lambda: self.count() > goal)
            run.kill()
            run.wait(PATIENCE)
        for _ in range(2):
            self.nostos(*command)
            self.assertEqual(self.ask("SELECT count(*), count(DISTINCT n), max(n) FROM t"), [["6001", "6001", "5999"]])


class Sqlite(Cases, LiveTest):
    TRUE, FALSE = "1", "0"

    def settings(self):
        return "transport='SQLite', filename='out.db'"

    def ask(self, statement):
        with contextlib.closing(sqlite3.connect(self.folder / "out.db", PATIENCE, isolation_level=None)) as database:
            return [["" if value is None else str(value) for value in row] for row in database.execute(statement)]

    def test_two_sinks_share_a_file(self):
        self.write("rows.csv", "1,1,\n")
        self.nostos("sql", self.script() + f"; CREATE SINK more WITH ({self.settings()}, table='u') AS SELECT * FROM s")
        self.assertEqual(self.ask("SELECT n FROM t UNION ALL SELECT n FROM u"), [["1"], ["1"]])


class Postgres(Cases, LiveTest):
    TRUE, FALSE = "t", "f"

    @classmethod
    def setUpClass(cls):
        cls.programs = Path(shutil.which("postgres")).resolve().parent
        cls.data = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.port = free_port()
        # The server refuses to run as root, and another user may not reach the checkout.
        cls.account = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
        if cls.account:
            shutil.chown(cls.data, "nobody")
            for part in ("lib", "share"):
                shutil.copytree(cls.programs.parents[3] / part / "postgresql", cls.data / part / "postgresql",
                                ignore=shutil.ignore_patterns("bitcode", "man"))
            cls.programs = cls.data / cls.programs.relative_to(cls.programs.parents[3])
        (cls.data / "password").write_text("sesame")
        subprocess.run([cls.programs / "initdb", "-D", cls.data / "db", "-U", "plant", "-A", "scram-sha-256", "-N",
                        "--pwfile", cls.data / "password", "-E", "UTF8", "--no-locale"],
                       check=True, stdout=subprocess.DEVNULL, **cls.account)
        os.environ["PLANT_PASSWORD"] = "sesame"
        cls.start_server()
        cls.addClassCleanup(cls.stop_server)

    @classmethod
    def start_server(cls):
        cls.server = subprocess.Popen([cls.programs / "postgres", "-D", cls.data / "db", "-h", "127.0.0.1", "-k", "",
                                       "-p", str(cls.port), "-F", "--timezone=UTC", "--jit=off"],
                                      stderr=subprocess.DEVNULL, **cls.account)
        until(lambda: cls.psql("SELECT 1").returncode == 0)

    @classmethod
    def stop_server(cls):
        cls.server.send_signal(signal.SIGQUIT)
        cls.server.wait(PATIENCE)

    @classmethod
    def psql(cls, statement):
        address = f"host=127.0.0.1 port={cls.port} user=plant password=sesame dbname=postgres"
        return subprocess.run(["psql", "-XAtq", address, "-c", statement], capture_output=True, text=True)

    def setUp(self):
        super().setUp()
        self.ask("DROP TABLE IF EXISTS t")

    def settings(self):
        return (f"transport='PostgreSQL', server='127.0.0.1:{self.port}', user='plant', database='postgres', "
                "passwordEnv='PLANT_PASSWORD'")

    def ask(self, statement):
        answer = self.psql(statement)
        self.assertEqual(answer.returncode, 0, answer.stderr)
        return [line.split("|") for line in answer.stdout.splitlines()]

    def test_a_restart_of_the_server_is_outlasted(self):
        self.ask("CREATE TABLE t (n bigint, nostos_row bigint)")
        run = self.start_logged("sql", self.script(source="'-'"), "--state-dir", "state")
        print("1,1,", file=run.stdin, flush=True)
        until(lambda: self.count() == 1)
        self.stop_server()
        print("2,2,", file=run.stdin, flush=True)
        self.await_log("goes on trying")
        self.start_server()
        self.finish(run, "3,3,\n")
        self.assertEqual(self.ask("SELECT n FROM t ORDER BY nostos_row"), [["1"], ["2"], ["3"]])

    def test_a_wrong_password_stops_the_start(self):
        self.write("rows.csv", "1,1,\n")
        run = self.start("sql", self.script(), env={**os.environ, "PLANT_PASSWORD": "barley"})
        messages = self.finish(run, status=1)[1]
        self.assertIn("password authentication failed", messages)
        self.assertNotIn("barley", messages)


if __name__ == "__main__":
    unittest.main()
