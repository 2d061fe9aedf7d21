from collections.abc import Iterator
from ctypes import byref
from datetime import datetime
from itertools import islice
from typing import Any

from nostos import _arrow
from nostos._library import Handle, call, checked

_TYPES = {b"b": bool, b"l": int, b"g": float, b"U": str}
_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 60


def _cell(value: object) -> str:
    text = "null" if value is None else str(value.replace(tzinfo=None) if isinstance(value, datetime) else value)
    text = text if text.isprintable() else repr(text)[1:-1]
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS - 1] + "…"


def _distinct(names: list[str]) -> list[str]:
    """A name that comes again gets a number, as in x_1."""
    taken, keys = set(names), dict[str, None]()
    for name in names:
        key, number = name, 0
        while key in keys or (number and key in taken):
            number += 1
            key = f"{name}_{number}"
        keys[key] = None
    return list(keys)


class Rows:
    """Results, which any library that reads Arrow takes without a copy. Iterating gives a dict for each row."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def _export(self) -> _arrow.Stream:
        stream = _arrow.Stream()
        checked("rows_export", self._handle, byref(stream))
        return stream

    def _formats(self) -> list[tuple[str, bytes]]:
        schema = self._export().schema()
        children = [schema.children[i].contents for i in range(schema.n_children)]
        return [(child.name.decode(errors="replace"), child.format) for child in children]

    def _batches(self) -> Iterator[list[list[Any]]]:
        """The columns of each."""
        formats = self._formats()
        for batch in self._export().batches():
            yield [_arrow.values_of(batch.children[i].contents, form) for i, (_, form) in enumerate(formats)]

    @property
    def stream(self) -> str:
        """The name of the result that they are of."""
        return str(call("rows_name", self._handle).decode(errors="replace"))

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self._formats()]

    @property
    def types(self) -> list[type]:
        return [_TYPES.get(form, datetime) for _, form in self._formats()]

    def __len__(self) -> int:
        return int(call("rows_count", self._handle))

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        """Times are datetimes in UTC, cut to microseconds."""
        for columns in self._batches():
            yield from zip(*columns)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        names = _distinct(self.columns)
        return (dict(zip(names, row)) for row in self.tuples())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _arrow.capsule_of(self._export())

    def to_pylist(self) -> list[dict[str, Any]]:
        return list(self)

    def to_arrow(self) -> Any:
        import pyarrow
        return pyarrow.RecordBatchReader.from_stream(self).read_all()

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        import polars
        return polars.DataFrame(self)

    def _preview(self) -> tuple[list[list[str]], str]:
        lines = [list(map(_cell, row)) for row in [self.columns, *islice(self.tuples(), _SHOWN_ROWS)]]
        count = len(self)
        remark = f", of which {_SHOWN_ROWS} are shown" if count > _SHOWN_ROWS else ""
        return lines, "1 row" if count == 1 else f"{count:,} rows{remark}"

    def __repr__(self) -> str:
        lines, footer = self._preview()
        widths = [max(map(len, column)) for column in zip(*lines)]
        aligners = [str.rjust if kind in (int, float) else str.ljust for kind in self.types]
        table = ["  ".join(align(cell, width) for align, cell, width in zip(aligners, line, widths)).rstrip()
                 for line in lines]
        return "\n".join([*table, f"({footer})"])

    def _repr_html_(self) -> str:
        from html import escape
        (names, *lines), footer = self._preview()
        head = "".join(f"<th>{escape(name)}<br><small>{kind.__name__}</small></th>"
                       for name, kind in zip(names, self.types))
        body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in line) + "</tr>" for line in lines)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table><small>{footer}</small>"
