"""Files as people have them, read through `nostos sql` with nothing declared."""
import gzip
import json
import random
import re
import subprocess
import unittest
from datetime import datetime

from harness import PATIENCE, CommandTest, until

TIMES = [datetime(2024, 3, 15, 10), datetime(2024, 3, 15, 10, 30), datetime(2024, 3, 15, 13)]
HOURLY = "SELECT window_start, sum(v) FROM {} [RANGE 1 HOUR SLIDE 1 HOUR]"
SUMS = ["2024-03-15T10:00:00Z,3", "2024-03-15T13:00:00Z,4"]


def lines(pattern):
    """Three lines from a strftime pattern, in which V stands for 1, 2 and 4."""
    return "".join(time.strftime(pattern).replace("V", value) + "\n" for time, value in zip(TIMES, "124"))


class FileTest(CommandTest):
    def rows(self, query, *flags):
        output, self.messages = self.nostos("sql", query, *flags)
        return output.splitlines()[1:]

    def refusal(self, query, status):
        return self.nostos("sql", query, status=status)[1]

    def assert_read(self, text, name="in.csv", options=""):
        with self.subTest(text):
            self.write(name, text)
            self.assertEqual(self.rows(HOURLY.format(f"'{name}' {options}")), SUMS)


class Time(FileTest):
    def test_common_spellings(self):
        for spelling in ["%d.%m.%Y %H:%M", "%Y/%m/%d %H:%M:%S", "%d %b %Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p",
                         "%d/%m/%Y %H:%M", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S", "%Y:%m:%d %H:%M:%S", "%d-%b-%Y %H:%M:%S",
                         "%a, %d %b %Y %H:%M:%S GMT", "%b %d, %Y %I:%M %p", "%Y-%m-%d %H:%M:%S.000000000000"]:
            self.assert_read("time;v\n" + lines(spelling + ";V"))

    def test_date_and_time_apart(self):
        self.assert_read("Datum;Uhrzeit;v\n" + lines("%d.%m.%Y;%H:%M;V"))
        self.assert_read("Date;Time;v\n" + lines("%d/%m/%Y;%H.%M.%S;V"))
        self.assert_read("a,v,b\n" + lines("%H:%M:%S,V,%Y-%m-%d"), options="WITH (time = ['b', 'a'])")

    def test_the_column_that_moves_like_a_time_wins(self):
        self.assert_read("load_timestamp,seen,v\n" + lines("2025-01-01 00:00:00,%F %T,V"))
        self.assertIn("'seen' (ISO 8601), from 2024-03-15T10:00:00", self.messages)
        self.assert_read("created,ts,v\n" + lines("2020-01-0V,%F %T,V"))
        self.write("in.csv", "t,v\n13.5,1\n12.5,2\n14,3\n11,4\n")
        self.assertEqual(len(self.rows("SELECT * FROM 'in.csv'")), 4)

    def test_an_open_order_of_day_and_month_offers_both_patterns(self):
        self.write("in.csv", "time,v\n04/03/2024 10:00,1\n")
        self.assertEqual(self.rows("SELECT v FROM 'in.csv'"), ["1"])
        hints = re.findall(r"dateFormat ?= ?'[^']*'", self.refusal(HOURLY.format("'in.csv'"), 2))
        days = {self.rows(HOURLY.format(f"'in.csv' WITH ({hint})"))[0][:10] for hint in hints}
        self.assertEqual(days, {"2024-03-04", "2024-04-03"})

    def test_a_missing_year_goes_on_across_new_year(self):
        self.write("in.csv", "time,v\nDec 31 23:59:00,1\nJan  1 00:01:00,2\n")
        hint = re.search(r"year=\d+", self.refusal(HOURLY.format("'in.csv'"), 2))[0]
        self.assertEqual(self.rows(f"SELECT time FROM 'in.csv' WITH ({hint})"),
                         ["2024-12-31T23:59:00Z", "2025-01-01T00:01:00Z"])

    def test_patterns(self):
        for written, pattern in [("%Y%m%d %H%M", "%Y%m%d %H%M"), ("%F %T.250", "%Y-%m-%d %H:%M:%S.%f"),
                                 ("%Y:%m:%d %T", "yyyy:MM:dd HH:mm:ss[.SSS]")]:
            self.assert_read("at,v\n" + lines(written + ",V"), options=f"WITH (dateFormat = '{pattern}')")

    def test_a_repeated_hour_names_its_option(self):
        self.write("in.csv", "ts,v\n2024-10-27 02:30:00,1\n2024-10-27 02:10:00,2\n")
        query = "SELECT ts FROM 'in.csv' WITH (timezone = 'Europe/Berlin'{})"
        self.assertIn("repeatedTime", self.refusal(query.format(""), 1))
        self.assertEqual(self.rows(query.format(", repeatedTime = 'inOrder'")),
                         ["2024-10-27T00:30:00Z", "2024-10-27T01:10:00Z"])

    def test_the_old_rules_can_be_asked_for(self):
        self.write("in.csv", "Date,Time,v\n" + lines("%F,%T,V"))
        self.assertEqual(self.rows(HOURLY.format("'in.csv' WITH (inference = 1)")), ["2024-03-15T00:00:00Z,7"])

    def test_weeks_months_and_shifts(self):
        self.write("in.csv", "ts,v\n2024-10-27T04:59:00Z,1\n")
        for window, bounds in [("1 WEEK SLIDE 1 WEEK", "2024-10-21T00:00:00Z,2024-10-28T00:00:00Z"),
                               ("3 MONTHS SLIDE 3 MONTHS", "2024-10-01T00:00:00Z,2025-01-01T00:00:00Z"),
                               ("8 HOURS SLIDE 8 HOURS OFFSET 6 HOURS TIMEZONE 'Europe/Berlin'",
                                "2024-10-26T20:00:00Z,2024-10-27T05:00:00Z")]:
            self.assertEqual(self.rows(f"SELECT window_start, window_end FROM 'in.csv' [RANGE {window}]"), [bounds])


