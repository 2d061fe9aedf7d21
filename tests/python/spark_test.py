"""On a cluster of two executors on loopback, the rows are those of one machine."""
import os
import random
import signal
import sys
import tempfile
import unittest
from collections import Counter
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pyspark
from pyspark.sql import SparkSession

import nostos
import nostos.spark
from frames_test import check_page

os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost",
                  SPARK_HOME=os.path.dirname(pyspark.__file__), SPARK_SCALA_VERSION="2.13")
BEGIN = datetime(2024, 3, 5, tzinfo=timezone.utc)
RECENT = "(PARTITION BY machine ORDER BY ts ROWS 5 PRECEDING)"
Z_SCORE = f"SELECT ts, machine, (temp - avg(temp) OVER {RECENT}) / stddev(temp) OVER {RECENT} AS z FROM plant"
ALERT = "CREATE ALERT hot ON plant PER machine FIRE WHEN temp > 50 FOR 90 SECONDS REPORT max(temp) AS peak"
MINUTES = "time_bucket(INTERVAL 1 MINUTE, ts)"


def readings(count, seed):
    """With ties, nulls, and machines that fall silent early."""
    dice = random.Random(seed)
    seconds = [dice.randrange(1800) for _ in range(count)]
    return pa.table({"ts": [BEGIN + timedelta(seconds=second) for second in seconds],
                     "machine": [dice.choice([None, *"abcdefghijkl"[:12 - second // 200]]) for second in seconds],
                     "temp": [dice.choice([None, *range(100)]) for _ in seconds], "tags": [["x"]] * count})


def bag(table):
    return Counter(map(repr, zip(*(column.cast("timestamp[us]").to_pylist() if pa.types.is_timestamp(column.type)
                                   else column.to_pylist() for column in table.columns))))


class Spark(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        # The cluster's workers keep their files under this.
        os.environ["SPARK_WORKER_DIR"] = str(cls.folder / "workers")
        cls.spark = SparkSession.builder.master("local-cluster[2,1,1024]").config(map={
            "spark.ui.enabled": "false", "spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1",
            "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF", "spark.sql.shuffle.partitions": "3",
            "spark.sql.session.timeZone": "Asia/Tokyo", "spark.sql.warehouse.dir": str(cls.folder / "warehouse"),
            "spark.sql.execution.arrow.maxRecordsPerBatch": "400",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}).getOrCreate()
        cls.addClassCleanup(cls.spark.stop)
        cls.tables = {"plant": readings(3000, 1), "orders": readings(200, 2),
                      "sites": pa.table({"machine": list("abcdef"), "site": list("xxyyzz")})}
        cls.frames = {name: cls.spark.createDataFrame(table) for name, table in cls.tables.items()}

    def check(self, query, division, **options):
        self.assertIn(division, nostos.spark.explain(query, **options, **self.frames), query)
        actual = bag(nostos.spark.sql(query, **options, **self.frames).toArrow())
        expected = bag(nostos.sql(query, **options, **self.tables).to_arrow())
        self.assertGreater(len(expected), 2, query)
        self.assertEqual((list(actual - expected)[:5], list(expected - actual)[:5]), ([], []), query)

    def test_by_key(self):
        for query in [Z_SCORE, ALERT, "SELECT machine, count(DISTINCT temp), max(temp) FROM plant GROUP BY machine",
                      "SELECT p.ts, p.temp, o.temp AS o FROM plant p ASOF LEFT JOIN orders o USING (machine, ts)"]:
            self.check(query, "plant: partitioned by machine")
        self.check("SELECT ts, site, site FROM plant FULL JOIN sites USING (machine)", "sites: partitioned by machine")
        self.check("SELECT site, count(*) FROM sites GROUP BY site", "partitioned by site")

    def test_small_tables_are_broadcast(self):
        self.check(f"SELECT site, sum(temp) OVER {RECENT} FROM plant LEFT JOIN sites USING (machine)",
                   "sites: broadcast")
        self.check("SELECT site, temp FROM plant JOIN sites USING (machine) WHERE temp > 90", "plant: in any parts")

    def test_by_time(self):
        for query in [f"SELECT {MINUTES} AS m, site, sum(temp) FROM plant JOIN sites USING (machine) GROUP BY ALL",
                      "SELECT ts, sum(temp) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 2 MINUTES PRECEDING AND "
                      "INTERVAL 1 MINUTE FOLLOWING) FROM plant",
                      "SELECT window_end, max(temp), count(*) FROM plant [RANGE 5 MINUTES SLIDE 1 MINUTE]",
                      "SELECT p.ts, o.temp FROM plant p JOIN orders o "
                      "ON o.ts BETWEEN p.ts AND p.ts + INTERVAL 9 SECONDS"]:
            self.check(query, "plant: cut by time")

    def test_columns_are_read_as_on_one_machine(self):
        rows = self.spark.range(6, numPartitions=2).selectExpr(
            "DATE '9999-12-31' AS until", "timestamp_seconds(nullif(id, 2)) AS gaps", "id AS a", "id % 2 AS A",
            "make_dt_interval(0, 0, 0, id % 3) AS d", "timestamp_seconds(10 - id) AS ts")
        table = rows.toArrow()
        wide = self.spark.range(6).selectExpr("id AS n", "INTERVAL 1 MONTH AS months", "1 AS twice", "2 AS twice",
                                              "DATE '9999-12-31' AS until")
        query = ('SELECT ts + d, epoch(d), "A", lag("a") OVER (PARTITION BY d ORDER BY ts) FROM p JOIN w ON "a" = n '
                 "WHERE gaps IS NOT NULL")
        self.assertEqual(bag(nostos.spark.sql(query, p=rows, w=wide).toArrow()),
                         bag(nostos.sql(query, p=table, w=pa.table({"n": range(6)})).to_arrow()))
        self.assertRaisesRegex(nostos.DataError, "nulls", nostos.spark.sql, "SELECT ts FROM p",
                               p=nostos.Table(rows, time="gaps"))
        self.assertRaisesRegex(nostos.UsageError, "Spark DataFrame", nostos.spark.sql, "SELECT ts FROM p", p=table)

    def test_a_refusal_names_the_operator(self):
        for query, says in [("SELECT lag(temp) OVER (ORDER BY ts) FROM plant", "OVER"),
                            ("SELECT max(temp) FROM plant", "AGGREGATE"),
                            ("SELECT temp FROM plant ORDER BY temp", "SORT"),
                            ("SELECT temp FROM plant LIMIT 3", "LIMIT"), ("SELECT tags FROM plant", "'tags'")]:
            self.assertRaisesRegex(nostos.PlanError, says, nostos.spark.sql, query, **self.frames)

    def test_an_executor_is_killed_in_mid_job(self):
        mark, driver = self.folder / "killed", os.getpid()

        def same(values):
            if os.getpid() != driver and not mark.exists():
                mark.touch()
                # A Python worker's parent is the daemon that its executor started.
                executor = int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])
                assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
                os.kill(executor, signal.SIGKILL)
            return values

        self.check(f"SELECT ts, machine, same(sum(temp) OVER {RECENT}) FROM plant", "partitioned by machine",
                   functions=[nostos.Function(same, [int], int)])
        self.assertTrue(mark.exists())

    def test_a_stream_keeps_its_state_in_sparks_checkpoints(self):
        plant = self.tables["plant"].sort_by("ts")
        end = pa.table({"ts": [BEGIN + timedelta(hours=1)], "machine": ["z"], "temp": [0], "tags": [["x"]]})
        query = f"SELECT {MINUTES} AS minute, machine, sum(temp) AS total FROM plant GROUP BY ALL"
        (self.folder / "in").mkdir()
        for number, rows in enumerate([plant[:1234], pa.concat_tables([plant[1234:], end])]):
            pyarrow.parquet.write_table(rows, self.folder / f"in/{number}.parquet")
            stream = self.spark.readStream.schema(self.frames["plant"].schema).parquet(str(self.folder / "in"))
            writer = nostos.spark.sql(query, plant=stream).writeStream.trigger(availableNow=True)
            writer.start(str(self.folder / "out"), "parquet",
                         checkpointLocation=str(self.folder / "state")).awaitTermination()
        self.assertEqual(bag(self.spark.read.parquet(str(self.folder / "out")).toArrow()),
                         bag(nostos.sql(query, plant=plant).to_arrow()))

    def test_the_manual(self):
        check_page(self, "spark.md", {"spark": self.spark})
