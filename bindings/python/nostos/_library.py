"""nostos.h, through ctypes, which releases the GIL for each call."""
import ctypes
import os
import threading
from collections.abc import Callable, Coroutine, Mapping
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any, TypeVar

from nostos import _errors

T = TypeVar("T")

_library = ctypes.CDLL(os.environ.get("NOSTOS_LIBRARY") or os.path.join(os.path.dirname(__file__),
                                                                        "native/libnostos.so"))

FUNCTION = CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_void_p)
PARQUET_READER = CFUNCTYPE(c_void_p, c_void_p, c_char_p, POINTER(c_char_p), c_void_p)
LISTENER = CFUNCTYPE(None, c_void_p, c_char_p)
ON_ROWS = CFUNCTYPE(c_void_p, c_void_p, c_void_p)

_ERRORS = {1: _errors.PlanError, 2: _errors.DataError, 3: _errors.IoError, 4: _errors.LimitError, 5: _errors.UsageError,
           6: _errors.CallbackError, 7: _errors.Full}
_RESULTS = {"error_kind": c_int, "error_message": c_char_p, "rows_count": c_size_t, "rows_name": c_char_p,
            "query_await": c_int, "input_position": c_char_p}


def _converted(argument: object) -> object:
    if isinstance(argument, str):
        if "\0" in argument:
            raise _errors.UsageError("a name or a script cannot hold a zero character")
        return argument.encode(errors="surrogateescape")
    return c_int64(argument) if isinstance(argument, int) else argument


def text_argument(value: object, what: str) -> str:
    """The library would take a number in its place for an address."""
    if not isinstance(value, str):
        raise _errors.UsageError(f"{what} is a str, not {value!r:.80}")
    return value


def call(name: str, *arguments: object) -> Any:
    function = getattr(_library, "nostos_" + name)
    function.restype = _RESULTS.get(name, c_void_p)
    return function(*map(_converted, arguments))


def checked(name: str, *arguments: object) -> None:
    """For a function that returns an error."""
    address = call(name, *arguments)
    if address:
        error = Handle("error", address)
        raise _ERRORS.get(call("error_kind", error),
                          _errors.Error)(call("error_message", error).decode(errors="replace"))


class Handle:
    """Owns a pointer, for which it stands as an argument."""

    def __init__(self, kind: str, address: int | None) -> None:
        self._free = getattr(_library, f"nostos_{kind}_free")
        self._as_parameter_ = c_void_p(address)

    def __del__(self) -> None:
        self._free(self._as_parameter_)

    def __reduce__(self) -> str:
        raise TypeError("this object lives in one process; of rows, pickle to_arrow() or to_pylist()")


def made(kind: str, name: str, *arguments: object) -> Handle:
    """For a function whose last argument gets a new handle."""
    handle = Handle(kind, None)
    checked(name, *arguments, byref(handle._as_parameter_))
    return handle


def text_from(name: str, *arguments: object) -> str:
    text = c_char_p()
    checked(name, *arguments, byref(text))
    copy = text.value or b""
    call("free", text)
    return copy.decode(errors="replace")


def settings(values: Mapping[str, object]) -> object:
    """Without those that are None."""
    texts: list[Any] = [_converted(str(part)) for pair in values.items() if pair[1] is not None for part in pair]
    return (c_char_p * (len(texts) + 1))(*texts)


def interruptibly(work: Callable[[], T]) -> T:
    """Python sees Ctrl-C only between calls, so the main thread leaves a call that may take long to another."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    results: list[T] = []
    errors: list[BaseException] = []
    done = threading.Event()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        done.set()

    try:
        threading.Thread(target=run, daemon=True).start()
    except RuntimeError:
        # Some Pythons start no thread once the program has ended.
        run()
    # The signal may reach another thread, and then wakes no wait of this one.
    while not done.wait(0.1):
        pass
    if errors:
        raise errors.pop()
    return results[0]


class Callbacks:
    """Keeps an engine's callbacks alive, and carries their exceptions across the library."""

    def __init__(self) -> None:
        self._kept: list[object] = []
        self._raised: list[BaseException] = []
        self._active = threading.local()
        self._listeners_failure: BaseException | None = None
        self.last_raised: BaseException | None = None

    @property
    def is_inside(self) -> bool:
        return bool(getattr(self._active, "inside", False))

    def _run(self, callback: Callable[..., object], *arguments: object) -> None:
        was_inside, self._active.inside = self.is_inside, True
        try:
            if isinstance(result := callback(*arguments), Coroutine):
                result.close()
                raise _errors.UsageError("a callback cannot be async; use `async for` on its query")
        finally:
            self._active.inside = was_inside

    def wrap(self, prototype: Any, callback: Callable[..., object]) -> object:
        def guarded(_data: object, *arguments: object) -> int | None:
            try:
                self._run(callback, *arguments)
                return None
            except BaseException as error:
                self._raised.append(error)
                message = f"{len(self._raised) - 1}: {error!r}".encode(errors="replace")
                return int(call("error_new", message))

        self._kept.append(prototype(guarded))
        return self._kept[-1]

    def tell(self, listener: Callable[[str], object], text: str) -> bool:
        """False if it has failed. It cannot say so to the library, so every later wait raises that."""
        try:
            self._run(listener, text)
        except BaseException as error:
            self._listeners_failure = self._listeners_failure or error
        return self._listeners_failure is None

    def waiting(self, work: Callable[[], T]) -> T:
        """As `interruptibly`, but a callback's failure is raised as what it was."""
        if self.is_inside:
            raise _errors.UsageError("a callback or function cannot wait for its engine, which waits for it")
        try:
            result = interruptibly(work)
            if self._listeners_failure is None:
                return result
            failure = self._listeners_failure
        except _errors.Error as error:
            number = str(error).partition(":")[0]
            is_own = isinstance(error, _errors.CallbackError) and number.isdigit()
            failure = self._raised[int(number)] if is_own else self._listeners_failure or error
        self.last_raised = failure
        raise failure
