"""MATCH_RECOGNIZE against a backtracking search, which tries the ways to match in the order of preference."""
import csv
import io
import os
import random
import unittest
from collections import Counter, namedtuple

from harness import CommandTest

Row = namedtuple("Row", "ts k v")
QUERIES_IN_A_SCRIPT = 25
MEASURES = "first(ts) AS since, count(*) AS n, classifier() AS label, match_number() AS number, sum(A.v) AS total, " \
           "last(B.v) AS b"


def values_of(variable, rows, first, labels):
    return [rows[first + i].v for i, label in enumerate(labels) if variable in (label, None)]


def known(values):
    return [value for value in values if value is not None]


def less(a, b):
    return a is not None and b is not None and a < b


# Each gets the row's value, the one before it, and the values so far of a variable or of all.
CONDITIONS = {
    "true": lambda v, before, of: True,
    "v > 1": lambda v, before, of: less(1, v),
    "v < 3": lambda v, before, of: less(v, 3),
    "v > prev(v)": lambda v, before, of: less(before, v),
    "v < prev(v) OR v IS NULL": lambda v, before, of: v is None or less(v, before),
    "v > first(v) - 1": lambda v, before, of: less(of(None)[0], None if v is None else v + 1),
    "v < last(A.v) + 1": lambda v, before, of: less(None if v is None else v - 1, [None, *of("A")][-1]),
    "coalesce(sum(B.v), 0) < 5": lambda v, before, of: sum(known(of("B"))) < 5,
    "count(*) < 4": lambda v, before, of: len(of(None)) < 4,
    "v > min(C.v)": lambda v, before, of: less(min(known(of("C")), default=None), v),
}
QUANTIFIERS = {"*": (0, 99), "+": (1, 99), "?": (0, 1), "{2}": (2, 2), "{1,3}": (1, 3), "{2,}": (2, 99)}


def random_pattern(dice, depth):
    """Its text, whether it can be empty, and a function from the labels so far to the ways on, best first."""
    kind = dice.choice(["row", "sequence", "sequence", "choice", "repeat", "repeat"]) if depth > 0 else "row"
    if kind == "row":
        variable = dice.choice("ABC")
        return variable, False, lambda labels, fits: [labels + variable] if fits(labels + variable) else []
    text, is_optional, first = random_pattern(dice, depth - 1)
    if kind == "repeat":
        if is_optional:
            return text, is_optional, first
        (sign, (fewest, most)), reluctant = dice.choice(list(QUANTIFIERS.items())), dice.random() < 0.35

        def repeated(labels, fits, count=0):
            if reluctant and count >= fewest:
                yield labels
            for longer in first(labels, fits) if count < most else []:
                yield from repeated(longer, fits, count + 1)
            if not reluctant and count >= fewest:
                yield labels

        return f"({text}){sign}{'?' * reluctant}", fewest == 0, repeated
    other, other_is_optional, second = random_pattern(dice, depth - 1)
    if kind == "choice":
        return (f"({text} | {other})", is_optional or other_is_optional,
                lambda labels, fits: (way for side in (first, second) for way in side(labels, fits)))
    return (f"{text} {other}", is_optional and other_is_optional,
            lambda labels, fits: (way for part in first(labels, fits) for way in second(part, fits)))


