"""What the Python drivers share. See ../peers.lua for the protocol."""

import importlib
import sys
import time
import types
import warnings


def need(package):
    """Imports the package, or ends as a peer that is not installed."""
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError:
        sys.exit(77)


np = need("numpy")


def matrix(path):
    """A file of inputs.lua, stored row by row as NumPy's users have their data."""
    values = np.fromfile(path)
    return np.ascontiguousarray(values[2:].reshape(int(values[1]), int(values[0])).T)


def labels(path):
    """Labels that count from 0."""
    return matrix(path)[:, 0].astype(int) - 1


def timed(work, collect=lambda: None):
    """The best time of up to five calls, by the rule of bench.time, and the result."""
    times = []
    while len(times) < 5 and sum(times) <= 1.5:
        collect()
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def serve(package, *tasks):
    """Runs the task that the command line names, and prints the dict that it returns."""
    warnings.simplefilter("ignore")
    pairs = (word.split("=", 1) for word in sys.argv[2:])
    job = types.SimpleNamespace(**{k: int(v) if v.isdigit() else v for k, v in pairs})
    results = {task.__name__: task for task in tasks}[sys.argv[1]](job)
    for name, value in {"version": package.__version__, **results}.items():
        print(f"@{name} {value}")
