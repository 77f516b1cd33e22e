"""scikit-learn's mixtures, k-means and metrics."""

from classifiers import tune
from driver import labels, matrix, need, np, serve, timed

sklearn = need("sklearn")
GaussianMixture = need("sklearn.mixture").GaussianMixture
KMeans = need("sklearn.cluster").KMeans
metrics = need("sklearn.metrics")
linear_sum_assignment = need("scipy.optimize").linear_sum_assignment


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
    long, model = timed(lambda: GaussianMixture(max_iter=job.long - 1, **options).fit(x))
    return {"seconds": (long - short) / (job.long - job.short), "loglik": model.score(x) * len(x)}


def fit(job):
    x = matrix(job.x)
    model = GaussianMixture(job.groups, random_state=job.seed)
    seconds, _ = timed(lambda: model.fit_predict(x))
    return {"seconds": seconds, "loglik": model.score(x) * len(x)}


def predict(job):
    x = matrix(job.x)
    model = GaussianMixture(max_iter=1, **from_labels(x, labels(job.labels))).fit(x)
    seconds, _ = timed(lambda: model.predict_proba(x))
    return {"seconds": seconds, "loglik": model.score(x) * len(x)}


def variational(job):
    x = matrix(job.x)
    model = sklearn.mixture.BayesianGaussianMixture(n_components=10, random_state=job.seed)
    seconds, found = timed(lambda: model.fit_predict(x))
    return {"seconds": seconds, "ari": metrics.adjusted_rand_score(labels(job.labels), found)}


def lloyd(job):
    x, centers = matrix(job.x), matrix(job.centers)

    def run(iterations):
        return KMeans(len(centers), init=centers, n_init=1, max_iter=iterations, tol=0).fit(x)

    short, _ = timed(lambda: run(1))
    long, model = timed(lambda: run(job.iterations))
    return {"seconds": (long - short) / (model.n_iter_ - 1), "cost": model.inertia_}


def matched_error_rate(a, b):
    table = metrics.cluster.contingency_matrix(a, b)
    return 1 - table[linear_sum_assignment(table, maximize=True)].sum() / len(a)


def agreement(job):
    a, b = labels(job.a), labels(job.b)
    measure = {
        "ari": metrics.adjusted_rand_score,
        "nmi": metrics.normalized_mutual_info_score,
        "matched_error_rate": matched_error_rate,
    }[job.metric]
    seconds, value = timed(lambda: measure(a, b))
    return {"seconds": seconds, "value": value}


def silhouette(job):
    x, groups = matrix(job.x), labels(job.labels)
    seconds, value = timed(lambda: metrics.silhouette_score(x, groups))
    return {"seconds": seconds, "value": value}


def classify(job):
    x, classes, new = matrix(job.x), labels(job.classes), matrix(job.new)
    seconds, tuned = timed(lambda: tune(x, classes, labels(job.samples)))
    accuracies = [model.score(new, labels(job.truth)) for model in tuned.values()]
    return {"seconds": seconds, "accuracy": np.mean(accuracies)}


serve(sklearn, classify, iterate, fit, predict, variational, lloyd, agreement, silhouette)
