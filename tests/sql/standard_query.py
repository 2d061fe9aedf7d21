"""Random queries without windows in brackets. The same dice give the same query in each dialect.

Every step takes and gives the columns ts, id, k, v and x, so steps stack freely. `id` is unique, which settles ties.
"""
COLUMNS = "ts, id, k, v, x"


class Sqlite:
    """Times are numbers of milliseconds, and what SQLite lacks is spelt by its definition."""

    def span(self, milliseconds):
        return str(milliseconds)

    def number(self, time):
        return time

    def bucket(self, size, offset):
        return f"(ts - ((ts - {offset}) % {size} + {size}) % {size})"

    def qualified(self, rows, rank, test):
        return f"SELECT {COLUMNS} FROM (SELECT *, {rank} AS place FROM {rows}) WHERE place {test}"

    def as_of(self, kind, right, equality, comparison):
        nearest = "max" if comparison.startswith(">") else "min"
        condition = f"{equality}l.ts {comparison} r.ts"
        return f"{kind} JOIN {right} r ON {equality}r.ts = (SELECT {nearest}(ts) FROM {right} r WHERE {condition})"

    def ignoring_nulls(self, rows, window):
        return "(SELECT v FROM {} e WHERE e.k IS l.k AND (e.ts, e.id) < (l.ts, l.id) AND v IS NOT NULL " \
               "ORDER BY ts DESC, id DESC LIMIT 1)".format(rows)

    def hops(self, rows, slide, size):
        start = f"{self.bucket(slide, 0)} - n * {self.span(slide)}"
        return (f"(SELECT *, {start} AS window_start, {start} + {self.span(size)} AS window_end FROM {rows} w, counting"
                f" WHERE ts < {start} + {self.span(size)})")

    def sessions(self, rows, gap):
        begins = f"CASE WHEN ts < lag(ts) OVER (PARTITION BY k ORDER BY ts) + {self.span(gap)} THEN 0 ELSE 1 END"
        numbered = (f"SELECT *, sum(begins) OVER (PARTITION BY k ORDER BY ts) AS session "
                    f"FROM (SELECT *, {begins} AS begins FROM {rows} w WHERE ts IS NOT NULL)")
        return (f"(SELECT *, min(ts) OVER s AS window_start, max(ts) OVER s + {self.span(gap)} AS window_end "
                f"FROM ({numbered}) WINDOW s AS (PARTITION BY k, session))")


class Duckdb(Sqlite):
    def span(self, milliseconds):
        return f"INTERVAL '{milliseconds}' MILLISECOND"

    def number(self, time):
        return f"epoch_ms({time})"

    def bucket(self, size, offset):
        """Buckets count from 3 January 2000, which for the sizes here is as good as 1970."""
        return f"time_bucket({self.span(size)}, ts{f', {self.span(offset)}' if offset else ''})"

    def qualified(self, rows, rank, test):
        return f"SELECT {COLUMNS} FROM {rows} QUALIFY {rank} {test}"

    def as_of(self, kind, right, equality, comparison):
        return f"ASOF {kind} JOIN {right} r ON {equality}l.ts {comparison} r.ts"

    def ignoring_nulls(self, rows, window):
        return f"lag(v IGNORE NULLS) OVER ({window})"


class Nostos(Duckdb):
    def hops(self, rows, slide, size):
        name, lengths = ("TUMBLE", [size]) if slide == size else ("HOP", [slide, size])
        return f"TABLE({name}(TABLE {rows}, DESCRIPTOR(ts), {', '.join(map(self.span, lengths))}))"

    def sessions(self, rows, gap):
        return f"TABLE(SESSION(TABLE {rows} PARTITION BY k, DESCRIPTOR(ts), {self.span(gap)}))"


