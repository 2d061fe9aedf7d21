"""The engine for one part of the rows, inside an executor."""
from collections.abc import Iterator, Mapping
from typing import Any

import numpy
import pyarrow.compute
from pyspark.sql.pandas.types import to_arrow_schema

from nostos._engine import Engine, log_warning
from nostos._sql import warn_unless_of_growth
from nostos.spark._job import Job, JobInput

_UNITS = {1: "NANOSECONDS", 10**3: "MICROSECONDS", 10**6: "MILLISECONDS", 10**9: "SECONDS", 60 * 10**9: "MINUTES",
          3600 * 10**9: "HOURS", 86_400 * 10**9: "DAYS"}


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("${", "$\\{") + "'"


def _pushed_names(each: JobInput) -> list[str]:
    """Their own, unless a declaration could not say all about the columns. Then a MAP follows it."""
    names = [column["name"] for column in each.columns]
    is_plain = len(set(map(str.lower, names))) == len(names) and not any(c["is_duration"] for c in each.columns)
    return names if is_plain else [f"{each.name}_column{i}" for i in range(len(names))]


def _declaration(each: JobInput, lateness: int) -> str:
    names = _pushed_names(each)
    columns = ", ".join(f"[{_quoted(name)}, '{'StartTimestamp' if i == each.time else column['type']}']"
                        for i, (name, column) in enumerate(zip(names, each.columns)))
    order = f", lateness=[{lateness}, 'NANOSECONDS']" if lateness and each.time is not None else ""
    rows = f"INPUT({{schema=[{columns}], baseTimeUnit='{_UNITS[each.unit]}'{order}}})"
    if names != [column["name"] for column in each.columns]:
        counts_units = f' * duration("{each.unit}ns")'
        entries = ", ".join(f"['{name}{counts_units if column['is_duration'] else ''}', {_quoted(column['name'])}]"
                            for name, column in zip(names, each.columns))
        rows = f"MAP({{expressions=[{entries}]}}, {rows})"
    return f"{each.name} ::= {rows}\n"


def runs_of(batch: Any, column: str) -> Iterator[tuple[int, Any]]:
    """Each value of a sorted column, with its rows."""
    runs = pyarrow.compute.run_end_encode(batch[column])
    ends = runs.run_ends.to_pylist()
    for value, begin, end in zip(runs.values.to_pylist(), [0, *ends], ends):
        yield value, batch[begin:end]


def _warn_unless_told(text: str) -> None:
    """Each micro-batch resumes, and the first has warned of growth."""
    if not text.startswith("Resum"):
        warn_unless_of_growth(text)


class Part:
    def __init__(self, job: Job, *, state: bytes | None = None, lateness: int = 0,
                 starts: Mapping[str, int | None] | None = None) -> None:
        """Only the results within `starts`, which may have "from" and "until", are given."""
        self._job = job
        self._schema = to_arrow_schema(job.schema)
        self.engine = Engine(threads=1, functions=job.functions, state=state, later_queries=False,
                             on_message=log_warning if job.is_streaming and not state else _warn_unless_told)
        self.engine.add("".join(_declaration(each, lateness) for each in job.inputs), language="pql")
        self._query = self.engine._add(job.query, job.parameters, {"final": job.final, **(starts or {})})
        self._inputs = [self.engine.input(each.name) for each in job.inputs]
        for number, each in enumerate(job.inputs):
            if each.whole is not None and not state:
                self.push(number, each.whole)
                self.end(number)

    def push(self, number: int, rows: Any) -> None:
        each = self._job.inputs[number]
        shipped, unread = each.shipped(number), pyarrow.nulls(rows.num_rows)
        columns = [rows[shipped[i]] if i in shipped else unread for i in range(len(each.columns))]
        self._inputs[number].push(pyarrow.table(columns, names=_pushed_names(each)))

    def heartbeat(self, number: int, nanoseconds: int) -> None:
        self._inputs[number].heartbeat(numpy.datetime64(nanoseconds, "ns"))

    def end(self, number: int) -> None:
        self._inputs[number].end()

    def results(self) -> Iterator[Any]:
        if rows := self._query.take():
            yield from rows.to_arrow().rename_columns(self._schema.names).cast(self._schema, safe=False).to_batches()