class Doubts(FileTest):
    def test_a_date_beside_its_time_of_day_is_a_date(self):
        for rows in "31.03.2024,10:00,1\n01.04.2024,11:00,2\n", "20240331,100000,1\n20240401,110000,2\n", \
                    "2024-03-31,1000,1\n2024-04-01,1100,2\n":
            self.write("in.csv", "Date,Time,v\n" + rows)
            self.assertEqual(self.rows("SELECT * FROM 'in.csv' WHERE Date >= DATE '2024-04-01'"),
                             ["2024-04-01T00:00:00Z,2024-04-01T11:00:00Z,2"])

    def test_dates_whose_order_is_unknown_are_not_ordered(self):
        self.write("in.csv", "Date,v\n01/02/2024,1\n02/01/2023,2\n")
        for use in "max(Date) FROM 'in.csv'", "v FROM 'in.csv' ORDER BY Date", "v FROM 'in.csv' WHERE date >= '2024'":
            self.assertIn("dateFormat='dd/MM/yyyy'", self.refusal(f"SELECT {use}", 2))
        self.assertEqual(self.rows("SELECT v FROM 'in.csv' WHERE Date <> '01/02/2024'"), ["2"])

    def test_what_may_be_misread_is_warned_of(self):
        for text, warning in (("ts,v\n2024-03-15 10:00,31.03.2024\n2024-03-15 11:00,01.04.2024\n", "read as text"),
                              ("ts,v\n45366.41667,1\n45366.45833,2\n", "spreadsheet's days")):
            self.write("in.csv", text)
            self.rows("SELECT ts, v FROM 'in.csv'")
            self.assertIn(warning, self.messages)

    def test_rows_are_not_taken_for_units_comments_or_a_header(self):
        for name, text, count in (("in.csv", "city,temp\nParis,(none)\nRome,21\nOslo,22\n", 3),
                                  ("in.csv", "Order,v\n1000,1\n#1001,3\n1002,4\n#1003,4\n", 4),
                                  ("in.csv", "task,done\nwrite,\nfix,2024-03-15\nship,2024-03-16\n", 3),
                                  ("in.log", "Log started\n" + lines("%Y-%m-%d %H:%M:%S INFO V"), 4)):
            self.write(name, text)
            self.assertEqual(self.rows(f"SELECT count(*) FROM '{name}'", "--final"), [str(count)], text)
        for first in ",,offline", "ERR,ERR,ERR":
            self.write("in.csv", f"ts,v,state\n{first}\n" + lines("%Y-%m-%d %H:%M:%S,V,ok"))
            self.rows("SELECT * FROM 'in.csv' WITH (onError='skip')")
            self.assertIn("1 malformed", self.messages)

    def test_only_the_files_that_have_units_lose_a_line(self):
        (self.folder / "logs").mkdir()
        self.write("logs/README.txt", "What these are\n")
        self.write("logs/a.csv", "ts,v\n2024-03-15 10:00:00,1\n2024-03-15 12:00:00,2\n")
        self.write("logs/b.csv", "ts,v\nUTC,V\n2024-03-16 11:00:00,7\n")
        self.assertEqual(self.rows("SELECT v FROM 'logs'"), ["1", "2", "7"])

    def test_json_that_is_cut_short_or_has_no_names_is_refused(self):
        for text, cause in ('[{"v": 1},\n{"v": 2},\n', "no closing ']'"), ("[[1, 1.5], [2, 2.5]]", "no objects"):
            self.assertIn(cause, self.nostos("sql", f"SELECT * FROM '{self.write('in.json', text)}'", status=1)[1])
        self.write("in.json", '{"r": [{"v": 1}, {"v": 2}]}')
        self.assertEqual(self.rows("SELECT r.1.v FROM 'in.json'"), ["2"])

    def test_a_query_that_is_final_by_its_text_loses_no_row(self):
        padding = "x" * 200
        self.write("in.csv", "ts,p\n" + "".join(f"{5 if n == 50_001 else n},{padding}\n" for n in range(60_000)))
        self.assertEqual(self.rows("SELECT count(*) FROM 'in.csv' EMIT FINAL"), ["60000"])


