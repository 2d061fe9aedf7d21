"""The columns of a Spark DataFrame, as the planner is to see them."""
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow
from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from nostos._errors import DataError
from nostos._sql import Table


def by_position(frame: Any) -> Any:
    """Spark cannot tell columns apart whose names differ at most in case."""
    return frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))


def column_at(place: int, members: Sequence[str]) -> Any:
    """Of a frame `by_position`."""
    column = F.col(f"c{place}")
    for member in members:
        column = column.getField(member)
    return column


def _arrow_type(kind: Any) -> Any:
    if isinstance(kind, T.StructType):
        return pyarrow.struct([(field.name, _arrow_type(field.dataType)) for field in kind])
    try:
        return to_arrow_type(kind)
    except PySparkException:
        # Nostos lacks this too, and so refuses the column only if it is read.
        return pyarrow.binary()


def _leaves(kind: Any, members: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(kind, T.StructType):
        for field in kind:
            yield from _leaves(field.dataType, (*members, field.name))
    else:
        yield members, kind


def _time_of(name: str, table: Table) -> str | None:
    """As on one machine, the first column of timestamps, or else of dates, that has a time in every row."""
    frame = table.data
    if frame.isStreaming or table.time == "":
        return table.time
    rows = by_position(frame)
    columns = [(".".join((field.name, *members)), column_at(place, members), kind)
               for place, field in enumerate(frame.schema) for members, kind in _leaves(field.dataType)]

    def is_whole(column: Any, kind: Any) -> bool:
        unfit = column.isNull()
        if isinstance(kind, (T.TimestampType, T.TimestampNTZType, T.DateType)):
            unfit |= ~column.between(F.lit("1685-01-01").cast(kind), F.lit("2255-01-01").cast(kind))
        return bool(rows.where(unfit).isEmpty())

    if table.time is not None:
        if not all(is_whole(column, kind) for title, column, kind in columns if title.lower() == table.time.lower()):
            raise DataError(f"the time of {name}, column {table.time}: it has nulls, or times outside 1685 to 2254")
        return table.time
    return next((title for wanted in ((T.TimestampType, T.TimestampNTZType), T.DateType)
                 for title, column, kind in columns if isinstance(kind, wanted) and is_whole(column, kind)), "")


def without_rows(name: str, table: Table) -> Table:
    """What the planner gets in its place."""
    schema = pyarrow.schema(_arrow_type(table.data.schema))
    return Table(pyarrow.RecordBatchReader.from_batches(schema, []), time=_time_of(name, table), unit=table.unit)
