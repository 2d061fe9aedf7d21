from collections.abc import Callable, Sequence
from ctypes import c_int, c_void_p
from typing import Any

from nostos import _arrow
from nostos._library import FUNCTION, Callbacks, Handle, checked, text_argument
from nostos._rows import Rows
from nostos._values import Values, type_code


class Function:
    """A Python function that queries can call, a batch at a time.

    It gets a list for each parameter, or with `arrow` a pyarrow array, and returns as many results in a sequence or an
    Arrow array. Rows with a null argument are left out, and give null. Several threads may call it, and the same
    arguments must always give the same result.
    """

    def __init__(self, function: Callable[..., Any], parameters: Sequence[type], returns: type, *,
                 name: str | None = None, arrow: bool = False) -> None:
        self.name = text_argument(name or function.__name__, "a function's name")
        self._function = function
        self._parameters = [type_code(kind) for kind in parameters]
        self._returns = type_code(returns)
        self._arrow = arrow

    def _add_to(self, options: Handle, callbacks: Callbacks) -> None:
        types = (c_int * len(self._parameters))(*self._parameters)
        checked("options_add_function", options, self.name, types, len(types), self._returns,
                callbacks.wrap(FUNCTION, self._run), None)

    def _run(self, arguments: int, call: int) -> None:
        rows = Rows(Handle("rows", arguments))
        columns = [column.chunk(0) for column in rows.to_arrow().columns] if self._arrow else next(rows._batches())
        results = self._function(*columns)
        if hasattr(results, "combine_chunks"):
            results = results.combine_chunks()
        if hasattr(results, "__arrow_c_array__"):
            capsules = results.__arrow_c_array__()
            checked("call_return_arrow", c_void_p(call), *_arrow.pointers_in(capsules))
        else:
            values = Values(results)
            checked("call_return_values", c_void_p(call), values, values.count)
