"""Model-based and Dirichlet-process clustering, as scikit-learn estimators.

>>> wine = dpwb.call("data.example", "wine")
>>> labels = dpwb.Cluster().fit_predict(wine.drop(columns="Class"))
"""

import importlib.metadata

from ._calls import Error, Figure, Note, Result, call
from ._estimators import Classifier, Cluster, DirichletMixture, DPMeans, Mixture
from ._fitting import Path

__all__ = [
    "Classifier",
    "Cluster",
    "DPMeans",
    "DirichletMixture",
    "Error",
    "Figure",
    "Mixture",
    "Note",
    "Result",
    "call",
    "load",
]
__version__ = importlib.metadata.version("dpwb")

Loaded = Cluster | Classifier | Mixture | DPMeans
_ESTIMATORS: dict[str, type[Loaded]] = {
    "clustering": Cluster,
    "classifier": Classifier,
    "fit": Mixture,
    "dp_means": DPMeans,
}


def load(path: Path) -> Loaded:
    """Opens a model that was saved in any language, as an estimator that is ready to predict."""
    result = call("mixture.load", path)
    estimator = _ESTIMATORS[result._kind]()
    estimator._adopt(result)
    return estimator
