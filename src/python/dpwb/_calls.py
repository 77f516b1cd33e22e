"""Calls into libdpwb, and what they return."""

import ctypes
import html
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from . import _native as native
from ._arguments import Arguments, Handle
from ._names import OPTIONS, RECORD, WORDS
from ._native import Value, interpreter, library

_POLL_MILLISECONDS = 50  # between looks for Ctrl-C
_FOR_EVER = 2**31 - 1
_OWN_NAMES = {python: own for own, python in OPTIONS.items()}
_turn = threading.Lock()


class Error(ValueError):
    """dpwb has refused the data or an option, or has found no fit."""


class Note(UserWarning):
    """Something that dpwb has noticed or decided, which the program would print."""


class Codes(NamedTuple):
    """Labels, each as a position among the levels, or -1 if it is missing."""

    positions: NDArray[np.int32]
    levels: list[Any]

    def values(self) -> NDArray[Any]:
        has_gaps = self.positions.min(initial=0) < 0
        used = self.levels[: self.positions.max(initial=0) + 1]  # an unused "outlier" comes last
        is_numeric = not has_gaps and not any(isinstance(level, str) for level in used)
        levels = np.array(used) if is_numeric else np.array([*used, None], object)
        return levels.take(self.positions)


def _bytes(value: Value) -> bytes:
    return ctypes.string_at(value.data, value.length)


def _array(value: Value, dtype: DTypeLike, size: int) -> NDArray[Any]:
    array = np.empty(size, dtype)
    ctypes.memmove(array.ctypes.data, value.data, array.nbytes)
    return array


def read_codes(value: Value, lent: list[NDArray[Any]]) -> Codes:
    if value.kind == native.NUMBERS:  # labels that Lua holds as a plain list
        numbers, places = np.unique(read(value, lent), return_inverse=True)
        return Codes(places.astype(np.int32), numbers.tolist())
    positions = _array(value, np.int32, value.length)
    levels = [read(value.items[i], lent) for i in range(value.count)]
    return Codes(positions, levels or list(range(1, positions.max(initial=0) + 2)))


def read(value: Value, lent: list[NDArray[Any]]) -> Any:
    match value.kind:
        case native.NOTHING:
            return None
        case native.BOOLEAN:
            return bool(value.integer)
        case native.INTEGER:
            return value.integer
        case native.NUMBER:
            return value.number
        case native.TEXT:
            return _bytes(value).decode(errors="replace")
        case native.NUMBERS:
            numbers = _array(value, np.float64, value.length)
            is_whole = value.is_whole and not np.isnan(numbers).any()
            return numbers.astype(np.int64) if is_whole else numbers
        case native.CODES:
            return read_codes(value, lent).values()
        case native.MATRIX:
            cells = _array(value, np.float64, value.length * value.count)
            return cells.reshape(value.length, value.count)
        case native.OBJECT:
            kind = _bytes(value).decode()
            return (Figure if kind == "figure" else Result)(Handle(value.integer, lent), kind)
    items = value.items[: value.count]
    if value.kind == native.LIST:
        return [read(item, lent) for item in items]
    record = {item.name.decode(errors="replace"): read(item, lent) for item in items}
    return pd.DataFrame(record, copy=False) if value.kind == native.FRAME else record


def _run(name: bytes, arguments: Value) -> int:
    """Waits in short steps, between which Python can raise KeyboardInterrupt."""
    status: int = native.RUNNING
    try:
        library.dpwb_start(interpreter, name, arguments.items, arguments.count)
        while status == native.RUNNING:
            status = library.dpwb_wait(interpreter, _POLL_MILLISECONDS)
    finally:
        if status == native.RUNNING:
            library.dpwb_cancel(interpreter)
            library.dpwb_wait(interpreter, _FOR_EVER)
    return status


def request(
    name: str, given: Sequence[Any], reader: Callable[[Value, list[NDArray[Any]]], Any] = read
) -> Any:
    arguments = Arguments()
    listed = arguments.items(native.LIST, map(arguments.of, given))
    with _turn:
        status = _run(name.encode(), listed)
        notes = library.dpwb_notes(interpreter).decode(errors="replace")
        returned = library.dpwb_result(interpreter).contents
        result = (reader if status == native.DONE else read)(returned, arguments.lent)
    if notes:
        warnings.warn(notes.rstrip(), Note, stacklevel=4)
    if status != native.DONE:
        raise Error(result)
    return result


def call(name: str, /, *arguments: Any, **options: Any) -> Any:
    """Calls any function of dpwb's Lua reference by its name.

    >>> wine = dpwb.call("data.example", "wine")
    >>> grid = dpwb.call("mixture.grid", wine.drop(columns="Class"), groups=range(1, 5))
    """
    own = {_OWN_NAMES.get(key, key): value for key, value in options.items() if value is not None}
    return request(name, [*arguments, own] if own else arguments)


def _unpack(packed: bytes) -> Any:
    return call("library.unpack", packed)


class Result:
    """A fit, a grid or another result, with the fields and methods of the Lua reference.

    As there, it counts groups and rows from 1.
    """

    def __init__(self, handle: Handle, kind: str) -> None:
        self._handle = handle
        self._kind = kind

    def _as_handle(self) -> Handle:
        return self._handle

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        members = call("library.members", self)
        if name in members["methods"]:
            return partial(call, ":" + name, self)
        if name not in members["fields"]:
            raise AttributeError(f"this {self._kind} has no field {name!r}", name=name, obj=self)
        return call("." + name, self)

    def __dir__(self) -> list[str]:
        members = call("library.members", self)
        return [*members["fields"], *members["methods"]]

    def __repr__(self) -> str:
        return str(call("library.text", self))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (request("library.pack", [self], lambda value, _: _bytes(value)),)


class Figure(Result):
    """A plot. A notebook shows it, and printing it draws it in the terminal."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as SVG, PNG or PDF, by the ending of the path."""
        call(":save", self, path)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"image/svg+xml": call("library.svg", self), "text/plain": "<dpwb.Figure>"}

    def _repr_html_(self) -> None:  # type: ignore[override]
        return None


call(
    "library.speak",
    {
        "options": OPTIONS,
        "words": WORDS,
        "record": RECORD,
        "setting": "%s=%s",
        "drop": ".drop(columns=%s)",
        "method": ".",
        "missing": "None",
    },
)
