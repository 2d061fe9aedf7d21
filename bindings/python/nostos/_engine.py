import atexit
import json
import logging
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from ctypes import byref, c_int, c_size_t, c_void_p, string_at
from datetime import timedelta
from itertools import count
from typing import Any, Literal

from nostos import _arrow, _parquet
from nostos._errors import UsageError
from nostos._functions import Function
from nostos._input import Input, Row
from nostos._library import (LISTENER, ON_ROWS, PARQUET_READER, Callbacks, Handle, call, checked, made, settings,
                             text_argument, text_from)
from nostos._rows import Rows
from nostos._values import Values, nanoseconds

Parameters = Mapping[str, object] | Sequence[object]
Language = Literal["sql", "pql"]

_PATIENCE = nanoseconds(timedelta(milliseconds=50))
# What an engine gets, after Ctrl-C, to finish the work that it has accepted.
_GRACE_SECONDS = 1.0
_LOSSES = {"late": "late rows were dropped", "malformed": "malformed records were dropped",
           "lost": "messages were lost",
           "empty": "rows were dropped for ending no later than they start", "undelivered": "rows were not delivered",
           "failed_values": "values became null through an overflow or a failed conversion"}
_open_engines: set["Engine"] = set()


def log_warning(text: str) -> None:
    logging.getLogger("nostos").warning("%s", text)


def _query_handle(script: str, parameters: Parameters, options: Mapping[str, object]) -> Handle:
    if isinstance(parameters, (str, bytes)):
        raise UsageError("parameters are a list or a dict, also if there is only one")
    handle = made("query", "query_new", text_argument(script, "a query"), settings(options))
    for name, value in parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters, 1):
        checked("query_bind", handle, str(name), Values([value]))
    return handle


class Query:
    """A running query. Unless it has a callback, its results wait in memory until they are taken or iterated over."""

    def __init__(self, engine: "Engine", options: Mapping[str, object],
                 on_rows: Callable[[Rows], object] | None) -> None:
        self.name = str(options["name"])
        self._engine = engine
        self._options = options
        self._callback = None if on_rows is None else engine._callbacks.wrap(ON_ROWS, _deliverer(on_rows))
        # After a replacement, the earlier versions stay until their results are taken.
        self._versions: list[Handle] = []
        self._is_removed = False

    def _run(self, verb: str, script: str, parameters: Parameters) -> None:
        handle = _query_handle(script, parameters, self._options)
        if self._callback:
            call("query_on_rows", handle, self._callback, None)
        self._engine._wait_for(verb, handle)
        self._versions = [*self._versions[:0 if self._callback else None], handle]

    def replace(self, script: str, parameters: Parameters = ()) -> None:
        """Swaps in an edited script between two rows. Unchanged operators keep their state."""
        self._run("replace", script, parameters)

    def remove(self) -> None:
        self._engine._wait_for("remove", self.name)
        self._is_removed = True

    def take(self) -> Rows:
        """The results that are waiting, as far as they are of one stream and one version. There may be none."""
        while len(self._versions) > 1 and not call("query_await", self._versions[0], 0):
            del self._versions[0]
        return Rows(made("rows", "query_take", self._versions[0]))

    def _await_rows(self) -> bool:
        """Waits for a moment, and takes nothing. False if no rows will ever come."""
        if self._callback:
            raise UsageError("this query's results go to its callback")
        is_over = self._is_removed or self._engine._has_ended(0)
        if is_over and not self._is_removed:
            self._engine.flush()
        if any(call("query_await", version, 0) for version in self._versions):
            return True
        call("query_await", self._versions[-1], 0 if is_over else _PATIENCE)
        return not is_over

    def __iter__(self) -> Iterator[Rows]:
        """Batches of results, until the query is removed or its engine ends."""
        while self._await_rows():
            if rows := self.take():
                yield rows

    async def __aiter__(self) -> AsyncIterator[Rows]:
        import asyncio
        while await asyncio.to_thread(self._await_rows):
            if rows := self.take():
                yield rows


def _deliverer(on_rows: Callable[[Rows], object]) -> Callable[[int], object]:
    return lambda rows: on_rows(Rows(Handle("rows", rows)))