class StandardQuery:
    def __init__(self, dice, dialect):
        self.dice, self.pick, self.dialect = dice, dice.choice, dialect

    def text(self):
        rows = self.pick("ab")
        for _ in range(self.pick([1, 1, 2, 2, 3])):
            step = self.pick([self.filtered, self.buckets, self.buckets, self.groups, self.windows, self.over,
                              self.over,
                              self.over, self.ranked, self.as_of, self.joined, self.joined, self.exists, self.scalar,
                              self.limited, self.combined])
            rows = f"({step(rows)})"
        return f"SELECT {self.dialect.number('ts')} AS t, id, k, v, x FROM {rows} AS result"

    def span(self, least=0):
        return self.dialect.span(self.dice.randint(least, 6))

    def bucket(self):
        return self.dialect.bucket(self.pick([1, 2, 4, 5, 10]), self.pick([0, 0, 1, 3]))

    def condition(self):
        return self.pick(["v > 0", "x < 2", "k <> 'a'", "v IS NOT NULL", "id % 3 > 0"])

    def aggregate(self, column, over=""):
        plain = ["sum({})", "min({})", "max({})", "count({})", "count(*)", "sum({}) FILTER (WHERE id % 2 = 0)"]
        call = self.pick(plain + ([] if over else ["count(DISTINCT {})", "sum(DISTINCT {})"])).format(column)
        return f"round(avg(x){over} * 8) / 8" if column == "x" and self.dice.random() < 0.2 else call + over

    def order(self, *keys):
        return ", ".join(f"{key} {self.pick(['ASC', 'DESC'])} NULLS {self.pick(['FIRST', 'LAST'])}" for key in keys)

    def other(self):
        name = self.pick("ab")
        return self.pick([name, name, f"({self.filtered(name)})", f"({self.buckets(name)})"])

    def link(self):
        return self.pick(["l.k = r.k AND ", "l.k = r.k AND ", "l.v < r.v AND ", ""]) + self.pick([
            f"r.ts BETWEEN l.ts - {self.span()} AND l.ts + {self.span()}",
            f"r.ts > l.ts AND r.ts < l.ts + {self.span()}",
            f"l.ts >= r.ts + {self.span()} AND l.ts - {self.span()} <= r.ts", "l.ts = r.ts", "r.ts < l.ts",
            "l.v = r.v"])

    def filtered(self, rows):
        return f"SELECT {COLUMNS} FROM {rows} l WHERE {self.condition()}"

    def grouped(self, rows, time, keys, identity="min(id)"):
        key = self.pick(["k", "min(k)"] if keys else ["k"])
        return (f"SELECT {time} AS ts, {identity} AS id, {key} AS k, {self.aggregate('v')} AS v, "
                f"{self.aggregate('x')} AS x FROM {rows} l GROUP BY {', '.join(keys + ['l.k'] * (key == 'k'))}"
                + self.pick(["", "", " HAVING count(*) > 1"]))

    def buckets(self, rows):
        bucket = self.bucket()
        return self.grouped(rows, bucket, [bucket])

    def groups(self, rows):
        if self.dice.random() < 0.3:
            return (f"SELECT max(ts) AS ts, count(*) AS id, min(k) AS k, {self.aggregate('v')} AS v, "
                    f"{self.aggregate('x')} AS x FROM {rows} l")
        return self.grouped(rows, self.pick(["min(ts)", "max(ts)"]), self.pick([[], ["l.v"]]))

    def windows(self, rows):
        rows, size = f"(SELECT * FROM {rows} t WHERE ts IS NOT NULL)", self.pick([2, 4, 5])
        windowed = self.pick([self.dialect.hops(rows, size, size), self.dialect.sessions(rows, size),
                              self.dialect.hops(rows, size, self.dice.randint(1, 9))])
        identity = f"min(id) * 200 + {self.dialect.number('window_start')}"
        return self.grouped(windowed, self.pick(["window_start", "window_end"]), ["window_start", "window_end"],
                            identity)

    def frame(self, unit, amount):
        ahead, back = f"{amount()} FOLLOWING", f"{amount()} PRECEDING"
        start, end = self.pick([(back, "CURRENT ROW"), (back, "CURRENT ROW"), (back, ahead), ("CURRENT ROW", ahead),
                                ("UNBOUNDED PRECEDING", back), (ahead, "UNBOUNDED FOLLOWING")])
        return f"{unit} BETWEEN {start} AND {end}"

    def window_function(self, column):
        partition = self.pick(["", "PARTITION BY k", "PARTITION BY k", f"PARTITION BY {self.bucket()}"])
        total = partition + " ORDER BY " + self.pick(["ts NULLS LAST, id", "ts NULLS LAST, id", self.order("v", "id")])
        tied = f"{partition} ORDER BY ts {self.pick(['', '', '', 'DESC'])} NULLS LAST"
        by_rows = f" OVER ({total} {self.frame('ROWS', lambda: self.dice.randint(0, 3))})"
        return self.pick([
            f"{self.pick(['lag', 'lead'])}({column}{self.pick(['', ', 2', ', 1, -7'])}) OVER ({total})",
            f"{self.pick(['first_value', 'last_value'])}({column}){by_rows}", self.aggregate(column, by_rows),
            self.aggregate(column, f" OVER ({tied} {self.frame('RANGE', lambda: self.span(1))})"),
            self.aggregate(column, f" OVER ({self.pick([tied, partition])})"),
            self.pick([f"row_number() OVER ({total})", f"rank() OVER ({tied})", f"dense_rank() OVER ({tied})"])])

    def over(self, rows):
        rows = f"(SELECT * FROM {rows} t WHERE ts IS NOT NULL)"
        known = self.dialect.ignoring_nulls(rows, "PARTITION BY k ORDER BY ts, id")
        value = known if self.dice.random() < 0.1 else self.window_function("v")
        return f"SELECT ts, id, k, {value} AS v, {self.pick(['x', self.window_function('x')])} AS x FROM {rows} l"

    def ranked(self, rows):
        function = self.pick(["row_number", "rank", "dense_rank"])
        order = self.order(self.pick(["ts", "v", "x", "k"]), *["id"] * (function == "row_number"))
        partition = self.pick(["k", self.bucket(), f"k, {self.bucket()}"])
        rank = f"{function}() OVER (PARTITION BY {partition} ORDER BY {order})"
        return self.dialect.qualified(f"{rows} l", rank, self.pick(["= 1", "<= 2", "< 3", "= 2"]))

    def pairs(self, rows, join):
        time = self.pick(["l.ts", "r.ts", "coalesce(l.ts, r.ts)"])
        return (f"SELECT {time} AS ts, coalesce(l.id, -99) * 100 + coalesce(r.id, 99) AS id, l.k AS k, r.v AS v, "
                f"l.x + r.x AS x FROM {rows} l {join}")

    def as_of(self, rows):
        """Which of several rows of one time is taken is open, so the right side has no such rows."""
        equality, key = self.pick([("l.k = r.k AND ", "k"), ("", "min(k)")])
        right = (f"(SELECT ts, min(id) AS id, {key} AS k, max(v) AS v, min(x) AS x FROM {self.pick('ab')} "
                 f"GROUP BY ts{', k' * bool(equality)})")
        return self.pairs(rows, self.dialect.as_of(self.pick(["", "LEFT"]), right, equality,
                                                   self.pick([">=", ">=", ">", "<=", "<"])))

    def joined(self, rows):
        return self.pairs(rows, f"{self.pick(['', 'LEFT', 'RIGHT', 'FULL'])} JOIN {self.other()} r ON {self.link()}")

    def exists(self, rows):
        test = self.pick(["EXISTS", "NOT EXISTS", "NOT EXISTS", "l.v IN", "l.v NOT IN"])
        return f"SELECT {COLUMNS} FROM {rows} l WHERE {test} (SELECT r.v FROM {self.other()} r WHERE {self.link()})"

    def scalar(self, rows):
        function, where = self.pick(["max(r.v)", "count(*)", "sum(r.v)"]), self.pick(["l.k = r.k", self.link(),
                                                                                      "r.v > 0"])
        value = f"(SELECT {function} FROM {self.other()} r WHERE {where})"
        return self.pick([f"SELECT ts, id, k, {value} AS v, x FROM {rows} l",
                          f"SELECT {COLUMNS} FROM {rows} l WHERE v < {value}"])

    def limited(self, rows):
        order = self.order(self.pick(["ts", "ts", "v", "k", "x"]), "id")
        return f"SELECT {COLUMNS} FROM {rows} l ORDER BY {order} LIMIT {self.dice.randint(0, 9)} OFFSET " \
               f"{self.pick([0, 2])}"

    def combined(self, rows):
        word = self.pick(["UNION ALL", "UNION", "EXCEPT"])
        identity = "id" if word == "EXCEPT" else "-1000000 - id"
        return f"SELECT {COLUMNS} FROM {rows} l {word} SELECT ts, {identity}, k, v, x FROM {self.other()} r WHERE v > 1"