class Order(FileTest):
    def test_a_sort_that_spills_is_stable(self):
        dice = random.Random(1)
        rows = [(1_700_000_000 + dice.randrange(500), n) for n in range(60_000)]
        self.write("in.csv", "ts,n\n" + "".join(f"{ts},{n}\n" for ts, n in rows))
        self.assertTrue(self.rows("SELECT n FROM 'in.csv'", "--memory-limit", "4MB") == [
            str(n) for _, n in sorted(rows)])

    def test_the_lateness_that_a_warning_names_is_enough(self):
        self.write("in.csv", "ts,v\n1700000000,1\n1700000700,2\n1700000013,3\n1700000800,4\n")
        self.assertEqual(self.rows("SELECT v FROM 'in.csv' WITH (sort = false)"), ["1", "2", "4"])
        self.assertIn("25%", self.messages)
        hint = re.search(r"lateness='\w+'", self.messages)[0]
        self.assertEqual(self.rows(f"SELECT v FROM 'in.csv' WITH ({hint})"), ["1", "3", "2", "4"])

    def test_final_loses_no_row_that_the_samples_miss(self):
        text = "x" * 1000
        rows = [f"{1_700_000_000 + n},{text}\n" for n in range(20_000)]
        rows[12_345] = rows[0]
        self.write("in.csv", "ts,text\n" + "".join(rows))
        self.assertEqual(self.rows("SELECT count(*) FROM 'in.csv'", "--final"), ["20000"])