class Engine:
    """Runs continuous queries until it is closed, or the program ends. Any thread may use it.

    `state` resumes from what `save` gave, and b"" begins afresh. Without `later_queries`, none can be added or replaced
    after the first push or wait, and sources decode only the columns that are read.
    """

    def __init__(self, *, threads: int = 0, memory_limit: int = 0, functions: Iterable[Function] = (),
                 state_dir: str | os.PathLike[str] | None = None, checkpoint_every: timedelta = timedelta(seconds=10),
                 state: bytes | None = None, later_queries: bool = True,
                 on_message: Callable[[str], object] = log_warning) -> None:
        self._callbacks = Callbacks()
        self._on_message = on_message
        self._inputs: dict[str, Input] = {}
        self._names = (f"query{number}" for number in count(1))
        self._losses_told: dict[tuple[int, str], int] = {}
        self._may_hold_old_losses = bool(state or state_dir)
        self._handle: Handle | None = None
        options = made("options", "options_new", settings({
            "threads": threads, "memory_limit": memory_limit, "state_dir": state_dir and os.fspath(state_dir),
            "checkpoint_every": nanoseconds(checkpoint_every), "later_queries": later_queries}))
        if state is not None:
            checked("options_set_state", options, bytes(state), len(state))
        for function in functions:
            function._add_to(options, self._callbacks)
        self._listener = LISTENER(lambda _, text: self._tell(text.decode(errors="replace")))
        call("options_on_message", options, self._listener, None)
        call("options_read_parquet", options, self._callbacks.wrap(PARQUET_READER, _parquet.read), None)
        self._handle = made("engine", "engine_new", options)
        _open_engines.add(self)

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.close()
        elif isinstance(error, KeyboardInterrupt):
            self._close_in_haste()
        else:
            self._close_quietly()

    def _tell(self, text: str) -> None:
        if not self._callbacks.tell(self._on_message, text):
            self._interrupt(discard=False)

    def _interrupt(self, *, discard: bool) -> None:
        if handle := self._handle:
            checked("engine_interrupt", handle, discard)

    def _live(self) -> Handle:
        handle = self._handle
        if handle is None:
            raise UsageError("the engine is closed")
        return handle

    def _wait_for(self, verb: str, *arguments: object) -> None:
        handle = self._live()
        self._callbacks.waiting(lambda: checked("engine_" + verb, handle, *arguments))

    def _has_ended(self, patience: int) -> bool:
        handle, ended = self._handle, c_int(1)
        if handle:
            self._callbacks.waiting(lambda: checked("engine_await", handle, patience, byref(ended)))
        return bool(ended)

    def _describe(self, what: str, script: str, parameters: Parameters, options: Mapping[str, object],
                  asked: Mapping[str, object]) -> tuple[str, Rows]:
        """With no rows of its last result."""
        handle, query = self._live(), _query_handle(script, parameters, options)
        text = self._callbacks.waiting(lambda: text_from("engine_describe", handle, query, what, settings(asked)))
        return text, Rows(made("rows", "query_take", query))

    def _add(self, script: str, parameters: Parameters, options: Mapping[str, object],
             on_rows: Callable[[Rows], object] | None = None) -> Query:
        query = Query(self, {**options, "name": options.get("name") or next(self._names)}, on_rows)
        query._run("add", script, parameters)
        return query

    def add(self, script: str, parameters: Parameters = (), *, name: str | None = None,
            on_rows: Callable[[Rows], object] | None = None, language: Language = "sql", final: bool = False,
            intervals: bool = False) -> Query:
        """Runs a script, which may read the streams that earlier ones named. `parameters` give `$name` or `$1`.

        Callbacks run one at a time on a thread of the engine. An exception in one stops the engine, and is raised by
        whatever waits for it next.
        """
        options = {"name": name, "language": language, "final": final, "intervals": intervals}
        return self._add(script, parameters, options, on_rows)

    def add_table(self, name: str, data: _arrow.ArrowStream, *, time: str | None = None,
                  unit: str | None = None) -> None:
        """Lets queries read a dataframe. `time` and `unit` are as for `Table`."""
        self._wait_for("add_table", text_argument(name, "a table's name"), byref(_arrow.Stream.of(data)),
                       settings({"time": time, "unit": unit}))

    def input(self, name: str) -> Input:
        """A stream that a query has declared without a transport. It starts the engine."""
        found = self._inputs.get(text_argument(name, "an input's name").lower())
        if found is None:
            engine = self._live()
            if self._callbacks.is_inside:
                raise UsageError(f"a callback cannot open an input; call input({name!r}) once before")
            handle = self._callbacks.waiting(lambda: made("input", "engine_input", engine, name))
            if self._may_hold_old_losses:
                # What a checkpoint has counted was told by an earlier run.
                self._new_losses()
                self._may_hold_old_losses = False
            found = self._inputs[name.lower()] = Input(handle, self._callbacks, self._raise_failure)
        return found

    def _raise_failure(self) -> None:
        if not self._callbacks.is_inside:
            self.flush()

    def push(self, name: str, data: _arrow.ArrowStream | Row | Iterable[Row], *, position: str | None = None) -> None:
        """Short for `input(name).push(data)`."""
        self.input(name).push(data, position=position)

    def flush(self) -> None:
        """Returns when every result that the input so far determines has been delivered."""
        if self._handle:
            self._wait_for("flush")

    def wait(self) -> None:
        """Returns when every source has ended or the engine is closed, and everything has been delivered."""
        while not self._has_ended(20 * _PATIENCE):
            pass
        self.flush()
        self._callbacks.waiting(self._tell_losses)

    def drain(self) -> None:
        """Ends every input, which closes all windows, and waits for the other sources and the last results."""
        self._wait_for("drain")
        self._callbacks.waiting(self._tell_losses)

    def checkpoint(self) -> None:
        """Takes one now, in `state_dir`."""
        self._wait_for("checkpoint")

    def save(self) -> bytes:
        """A checkpoint as bytes. The engine must have been made with a `state`."""
        address, size = c_void_p(), c_size_t()
        self._wait_for("save", byref(address), byref(size))
        try:
            return string_at(address, size.value)
        finally:
            call("free", address)

    def statistics(self) -> list[dict[str, Any]]:
        """The figures of each source, operator and sink."""
        return list(json.loads(text_from("engine_statistics", self._live())))

    def estimate(self, script: str, rates: Mapping[str, float], parameters: Parameters = (), *,
                 language: Language = "sql") -> dict[str, Any]:
        """Predicts a script's latencies in seconds, from each source's rows a second. It runs nothing."""
        asked = {f"rate.{source}": rate for source, rate in rates.items()}
        return dict(json.loads(self._describe("estimate", script, parameters, {"language": language}, asked)[0]))

    def _new_losses(self) -> list[str]:
        texts, handle = [], self._handle
        for node in json.loads(text_from("engine_statistics", handle)) if handle else []:
            for key, text in _LOSSES.items():
                if node[key] > self._losses_told.get((node["id"], key), 0):
                    texts.append(f"{node['name']}: {text}: {node[key] - self._losses_told.get((node['id'], key), 0)}")
                    self._losses_told[node["id"], key] = node[key]
        return texts

    def _tell_losses(self) -> None:
        for text in self._new_losses():
            self._tell(text)

    def close(self) -> None:
        """Delivers what the input so far determines, takes a last checkpoint, and tells of any rows that were dropped.
        It closes no window. In a callback or function it only asks the engine to stop. Ctrl-C discards the rest."""
        handle = self._handle
        if handle is None:
            return
        if self._callbacks.is_inside:
            self._interrupt(discard=False)
            return

        def stop() -> None:
            try:
                checked("engine_stop", handle)
                self._tell_losses()
            finally:
                self._handle = None
                self._inputs.clear()
                _open_engines.discard(self)

        try:
            self._callbacks.waiting(stop)
        except KeyboardInterrupt:
            self._interrupt(discard=True)
            raise

    def _close_quietly(self) -> None:
        """While another exception is on its way."""
        with suppress(Exception):
            self.close()

    def _close_in_haste(self) -> None:
        """After Ctrl-C. The engine stays among the open ones until a function that is running has returned."""
        closing = threading.Thread(target=self._close_quietly, daemon=True)
        try:
            with suppress(RuntimeError):
                closing.start()
                closing.join(_GRACE_SECONDS)
        finally:
            if self._handle:
                self._interrupt(discard=True)
                self._tell("interrupted: the work that was not finished is discarded")

    def _close_at_exit(self) -> None:
        handle, known = self._handle, repr(self._callbacks.last_raised)
        try:
            if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) and not hasattr(sys, "ps1"):
                self._close_in_haste()
            else:
                self.close()
        except BaseException as error:
            if repr(error) != known:
                logging.getLogger("nostos").error("an engine that was not closed has failed", exc_info=error)
        finally:
            # A callback must not find the interpreter half gone.
            if handle:
                Handle("error", call("engine_stop", handle))


@atexit.register
def _stop_all() -> None:
    for engine in list(_open_engines):
        engine._close_at_exit()


os.register_at_fork(after_in_child=lambda: atexit.unregister(_stop_all))
