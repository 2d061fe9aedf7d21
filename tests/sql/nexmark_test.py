"""The Nexmark example against SQLite, on the data that its generator makes."""
import csv
import io
import sqlite3
import unittest
from collections import Counter

from harness import ROOT, CommandTest

VIEWS = """
CREATE VIEW timed AS SELECT *, CAST(round((julianday(ts) - 2440587.5) * 86400000) AS INT) AS t FROM event;
CREATE TABLE person AS SELECT * FROM timed WHERE kind = 'person';
CREATE TABLE auction AS SELECT *, person AS seller, unixepoch(expires) * 1000 AS until FROM timed WHERE kind =
  'auction';
CREATE TABLE bid AS SELECT *, id AS auction, person AS bidder FROM timed WHERE kind = 'bid';
CREATE TABLE won AS SELECT * FROM (
  SELECT a.id, seller, a.category, b.t, bidder, b.price, row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC,
    b.t) n
  FROM auction a JOIN bid b ON a.id = b.auction AND b.t BETWEEN a.t AND until) WHERE n = 1;
"""
# For those that keep state.
ANSWERS = {
    3: "SELECT p.name, p.city, p.state, a.id FROM auction a JOIN person p ON seller = p.id "
       "WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')",
    4: "SELECT category, avg(price) FROM won GROUP BY 1",
    5: "WITH c AS (SELECT (t / 2000 + column1) * 2000 AS w, auction, count(*) AS n FROM bid, (VALUES (1), (2), "
    "(3), (4), (5))"
       " GROUP BY 1, 2) SELECT w, auction, n FROM c JOIN (SELECT w, max(n) AS n FROM c GROUP BY w) USING (w, n)",
    6: "SELECT seller, avg(price) OVER (PARTITION BY seller ORDER BY t ROWS 9 PRECEDING) FROM won",
    7: "SELECT t, auction, bidder, price FROM bid WHERE (t / 10000, price) IN "
       "(SELECT t / 10000, max(price) FROM bid GROUP BY 1)",
    8: "SELECT id, name, t / 10000 * 10000 FROM person WHERE (id, t / 10000) IN (SELECT seller, t / 10000 FROM "
    "auction)",
    9: "SELECT id, seller, category, t, bidder, price FROM won",
    11: "SELECT bidder, count(*), min(t), max(t) + 10000 FROM (SELECT *, total(begins) OVER (PARTITION BY bidder "
    "ORDER BY t)"
        " AS visit FROM (SELECT *, t - lag(t) OVER (PARTITION BY bidder ORDER BY t) >= 10000 AS begins FROM bid))"
        " GROUP BY bidder, visit",
    12: "SELECT bidder, t / 10000 * 10000, count(*) FROM bid GROUP BY 1, 2",
    15: "SELECT t / 86400000 * 86400000, count(*), sum(price < 10000), count(DISTINCT bidder), "
        "count(DISTINCT iif(price >= 1000000, bidder, NULL)), count(DISTINCT auction) FROM bid GROUP BY 1",
    18: "SELECT max(t), auction, bidder, price, channel, url FROM bid GROUP BY bidder, auction",
    19: "SELECT * FROM (SELECT t, auction, bidder, price, channel, url, "
        "row_number() OVER (PARTITION BY auction ORDER BY price DESC, t) AS n FROM bid) WHERE n <= 10",
}


def is_number(field):
    return str(field).replace(".", "", 1).isdigit()


def bag_of(rows):
    return Counter(tuple(round(float(field), 4) if is_number(field) else field for field in row) for row in rows)


class Nexmark(CommandTest):
    def test_every_question_has_its_answer(self):
        events = self.nostos("generate", "nexmark")[0]
        self.nostos("run", ROOT / "plans/examples/nexmark.sql", "--output-dir", "out", "--time-format", "number",
                    stdin=events)
        header, *rows = csv.reader(io.StringIO(events))
        database = sqlite3.connect(":memory:")
        database.execute(f"CREATE TABLE event ({', '.join(name + ' INT' for name in header)})")
        database.executemany(f"INSERT INTO event VALUES ({', '.join('?' * len(header))})", rows)
        database.executescript(VIEWS)
        results = self.files_in("out")
        for number in range(23):
            with self.subTest(number):
                found = bag_of(list(csv.reader(io.StringIO(results[f"q{number}.csv"].decode())))[1:])
                self.assertTrue(found)
                if number in ANSWERS:
                    self.assertTrue(found == bag_of(database.execute(ANSWERS[number])))


if __name__ == "__main__":
    unittest.main()
