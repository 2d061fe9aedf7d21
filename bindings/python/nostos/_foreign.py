"""Columns of other libraries that have no plain Arrow type."""
from typing import Any

from nostos._errors import DataError


def several_types() -> Any:
    """The type for a column whose values have no common one. It is refused, but only if a query reads it."""
    import pyarrow
    return pyarrow.sparse_union([pyarrow.field("value", pyarrow.null())])


def table_of_pandas(frame: Any) -> Any:
    """A Period becomes its start, where pyarrow would give its ordinal."""
    import pandas
    import pyarrow

    frame = frame.copy(deep=False)
    if isinstance(frame.index, pandas.PeriodIndex):
        frame.index = frame.index.to_timestamp()
    if not frame.columns.is_unique:
        raise DataError(f"the frame has several columns called {frame.columns[frame.columns.duplicated()][0]!r}")
    for name, kind in frame.dtypes.items():
        if isinstance(kind, pandas.PeriodDtype):
            frame[name] = frame[name].dt.to_timestamp()
    failures = (pyarrow.ArrowException, OverflowError)
    try:
        return pyarrow.Table.from_pandas(frame)
    except failures:
        mixed = []
    for place, name in enumerate(frame.columns):
        try:
            pyarrow.array(frame[name], from_pandas=True)
        except failures:
            frame[name] = None
            mixed.append(place)
    table = pyarrow.Table.from_pandas(frame)
    for place in mixed:
        table = table.set_column(place, table.field(place).name, pyarrow.nulls(len(table), several_types()))
    return table
