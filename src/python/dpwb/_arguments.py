"""Python's values as libdpwb's."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native as native
from ._native import Value

_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_EXACT_IN_A_DOUBLE = 2**53


@dataclass
class Table:
    """A frame or an array of two dimensions, under the given names."""

    cells: pd.DataFrame | NDArray[Any]
    names: list[str]
    is_kept: bool = True  # by a result, which must not see later changes to the cells
    is_by_position: bool = False  # so a bare matrix will do, which can be read in place


@dataclass
class Handle:
    """An object in libdpwb, and the arrays that were lent to it."""

    number: int
    lent: list[NDArray[Any]]

    def __del__(
        self, release: Any = native.library.dpwb_release, of: Any = native.interpreter
    ) -> None:
        release(of, self.number)  # the defaults outlast the modules when Python exits


def unmasked(values: Any) -> Any:
    """A masked cell is missing. NumPy and scikit-learn would drop the mask."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    dtype = np.float64 if values.dtype.kind in "biuf" else object
    return np.ma.filled(values.astype(dtype), np.nan)


def _level_text(level: object) -> str:
    """pandas makes floats of whole numbers as soon as one is missing."""
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


class Arguments:
    """Makes values, and owns the memory that they point into."""

    def __init__(self) -> None:
        self.lent: list[NDArray[Any]] = []  # must outlive the call's results
        self._borrowed: list[object] = []  # must outlive the call

    def of(self, value: Any) -> Value:
        if hasattr(type(value), "_as_handle"):
            handle: Handle = value._as_handle()
            self.lent += handle.lent
            return Value(kind=native.OBJECT, integer=handle.number)
        if value is None or value is pd.NA:
            return Value(kind=native.NOTHING)
        if isinstance(value, bool | np.bool_):
            return Value(kind=native.BOOLEAN, integer=int(value))
        if isinstance(value, Integral) and abs(int(value)) < 2**63:
            return Value(kind=native.INTEGER, integer=int(value))
        if isinstance(value, Real):
            return Value(kind=native.NUMBER, number=float(value))
        if isinstance(value, str | bytes | os.PathLike):
            text = np.frombuffer(os.fsencode(value), np.uint8)
            return self._array(native.TEXT, text)
        if isinstance(value, pd.DataFrame):
            return self._table(Table(value, [str(name) for name in value.columns]))
        if isinstance(value, Table):
            return self._table(value)
        if isinstance(value, np.ndarray) and value.ndim not in (1, 2):
            return self.of(list(value) if value.ndim else value.item())
        if isinstance(value, np.ndarray) and value.ndim == 2:
            return self._matrix(np.array(unmasked(value), np.float64, order="C"))
        if isinstance(value, np.ndarray | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
            return self._vector(pd.Series(value, copy=False))
        if isinstance(value, Mapping):
            return self._named(native.RECORD, map(str, value), map(self.of, value.values()))
        if isinstance(value, list | tuple | range):
            return self.items(native.LIST, map(self.of, value))
        if isinstance(value, set | frozenset):
            return self.of(sorted(value))
        raise TypeError(f"dpwb cannot take a value of type {type(value).__name__}")

    def items(self, kind: int, values: Iterable[Value]) -> Value:
        listed = list(values)
        array = (Value * len(listed))(*listed)
        self._borrowed.append(array)
        return Value(kind=kind, items=array, count=len(listed))

    def _named(self, kind: int, names: Iterable[str], values: Iterable[Value]) -> Value:
        listed = list(values)
        for name, value in zip(names, listed, strict=True):
            value.name = name.encode()
        return self.items(kind, listed)

    def _array(self, kind: int, array: NDArray[Any]) -> Value:
        is_lent = kind in (native.NUMBERS, native.MATRIX)
        (self.lent if is_lent else self._borrowed).append(array)
        return Value(kind=kind, data=array.ctypes.data, length=len(array))

    def _matrix(self, rows: NDArray[np.float64]) -> Value:
        matrix = self._array(native.MATRIX, rows)
        matrix.count = rows.shape[1]
        return matrix

    def _vector(self, vector: "pd.Series[Any]") -> Value:
        """Labels may be numbers and "outlier", or whole numbers that doubles cannot tell apart."""
        content = pd.api.types.infer_dtype(vector, skipna=True)
        is_long = content == "integer" and (vector.dropna().abs() > _EXACT_IN_A_DOUBLE).any()
        if is_long or content == "mixed-integer":
            return self._codes(vector)
        return self._column(vector, is_kept=True)

    def _column(self, column: "pd.Series[Any]", is_kept: bool) -> Value:
        content = pd.api.types.infer_dtype(column, skipna=True)
        if content in _NUMBER_KINDS:
            # Asking for NaN costs a look at each cell, which plain numbers do not need.
            is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind != "O"
            gaps: dict[str, Any] = {} if is_plain else {"na_value": np.nan}
            numbers = column.to_numpy(np.float64, copy=is_kept, **gaps)
            return self._array(native.NUMBERS, np.require(numbers, requirements=["C", "A"]))
        if content.startswith("mixed") or content == "complex":
            what = "a column" if column.name is None else f"column {column.name!r}"
            raise TypeError(f"{what} of an argument must be all strings or all real numbers")
        return self._codes(column)

    def _codes(self, column: "pd.Series[Any]") -> Value:
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        codes, levels = pd.factorize(column)
        value = self.items(native.CODES, (self.of(_level_text(level)) for level in levels))
        cells = self._array(native.CODES, codes.astype(np.int32))
        value.data, value.length, value.is_category = cells.data, cells.length, is_category
        return value

    def _table(self, table: Table) -> Value:
        """Copies each cell at most once."""
        cells = table.cells
        if isinstance(cells, np.ndarray) and cells.dtype.kind not in "biuf":
            cells = pd.DataFrame(cells, columns=table.names)
        if isinstance(cells, pd.DataFrame):
            columns = (self._column(column, table.is_kept) for _, column in cells.items())
            return self._named(native.FRAME, table.names, columns)
        if cells.dtype == np.float64 and cells.flags.c_contiguous and cells.flags.aligned:
            if table.is_by_position and not table.is_kept:
                return self._matrix(cells)
            frame = self._named(native.FRAME, table.names, (Value() for _ in table.names))
            rows = self._array(native.FRAME, cells)
            frame.data, frame.length = rows.data, rows.length
            return frame
        by_columns = cells.astype(np.float64, order="F", copy=table.is_kept)
        by_columns = np.require(by_columns, requirements=["F", "A"])
        return self._named(
            native.FRAME, table.names, (self._array(native.NUMBERS, own) for own in by_columns.T)
        )
