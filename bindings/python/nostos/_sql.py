"""One query over dataframes and files, from beginning to end."""
from collections.abc import Iterable, Mapping
from typing import Any

from nostos._engine import Engine, Language, Parameters, log_warning
from nostos._functions import Function
from nostos._rows import Rows


class Table:
    """An input with settings.

    `time` names the column that gives each row's start, and "" makes it a table without time. By default that is the
    first column of times that has no null. `unit`, such as "SECONDS", is what a number means as a time or a duration.
    """

    def __init__(self, data: Any, *, time: str | None = None, unit: str | None = None) -> None:
        self.data = data
        self.time = time
        self.unit = unit

    @staticmethod
    def of(given: Any) -> "Table":
        return given if isinstance(given, Table) else Table(given)


class Plan(str):
    """A plan as text."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from html import escape
        return f"<pre>{escape(self)}</pre>"


def warn_unless_of_growth(text: str) -> None:
    """Over input that ends, all state is bounded."""
    if "grows without bound" not in text:
        log_warning(text)


def add_tables(engine: Engine, tables: Mapping[str, Any]) -> None:
    for name, given in tables.items():
        table = Table.of(given)
        engine.add_table(name, table.data, time=table.time, unit=table.unit)


def sql(query: str, parameters: Parameters = (), /, *, final: bool = True, intervals: bool = False,
        language: Language = "sql", functions: Iterable[Function] = (), threads: int = 0, memory_limit: int = 0,
        **tables: Any) -> Rows:
    """Runs a query to the end of its input, and returns its one result.

    Each further keyword names an input: a `Table`, or anything with `__arrow_c_stream__`. `parameters` give `$name` or
    `$1`. Without `final`, the rows that later input revises are there too.
    """
    with Engine(threads=threads, memory_limit=memory_limit, functions=functions, later_queries=False,
                on_message=warn_unless_of_growth) as engine:
        add_tables(engine, tables)
        running = engine._add(query, parameters, {"language": language, "final": final, "intervals": intervals,
                                                  "one_result": True})
        try:
            engine.drain()
        except KeyboardInterrupt:
            # Nobody will take the result.
            engine._interrupt(discard=True)
            raise
    return running.take()


def explain(query: str, parameters: Parameters = (), /, *, final: bool = True, intervals: bool = False,
            language: Language = "sql", functions: Iterable[Function] = (), threads: int = 0, memory_limit: int = 0,
            **tables: Any) -> Plan:
    """What `sql` would run, before and after the optimizer."""
    with Engine(threads=threads, memory_limit=memory_limit, functions=functions, later_queries=False) as engine:
        add_tables(engine, tables)
        options = {"language": language, "final": final, "intervals": intervals}
        return Plan(engine._describe("plan", query, parameters, options, {})[0])
