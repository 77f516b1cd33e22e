"""scikit-learn's Gaussian mixtures and metrics."""

from driver import labels, matrix, need, np, serve, timed

sklearn = need("sklearn")
GaussianMixture = need("sklearn.mixture").GaussianMixture


def from_labels(x, groups):
    """Options for textbook EM from these groups, whose moments are the first M-step."""
    parts = [x[groups == g] for g in range(groups.max() + 1)]
    return {
        "n_components": len(parts),
        "weights_init": [len(part) / len(x) for part in parts],
        "means_init": [part.mean(axis=0) for part in parts],
        "precisions_init": [np.linalg.inv(np.cov(part.T, bias=True)) for part in parts],
        "init_params": "random_from_data",
        "reg_covar": 0,
        "tol": 0,
    }


def iterate(job):
    x = matrix(job.x)
    options = from_labels(x, labels(job.labels))
    short, _ = timed(lambda: GaussianMixture(max_iter=job.short - 1, **options).fit(x))
    long, fit = timed(lambda: GaussianMixture(max_iter=job.long - 1, **options).fit(x))
    return {"seconds": (long - short) / (job.long - job.short), "loglik": fit.score(x) * len(x)}


serve(sklearn, iterate)
