"""Asks the planner how a query can be divided, and describes that for the executors."""
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql import types as T

from nostos._engine import Engine, Parameters
from nostos._errors import PlanError, UsageError
from nostos._functions import Function
from nostos._sql import Table, add_tables
from nostos.spark._columns import by_position, column_at, without_rows

MOST_BROADCAST_ROWS = 100_000
_SPARK_TYPES = {bool: T.BooleanType(), int: T.LongType(), float: T.DoubleType(), str: T.StringType(),
                datetime: T.TimestampType()}


@dataclass
class JobInput:
    name: str
    # Each has a name, a path through structs, the place of its outermost one, a type, and whether it is read.
    columns: list[dict[str, Any]]
    time: int | None
    unit: int
    keys: list[int] = field(default_factory=list)
    # All rows, if each part gets them.
    whole: Any = None

    def shipped(self, number: int) -> dict[int, str]:
        """The names under which the columns that are read travel, by position."""
        return {i: f"c{number}_{i}" for i, column in enumerate(self.columns) if column["read"] or i in self.keys}

    def column(self, position: int) -> Any:
        return column_at(self.columns[position]["place"], self.columns[position]["path"][1:])

    def nanoseconds(self, frame: Any, position: int) -> Any:
        """As Nostos reads a time, whatever the session's zone."""
        column = self.column(position)
        kind = frame.select(column).schema[0].dataType
        if isinstance(kind, T.TimestampType):
            return F.unix_micros(column) * 1000
        if isinstance(kind, T.TimestampNTZType):
            return F.timestamp_diff("MICROSECOND", F.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'"), column) * 1000
        if isinstance(kind, T.DateType):
            return F.unix_date(column).cast("long") * (86_400 * 10**9)
        if isinstance(kind, T.IntegralType):
            return column.cast("long") * self.unit
        raise UsageError(f"the time of {self.name} must be a timestamp, a date or a whole number")

    def key(self, frame: Any, position: int) -> Any:
        """Values that are equal to Nostos get one type, and so one hash."""
        kind = self.columns[position]["type"]
        if kind == "Timestamp":
            return self.nanoseconds(frame, position)
        if self.columns[position]["is_duration"]:
            seconds = self.column(position).cast(T.DayTimeIntervalType()).cast("decimal(19, 6)")
            return F.call_function("div", seconds * 10**9, F.lit(self.unit))
        return self.column(position).cast({"Long": "long", "Double": "double"}.get(kind, "string"))

    def selected(self, frame: Any, number: int) -> Any:
        """Its rows as they travel, with their time and keys."""
        frame = by_position(frame)
        time = F.lit(None).cast("long") if self.time is None else self.nanoseconds(frame, self.time)
        return frame.select(F.lit(number).alias("input"), time.alias("time"),
                            *(self.key(frame, position).alias(f"key{i}") for i, position in enumerate(self.keys)),
                            *(self.column(i).alias(name) for i, name in self.shipped(number).items()))


@dataclass
class Job:
    query: str
    parameters: Parameters
    final: bool
    functions: list[Function]
    is_streaming: bool
    inputs: list[JobInput]
    # Two results may share a name, so on their way they go by position.
    schema: Any
    names: list[str]
    # Whether it has deadlines or the like, which pass only as far as the whole input's time does.
    reads_clock: bool
    # If it is cut by time: how far back and ahead of a result's start its rows lie.
    reach: tuple[int, int] | None

    def divided(self) -> list[tuple[int, JobInput]]:
        return [(number, each) for number, each in enumerate(self.inputs) if each.whole is None]

    def keys(self) -> list[str]:
        return [f"key{i}" for i in range(len(self.divided()[0][1].keys))]

    def summary(self) -> str:
        def treatment(each: JobInput) -> str:
            if each.whole is not None:
                return "broadcast"
            if self.reach:
                back, ahead = (timedelta(microseconds=-(-length // 1000)) for length in self.reach)
                return f"cut by time, with {back} before and {ahead} after each slice"
            names = ", ".join(each.columns[position]["name"] for position in each.keys)
            return f"partitioned by {names}" if names else "in any parts"

        return "\n".join(f"{each.name}: {treatment(each)}" for each in self.inputs)


def _small_tables(inputs: list[JobInput], tables: Mapping[str, Table]) -> dict[str, Any]:
    """The rows of those without time that are small. If all are, the largest is left to be divided."""
    small = {}
    for number, each in enumerate(inputs):
        frame = tables[each.name].data
        if each.time is None and not frame.isStreaming and len(inputs) > 1:
            rows = each.selected(frame, number).limit(MOST_BROADCAST_ROWS + 1).toArrow()
            if rows.num_rows <= MOST_BROADCAST_ROWS:
                small[each.name] = rows
    if len(small) == len(inputs):
        del small[max(small, key=lambda name: len(small[name]))]
    return small


def plan_job(query: str, parameters: Parameters, final: bool | None, functions: list[Function],
             tables: Mapping[str, Table]) -> Job:
    for name, table in tables.items():
        if not hasattr(table.data, "sparkSession"):
            raise UsageError(f"{name} must be a Spark DataFrame, not a {type(table.data).__name__}")
    is_streaming = any(table.data.isStreaming for table in tables.values())
    final = not is_streaming if final is None else final
    with Engine(threads=1, functions=functions) as engine:
        # Finding an input's time takes a job, so one that the query cannot mean gets none.
        for name, table in tables.items():
            given = table if name.lower() in query.lower() else Table(table.data, time="")
            add_tables(engine, {name: without_rows(name, given)})

        def ask(broadcast: Mapping[str, object]) -> tuple[dict[str, Any], Any]:
            text, result = engine._describe("distribution", query, parameters, {"final": final},
                                            {f"broadcast.{name}": True for name in broadcast})
            return json.loads(text), result

        alone, result = ask({})
        inputs = [JobInput(**each) for each in alone["inputs"]]
        small = _small_tables(inputs, tables)
        beside_small = ask(small)[0] if small else alone

    choices: list[tuple[dict[str, Any], dict[str, Any]]] = [(beside_small, small), (alone, {})]
    by_keys = [choice for choice in choices if not choice[0]["against_keys"]]
    by_time = [choice for choice in choices if not choice[0]["against_time"] and not is_streaming]
    if not by_keys and not by_time:
        against_time = "a streaming query cannot be cut by time" if is_streaming else beside_small["against_time"]
        raise PlanError(f"this query cannot run in parts.\n{beside_small['against_keys']}\n{against_time}")
    way, broadcast = (by_keys or by_time)[0]
    for each in inputs:
        each.whole = broadcast.get(each.name)
        if each.whole is None and by_keys and not way["free"]:
            each.keys = [key[each.name] for key in way["keys"]]
    schema = T.StructType([T.StructField(f"r{i}", _SPARK_TYPES[kind]) for i, kind in enumerate(result.types)])
    return Job(query, parameters, final, functions, is_streaming, inputs, schema, result.columns, way["reads_clock"],
               None if by_keys else (way["back"], way["ahead"]))