class ManyFiles(FileTest):
    def test_more_files_than_descriptors_are_merged_by_time(self):
        (self.folder / "logs").mkdir()
        for n in range(300):
            self.write(f"logs/{n}.csv", f"ts,v\n{1_700_000_000 + n},{n}\n{1_700_000_300 + n},{300 + n}\n")
        run = self.start("sql", "SELECT v FROM 'logs'", before=["prlimit", "--nofile=100"])
        self.assertEqual(self.finish(run)[0].split()[1:], [str(n) for n in range(600)])

    def test_columns_go_by_name_and_the_file_is_no_part_of_the_star(self):
        self.write("a.csv", "ts,v\n1700000002,2\n")
        self.write("b.csv", "w,v,ts\nx,1,1700000001\n")
        self.assertEqual([row[21:] for row in self.rows("SELECT * FROM '*.csv'")], ["1,x", "2,"])
        self.assertEqual(self.rows("SELECT _file FROM '*.csv'"), ["b.csv", "a.csv"])

    def test_follow_picks_up_a_new_file(self):
        self.write("a.csv", "ts,v\n1700000001,1\n")
        run = self.start("sql", "SELECT v FROM '*.csv' WITH (follow = true)")
        self.assertEqual([run.stdout.readline(), run.stdout.readline()], ["v\n", "1\n"])
        self.write("b.csv", "v,ts\n2,1700000002\n")
        self.assertEqual(run.stdout.readline(), "2\n")

    def test_compressed_files_are_written_read_and_resumed(self):
        rows = "ts,v\n" + "".join(f"{1_700_000_000 + n},{n}\n" for n in range(400))
        (self.folder / "in.gz").write_bytes(gzip.compress(rows.encode()))
        self.nostos("sql", "CREATE SINK s WITH (filename = 'in.csv.zst') AS SELECT * FROM 'in.gz'")
        for name in ["in.gz", "in.csv.zst"]:
            query = f"CREATE SINK s WITH (filename = '{name}.csv.gz') AS SELECT v FROM '{name}'"
            command = ["sql", query, "--state-dir", f"{name}.state"]
            run = self.start(*command, "--speed", 100, "--checkpoint-every", "20ms")
            until(lambda: len(list(self.folder.glob(f"{name}.state/checkpoint-*"))) > 1)
            run.kill()
            run.wait(PATIENCE)
            self.nostos(*command)
            written = subprocess.check_output(["gzip", "-dc", self.folder / f"{name}.csv.gz"], text=True)
            self.assertEqual(written.split()[1:], [str(n) for n in range(400)])

    def test_a_file_that_is_cut_off_says_so(self):
        (self.folder / "in.csv.gz").write_bytes(gzip.compress(("ts,v\n" + lines("%F %T,V")).encode())[:-12])
        self.assertIn("cut off", self.refusal("SELECT * FROM 'in.csv.gz'", 1))


class Layout(FileTest):
    def test_what_stands_around_the_header(self):
        self.assert_read("# logger 7\n# site: north, gate\nts,v\n" + lines("%F %T,V") + "# end\n")
        self.assert_read("#Version: 1.0\n#Fields: date time c-ip v\n" + lines("%F %T 192.0.2.1 V"), "in.log")
        self.assert_read("#time v\n#utc mm\n" + lines("%FT%T   V"), "in.txt")
        self.assert_read("ts,v\n[UTC],[mm]\n" + lines("%F %T,V"))
        self.assert_read("1,2\n3,4\nts,v\n" + lines("%F %T,V"), options="WITH (skip = 2)")
        self.assert_read("ts,v\n" + lines("rowV,%F %T,V"))
        self.assert_read("ts, site, v\n" + lines("%F %T, north, V"))
        self.assertEqual(self.rows("SELECT v FROM 'in.csv' WHERE site = 'north'"), ["1", "2", "4"])
        self.assert_read("ts                    site         v\n" + lines("%F %T   north gate   V"), "in.txt")

    def test_a_total_is_a_malformed_record(self):
        self.assert_read("ts,v\n" + lines("%F %T,V") + "Total,7\n", options="WITH (onError = 'skip')")
        self.assertRegex(self.refusal("SELECT v FROM 'in.csv'", 1), "in.csv:5.*onError='skip'")

    def test_markers_are_null_and_counted(self):
        self.write("in.csv", "v\n1\nNA\n#N/A\n-999\n")
        self.assertEqual(self.rows("SELECT sum(v) FROM 'in.csv'"), ["-998"])
        self.assertIn("2 values", self.messages)
        self.assertEqual(self.rows("SELECT sum(v) FROM 'in.csv' WITH (nullValues = ['NA', '#N/A', '-999'])"), ["1"])

    def test_text_alone_keeps_its_header_and_a_log_its_first_line(self):
        self.write("in.csv", "name,city\nann,bonn\n")
        self.assertEqual(self.rows("SELECT city FROM 'in.csv'"), ["bonn"])
        self.write("in.log", "pump started\npump stopped, at last\n")
        self.assertEqual(self.rows("SELECT length(line) FROM 'in.log'"), ["12", "21"])

    def test_a_whole_number_past_63_bits_says_so(self):
        self.write("in.csv", "id\n1\n18446744073709551615\n")
        self.assertIn("63 bits", self.refusal("SELECT sum(id) FROM 'in.csv'", 2))


