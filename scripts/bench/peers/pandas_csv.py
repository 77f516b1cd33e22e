"""pandas' CSV reader and writer."""

from driver import matrix, need, serve, timed

pandas = need("pandas")


def read(job):
    seconds, frame = timed(lambda: pandas.read_csv(job.path))
    return {"seconds": seconds, "sum": frame.abs().sum().sum()}


def write(job):
    frame = pandas.DataFrame(matrix(job.x)).add_prefix("V")
    seconds, _ = timed(lambda: frame.to_csv(job.path, index=False))
    return {"seconds": seconds}


serve(pandas, read, write)
