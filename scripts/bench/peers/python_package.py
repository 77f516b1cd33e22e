"""dpwb's own Python package."""

import re
from pathlib import Path

from driver import matrix, need, serve, timed

dpwb = need("dpwb")
pandas = need("pandas")


def rows(job):
    return pandas.DataFrame(matrix(job.x)) if job.stored_by == "columns" else matrix(job.x)


def timed_labels(work):
    seconds, labels = timed(work, lambda: dpwb.call("library.collect"))
    return {"seconds": seconds, "sum": (labels + 1).sum()}


def cluster(job):
    x = rows(job)
    return timed_labels(lambda: dpwb.Cluster().fit_predict(x))


def fit(job):
    x = rows(job)
    return timed_labels(lambda: dpwb.Mixture(model="VVV", groups=job.groups).fit_predict(x))


def predict(job):
    x = rows(job)
    fitted = dpwb.Mixture(model="VVV", groups=job.groups).fit(x)
    return timed_labels(lambda: fitted.predict(x))


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def memory(job):
    x = rows(job)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = peak_megabytes()
    dpwb.Mixture(model="VVV", groups=1).fit(x)
    return {"megabytes": peak_megabytes() - before}


serve(dpwb, cluster, fit, predict, memory)