class Formats(FileTest):
    def test_logs(self):
        self.assert_read(lines("%F %T,120 INFO took V ms"), "in.log",
                         r"WITH (regex = '^(?P<ts>\S+ \S+) \w+ took (?P<v>\d+)')")
        self.write("in.log", '::1 - ann [15/Mar/2024:11:00:00 +0100] "GET /a?b=\\"c HTTP/2.0" 304 - "-" "curl/8"\n')
        self.assertEqual(self.rows("SELECT * FROM 'in.log'"),
                         ['::1,ann,2024-03-15T10:00:00Z,GET,"/a?b=\\""c",304,,,curl/8'])
        self.write("in.log", 'example.org:80 ::1 - - [15/Mar/2024:11:00:00 +0100] "GET / HTTP/1.1" 200 5 "-" "-"\n')
        self.assertEqual(self.rows("SELECT client, bytes FROM 'in.log'"), ["::1,5"])

    def test_line_protocol_comes_back_as_it_was(self):
        text = 'rain\\ fall,site=a\\,b n=2i,note="say \\"x\\"",ok=true,v=1.5 1710496800000000001\n'
        self.write("in.txt", text)
        sink = "CREATE SINK s WITH (filename = '-', protocol = 'Influx', tags = 'site') AS SELECT * FROM 'in.txt'"
        self.assertEqual(self.nostos("sql", sink)[0], text)

    def test_json(self):
        objects = [{"ts": f"{time}", "v": f"{v}", "x": float("nan")} for time, v in zip(TIMES, [1, 2, 4])]
        self.assert_read(json.dumps(objects), "in.json")
        self.assert_read(json.dumps(objects, indent=2), "in.json")
        self.write("in.json", json.dumps({"id": "a", "ID": "b", "readings": objects}))
        self.assertEqual(self.rows('SELECT "ID", "readings.1.v" FROM \'in.json\''), ["b,2"])
        self.assertEqual(self.rows('SELECT "id", "readings.v" FROM \'in.json\' WITH (unnest = \'readings\')'),
                         ["a,1", "a,2", "a,4"])

    def test_a_repeated_protobuf_field(self):
        self.write("m.proto", 'syntax = "proto3"; message R { int64 ts = 1; } '
                              "message M { string id = 1; repeated R r = 2; }")
        (self.folder / "in.bin").write_bytes(b"\x0b\x0a\x01a\x12\x02\x08\x05\x12\x02\x08\x07")
        options = "proto = 'm.proto', type = 'M', unnest = 'r', time = 'r.ts'"
        self.assertEqual(self.rows(f"SELECT * FROM 'in.bin' WITH ({options})", "--time-format", "number"),
                         ["a,5", "a,7"])

    def test_a_foreign_format_is_named(self):
        for start, name in [(b"PAR1\x15\x04", "Parquet"), (b"PK\x03\x04\x14", "xlsx")]:
            (self.folder / "in").write_bytes(start + bytes(range(256)))
            self.assertIn(name, self.refusal("SELECT * FROM 'in'", 1))


if __name__ == "__main__":
    unittest.main()
