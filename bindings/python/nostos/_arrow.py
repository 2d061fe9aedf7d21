"""Arrow's C structures, and the capsules in which Python libraries exchange them."""
import ctypes
import sys
import threading
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, addressof, c_char_p, c_int, c_int64, c_void_p, py_object
from datetime import timedelta
from typing import Any, Protocol

from nostos._errors import IoError, UsageError
from nostos._foreign import table_of_pandas
from nostos._values import EPOCH

_RELEASE = CFUNCTYPE(None, c_void_p)
_GET = CFUNCTYPE(c_int, c_void_p, c_void_p)
_STREAM = b"arrow_array_stream"
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


class ArrowStream(Protocol):
    """A pandas, Polars, pyarrow or DuckDB table, among others."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class _Owned(ctypes.Structure):
    """It releases what it holds, unless it only views memory that is another's."""

    def __del__(self, address: Any = addressof) -> None:
        if self._b_needsfree_ and self.release:
            self.release(address(self))


class Schema(_Owned):
    pass


class Array(_Owned):
    pass


Schema._fields_ = [("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p), ("flags", c_int64),
                   ("n_children", c_int64), ("children", POINTER(POINTER(Schema))), ("dictionary", c_void_p),
                   ("release", _RELEASE), ("private_data", c_void_p)]
Array._fields_ = [("length", c_int64), ("null_count", c_int64), ("offset", c_int64), ("n_buffers", c_int64),
                  ("n_children", c_int64), ("buffers", POINTER(c_void_p)), ("children", POINTER(POINTER(Array))),
                  ("dictionary", c_void_p), ("release", _RELEASE), ("private_data", c_void_p)]


class Stream(_Owned):
    _fields_ = [("get_schema", _GET), ("get_next", _GET), ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
                ("release", _RELEASE), ("private_data", c_void_p)]

    @staticmethod
    def of(data: ArrowStream) -> "Stream":
        stream = Stream()
        move_stream(data, addressof(stream))
        return stream

    def _check(self, status: int) -> None:
        if status != 0:
            raise IoError((self.get_last_error(addressof(self)) or b"the Arrow stream failed").decode(errors="replace"))

    def schema(self) -> Schema:
        schema = Schema()
        self._check(self.get_schema(addressof(self), addressof(schema)))
        return schema

    def batches(self) -> Iterator[Array]:
        while True:
            array = Array()
            self._check(self.get_next(addressof(self), addressof(array)))
            if not array.release:
                return
            yield array


def move_stream(data: ArrowStream, address: int) -> None:
    if not hasattr(data, "__arrow_c_stream__"):
        raise UsageError(f"expected a table with __arrow_c_stream__, not a {type(data).__name__}")
    if isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        data = table_of_pandas(data)
    capsule = data.__arrow_c_stream__()
    source = _pointer_in(capsule, _STREAM)
    ctypes.memmove(address, source, ctypes.sizeof(Stream))
    ctypes.memset(source, 0, ctypes.sizeof(Stream))


def pointers_in(capsules: tuple[object, object]) -> tuple[c_void_p, c_void_p]:
    """Of what __arrow_c_array__ gives."""
    return c_void_p(_pointer_in(capsules[0], b"arrow_schema")), c_void_p(_pointer_in(capsules[1], b"arrow_array"))


_lent: list[tuple[object, Stream]] = []
_lending = threading.Lock()


def capsule_of(stream: Stream) -> object:
    """A destructor in Python would lose an exception that is on its way. So streams are kept here, and one whose
    capsule nobody holds any more goes at the next call."""
    capsule = _new_capsule(addressof(stream), _STREAM, None)
    with _lending:
        _lent[:] = [entry for entry in _lent if sys.getrefcount(entry[0]) > 2] + [(capsule, stream)]
    return capsule


def values_of(array: Array, arrow_format: bytes) -> list[Any]:
    """For the few formats that Nostos gives, which have no offset."""
    count = array.length

    def bits(buffer: int) -> list[bool]:
        packed = ctypes.string_at(array.buffers[buffer], (count + 7) // 8)
        return [bool(packed[row >> 3] >> (row & 7) & 1) for row in range(count)]

    def words(code: Any, length: int) -> list[Any]:
        return list(memoryview(ctypes.string_at(array.buffers[1], 8 * length)).cast(code))

    if arrow_format == b"b":
        values: list[Any] = bits(1)
    elif arrow_format == b"U":
        ends = words("q", count + 1)
        chars = ctypes.string_at(array.buffers[2], ends[-1])
        values = [chars[begin:end].decode(errors="replace") for begin, end in zip(ends, ends[1:])]
    else:
        values = words("d" if arrow_format == b"g" else "q", count)
    if arrow_format.startswith(b"ts"):
        values = [EPOCH + timedelta(microseconds=value // 1000) for value in values]
    return [value if is_valid else None for value, is_valid in zip(values, bits(0))] if array.null_count else values
