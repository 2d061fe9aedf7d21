"""Python's values as arrays of nostos_value."""
import ctypes
import struct
from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone
from typing import Any

from nostos._errors import DataError, UsageError

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
TYPES: dict[type, int] = {bool: 1, int: 2, float: 3, str: 4, datetime: 5}
_NULL, _BOOLEAN, _LONG, _DOUBLE, _STRING, _TIMESTAMP = range(6)
_VALUE = struct.Struct("qqdP")


def type_code(kind: type) -> int:
    if kind not in TYPES:
        raise UsageError(f"a type is bool, int, float, str or datetime, not {kind!r}")
    return TYPES[kind]


def nanoseconds(length: timedelta) -> int:
    return length // timedelta(microseconds=1) * 1000


def _instant(day: date) -> int:
    time = day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
    since = (time if time.tzinfo else time.replace(tzinfo=timezone.utc)) - EPOCH
    return nanoseconds(since) + int(getattr(time, "nanosecond", 0))


class Values:
    """It stands for the array as an argument."""

    def __init__(self, values: Iterable[object]) -> None:
        self._texts: list[bytes] = []
        self._as_parameter_ = b"".join(map(self._packed, values))
        self.count = len(self._as_parameter_) // _VALUE.size

    def _packed(self, value: Any) -> bytes:
        if isinstance(value, float):
            return _VALUE.pack(_DOUBLE, 0, value, 0)
        if isinstance(value, str):
            text = value.encode()
            self._texts.append(text)
            return _VALUE.pack(_STRING, len(text), 0, ctypes.cast(ctypes.c_char_p(text), ctypes.c_void_p).value)
        if isinstance(value, int):
            return self._integer(_BOOLEAN if isinstance(value, bool) else _LONG, value, value)
        if value is None or type(value).__name__ in ("NAType", "NaTType"):
            return _VALUE.pack(_NULL, 0, 0, 0)
        if isinstance(value, date):
            return self._integer(_TIMESTAMP, _instant(value), value)
        if type(value).__name__ == "Decimal":
            return self._packed(float(value))
        if type(value).__name__ == "datetime64" and value == value:
            return self._integer(_TIMESTAMP, value.astype("datetime64[ns]").item(), value)
        if type(value).__module__ == "numpy" and value.ndim == 0 and value.dtype.kind in "biufM":
            return self._packed(value.item())
        raise DataError(f"a value is None, a bool, a number, a str or a datetime, not a {type(value).__name__}")

    @staticmethod
    def _integer(code: int, number: int, value: object) -> bytes:
        if not -2**63 <= number < 2**63:
            raise DataError(f"{value!r} is out of range")
        return _VALUE.pack(code, number, 0, 0)
