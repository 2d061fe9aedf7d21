"""Runs a query inside Spark's executors, each on a part of the rows."""
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from nostos._engine import Parameters
from nostos._functions import Function
from nostos._sql import Plan, Table
from nostos.spark import _batch, _streaming
from nostos.spark._job import plan_job

__all__ = ["explain", "sql"]


def sql(query: str, parameters: Parameters = (), /, *, final: bool | None = None, functions: Iterable[Function] = (),
        partitions: int | None = None, lateness: timedelta = timedelta(0), **tables: Any) -> Any:
    """Returns a DataFrame. Each further keyword names an input: a DataFrame, or a `nostos.Table` of one.

    `partitions` is by default spark.sql.shuffle.partitions. Results are final unless an input is streaming, and then
    `lateness` is how far out of order its rows may be.
    """
    inputs = {name: Table.of(given) for name, given in tables.items()}
    job = plan_job(query, parameters, final, list(functions), inputs)
    frames = [inputs[each.name].data for each in job.inputs]
    parts = partitions or int(frames[0].sparkSession.conf.get("spark.sql.shuffle.partitions"))
    rows = _streaming.run(job, frames, parts, lateness) if job.is_streaming else _batch.run(job, frames, parts)
    return rows.toDF(*job.names)


def explain(query: str, parameters: Parameters = (), /, *, final: bool | None = None,
            functions: Iterable[Function] = (), **tables: Any) -> Plan:
    """How `sql` would divide the rows."""
    inputs = {name: Table.of(given) for name, given in tables.items()}
    return Plan(plan_job(query, parameters, final, list(functions), inputs).summary())
