from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import byref
from datetime import datetime
from typing import Any

from nostos import _arrow
from nostos._errors import DataError, Full, UsageError
from nostos._library import Callbacks, Handle, call, checked, made, text_argument
from nostos._rows import Rows
from nostos._values import Values

Row = Mapping[str, object] | Sequence[object]


def _is_row(data: object) -> bool:
    return isinstance(data, (Mapping, tuple, list))


class Input:
    """Where rows go into a stream that was declared without a transport. Any thread may use it."""

    def __init__(self, handle: Handle, callbacks: Callbacks, raise_failure: Callable[[], None]) -> None:
        self._handle = handle
        self._callbacks = callbacks
        self._raise_failure = raise_failure
        self.columns = Rows(made("rows", "input_columns", handle)).columns
        self._places = {name.lower(): place for place, name in enumerate(self.columns)}

    @property
    def position(self) -> str | None:
        """That of the last push which the recovered checkpoint holds. Resend what came after it."""
        position = call("input_position", self._handle)
        return None if position is None else str(position.decode())

    def push(self, data: _arrow.ArrowStream | Row | Iterable[Row], *, position: str | None = None) -> None:
        """Takes a row as a dict or a tuple, several rows, or an Arrow table. It waits while the plan is behind.

        `position` is your own place in your data after this push, which checkpoints keep.
        """
        if position is not None:
            text_argument(position, "a position")
        if hasattr(data, "__arrow_c_stream__"):
            table: Any = data
            self._push_arrow(_arrow.Stream.of(table), position)
            return
        given: Any = data
        is_one = isinstance(given, Mapping) or (_is_row(given) and len(given) > 0 and not _is_row(given[0]))
        values = Values(value for row in ([given] if is_one else given) for value in self._values_of(row))
        self._send(lambda wait: checked("input_push_values", self._handle, values, values.count, wait, position))

    def heartbeat(self, time: datetime | int) -> None:
        """Promises that no later row starts before this, so that windows close. A number counts base units."""
        self._send(lambda wait: checked("input_heartbeat", self._handle, Values([time]), wait))

    def end(self) -> None:
        """Closes all its windows."""
        checked("input_end", self._handle)

    def _values_of(self, row: Row) -> Sequence[object]:
        if not isinstance(row, Mapping):
            if not _is_row(row) or len(row) != len(self.columns):
                raise DataError(f"a row has the columns {', '.join(self.columns)}, but got {row!r:.200}")
            return row
        values: list[object] = [None] * len(self.columns)
        for name, value in row.items():
            if name.lower() not in self._places:
                raise DataError(f"unknown column {name!r}; there are {', '.join(self.columns)}")
            values[self._places[name.lower()]] = value
        return values

    def _push_arrow(self, stream: _arrow.Stream, position: str | None) -> None:
        schema = stream.schema()
        batches = stream.batches()
        batch = next(batches, None)
        if batch is None:
            self.push([], position=position)
        while batch is not None:
            # The position must come with the last rows, or a checkpoint could hold one without the other.
            following = next(batches, None)
            arguments, reached = (byref(schema), byref(batch)), position if following is None else None
            self._send(lambda wait: checked("input_push_arrow", self._handle, *arguments, wait, reached))
            batch = following

    def _send(self, send: Callable[[bool], None]) -> None:
        try:
            try:
                send(False)
                return
            except Full:
                pass
            self._callbacks.waiting(lambda: send(True))
            return
        except UsageError as error:
            refusal = error
        self._raise_failure()
        raise refusal