class RandomQuery:
    def __init__(self, dice):
        self.pattern = ""
        while not all(variable in self.pattern for variable in "ABC"):
            self.pattern, _, self.ways = random_pattern(dice, 3)
        self.skip = dice.choice(["PAST LAST ROW", "TO NEXT ROW", "TO LAST Z", "TO FIRST Z"])
        # A skip to a variable needs one that every match has, and not as its first row.
        self.tail = self.skip.endswith("Z")
        self.conditions = {variable: dice.choice(list(CONDITIONS)) for variable in "ABC"}
        self.within, self.all_rows = dice.choice([None, None, 2, 6]), dice.random() < 0.4

    def text(self):
        definitions = ", ".join(f"{variable} AS {condition}" for variable, condition in self.conditions.items())
        pattern = f"Y ({self.pattern}) Z{{1,2}}" if self.tail else self.pattern
        within = f"WITHIN INTERVAL '{self.within}' MILLISECOND" if self.within else ""
        return (f"SELECT k, since, n, label, number, total, b FROM r MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts "
                f"MEASURES {MEASURES} {'ALL ROWS' if self.all_rows else 'ONE ROW'} PER MATCH "
                f"AFTER MATCH SKIP {self.skip} PATTERN ({pattern}) {within} DEFINE {definitions})")

    def match_at(self, rows, first):
        def fits(labels):
            last = first + len(labels) - 1
            if last >= len(rows) or (self.within and rows[last].ts - rows[first].ts > self.within):
                return False
            return CONDITIONS[self.conditions.get(labels[-1], "true")](
                rows[last].v, rows[last - 1].v if last else None, lambda name: values_of(name, rows, first, labels))

        if not self.tail:
            return next(iter(self.ways("", fits)), None)
        return next((way + end for way in self.ways("Y", fits) for end in ("ZZ", "Z") if fits(way + end)), None)

    def results(self, rows):
        first = number = 0
        while first < len(rows):
            labels = self.match_at(rows, first)
            number += labels is not None
            lengths = [] if labels is None else range(1, len(labels) + 1) if self.all_rows and labels else [len(labels)]
            for length in lengths:
                a, b = (values_of(variable, rows, first, labels[:length]) for variable in "AB")
                yield (rows[first].k, rows[first].ts if length else None, length, labels[:length][-1:], number,
                       sum(known(a)) if known(a) else None, b[-1] if b else None)
            first += 1 if not labels else {"PAST LAST ROW": len(labels), "TO NEXT ROW": 1, "TO LAST Z": len(labels) - 1,
                                           "TO FIRST Z": labels.find("Z")}[self.skip]


class AgainstBacktracking(CommandTest):
    def check_script(self, seed):
        dice = random.Random(seed)
        rows = [Row(time, dice.choice("pq"), dice.choice([None, 0, 1, 2, 2, 3, 4]))
                for time in sorted(dice.choices(range(24), k=20))]
        with (self.folder / "r.csv").open("w") as file:
            csv.writer(file).writerows(rows)
        queries = [RandomQuery(dice) for _ in range(QUERIES_IN_A_SCRIPT)]
        script = "CREATE STREAM r (ts TIMESTAMP, k TEXT, v BIGINT) WITH (filename = 'r.csv');\n" + "".join(
            f"CREATE QUERY q{i} AS {query.text()};\n" for i, query in enumerate(queries))
        for folder, size in (("out", 1000), ("again", 1)):
            self.nostos("sql", "-", "--time-format", "number", "--output-dir", folder, "--batch-rows", size,
                        stdin=script)
        results = self.files_in("out")
        self.assertEqual(results, self.files_in("again"))
        matches = 0
        for i, query in enumerate(queries):
            found = Counter(map(tuple, list(csv.reader(io.StringIO(results[f"q{i}.csv"].decode())))[1:]))
            expected = Counter(tuple("" if value is None else str(value) for value in result)
                               for key in "pq" for result in query.results([row for row in rows if row.k == key]))
            self.assertTrue(found == expected, f"{query.text()}\nlacks {expected - found}\nand has {found - expected}")
            matches += found.total()
        return matches

    def test_random_patterns(self):
        scripts = int(os.environ.get("NOSTOS_SCRIPTS", 20))
        matches = 0
        for seed in range(scripts):
            with self.subTest(seed=seed):
                matches += self.check_script(seed)
        self.assertGreater(matches, scripts * QUERIES_IN_A_SCRIPT)


if __name__ == "__main__":
    unittest.main()
