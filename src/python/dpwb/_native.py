"""libdpwb's types and functions, as src/library/dpwb.h declares them."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from importlib.resources import files

NOTHING, BOOLEAN, INTEGER, NUMBER, TEXT, NUMBERS, CODES, MATRIX, LIST, RECORD, FRAME, OBJECT = (
    range(12)
)
DONE, FAILED, CANCELLED, RUNNING = range(4)


class Value(ctypes.Structure):
    """A DpwbValue."""


Value._fields_ = [
    ("kind", c_int),
    ("is_whole", c_bool),
    ("is_category", c_bool),
    ("name", c_char_p),
    ("integer", c_int64),
    ("number", c_double),
    ("data", c_void_p),
    ("length", c_size_t),
    ("items", POINTER(Value)),
    ("count", c_size_t),
]

library = ctypes.CDLL(str(files("dpwb") / "libdpwb.so"))
library.dpwb_open.restype = c_void_p
library.dpwb_start.argtypes = [c_void_p, c_char_p, POINTER(Value), c_size_t]
library.dpwb_result.restype = POINTER(Value)
library.dpwb_notes.restype = c_char_p
library.dpwb_release.argtypes = [c_void_p, c_int64]

# The one interpreter, which lasts as long as the process.
interpreter = c_void_p(library.dpwb_open())
if not interpreter:
    raise MemoryError("there is no memory to start dpwb")
