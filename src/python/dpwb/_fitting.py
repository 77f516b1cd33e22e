"""What the estimators do. _estimators.py adds their options, which come from dpwb's schemas."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ._arguments import Handle, Table, unmasked
from ._calls import Codes, Figure, Result, call, read_codes, request

Values = ArrayLike | Sequence[Any]  # of which some may be None
Data = pd.DataFrame | Values
Path = str | os.PathLike[str]


def _faithful(values: Any) -> Any:
    """NumPy would make text of a list's numbers and NaN, if the list also has text."""
    if not isinstance(values, list | tuple):
        return unmasked(values)
    array = np.array(values)
    return np.array(values, object) if array.dtype.kind == "U" else array


def _vector(values: Values | None) -> Any:
    """Keeps whole numbers and truth values as they are, where a gap would make floats of them."""
    if values is None:
        return None
    is_nullable = isinstance(getattr(values, "dtype", None), pd.api.extensions.ExtensionDtype)
    dtype = object if is_nullable or isinstance(values, list | tuple) else None
    return column_or_1d(np.asarray(unmasked(values), dtype), warn=True)


class Estimator(BaseEstimator):
    _function: ClassVar[str]
    _keeps_rows: ClassVar[bool] = True
    result_: Result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")

    def _cells(self, X: Data, is_training: bool) -> pd.DataFrame | NDArray[Any]:
        cells: pd.DataFrame | NDArray[Any] = validate_data(
            self,
            _faithful(X),
            reset=is_training,
            skip_check_array=isinstance(X, pd.DataFrame),
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=2 if is_training else 1,
        )
        return cells

    def _fit(self, X: Data, *arguments: Any, **more: Any) -> Self:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # if this fit fails, the last one must not answer for it
        cells = self._cells(X, is_training=True)
        names = [str(name) for name in getattr(X, "columns", [""] * cells.shape[1])]
        options = self.get_params(deep=False) | more
        if isinstance(options["random_state"], np.random.RandomState):
            options["random_state"] = options["random_state"].randint(2**31)
        self._adopt(
            call(self._function, Table(cells, names, self._keeps_rows), *arguments, **options)
        )
        self._names = names
        return self

    def _adopt(self, result: Result) -> None:
        self.result_ = result

    def _rows(self, X: Data, is_kept: bool = False) -> Any:
        """Columns go by name where the fit and X have names, and otherwise by position."""
        check_is_fitted(self)
        if not hasattr(self, "_names"):
            return X if isinstance(X, pd.DataFrame) else np.asarray(unmasked(X), np.float64)
        cells = self._cells(X, is_training=False)
        if isinstance(cells, pd.DataFrame) and any(self._names):
            # scikit-learn has compared the names only if they are strings.
            return Table(cells, [str(name) for name in cells.columns], is_kept)
        return Table(cells, self._names, is_kept, self._takes_a_matrix())

    def _takes_a_matrix(self) -> bool:
        """Whether the model's own columns are all that an array has, in their order."""
        return False

    def _prediction(self, X: Data, **options: Any) -> Any:
        return call(":predict", self, self._rows(X), **options)

    def _as_handle(self) -> Handle:
        check_is_fitted(self)
        return self.result_._as_handle()

    def save(self, path: Path) -> None:
        """Writes the model as JSON, without any rows, for dpwb.load, R, Lua or `dpwb predict`."""
        call(":save", self, path)

    def plot(self, X: Data | None = None) -> Figure:
        """Draws the groups, with these rows or else with any that the model has kept."""
        figure: Figure = call("library.overview", self, None if X is None else self._rows(X, True))
        return figure

    def summary(self) -> str:
        """The answer in words and tables. It numbers the groups from 1."""
        check_is_fitted(self)
        return repr(self.result_)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if hasattr(self, "result_"):
            bundle["text/plain"] += "\n" + self.summary()
            bundle["text/html"] = bundle.get("text/html", "") + self.result_._repr_html_()
        return bundle


class _Probabilistic(Estimator):
    def predict_proba(self, X: Data) -> NDArray[np.float64]:
        """Each row's probability of each group, and last of being an outlier, if there are any."""
        posterior: NDArray[np.float64] = call(".posterior", self._prediction(X))
        return posterior


class _Clusterer(ClusterMixin, Estimator):
    labels_: NDArray[Any]

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Finds the groups. `sample_weight` counts each row so many times; `y` is ignored."""
        return self._fit(X, sample_weight=_vector(sample_weight))

    if TYPE_CHECKING:  # scikit-learn's has no types

        def fit_predict(self, X: Data, y: object = None, **of_fit: Any) -> NDArray[Any]: ...

    def _adopt(self, result: Result) -> None:
        super()._adopt(result)
        self.n_clusters_: int = call(".groups", result)
        labels = request(".labels", [result], read_codes)
        if len(labels.positions):
            self.labels_ = self._numbered(labels)

    def _numbered(self, labels: Codes) -> NDArray[Any]:
        numbers = [-1 if level == "outlier" else level - 1 for level in labels.levels]
        if numbers == list(range(len(numbers))):
            return labels.positions
        return np.array([*numbers, -1], np.int32).take(labels.positions)

    def predict(self, X: Data) -> NDArray[Any]:
        """Each row's group, counted from 0, or -1 for an outlier."""
        return self._numbered(request(".labels", [self._prediction(X)], read_codes))


class _Density(_Clusterer, _Probabilistic):
    def score_samples(self, X: Data) -> NDArray[np.float64]:
        """The log density of each row."""
        densities: NDArray[np.float64] = call(".log_density", self._prediction(X))
        return densities

    def score(self, X: Data, y: object = None) -> float:
        """The mean log density."""
        return float(self.score_samples(X).mean())


class _Components(_Density):
    def _parameter(self, name: str) -> NDArray[np.float64]:
        check_is_fitted(self)
        return np.array(call("library.parameter", self, name))

    @property
    def weights_(self) -> NDArray[np.float64]:
        """The weight of each group."""
        return self._parameter("weight")

    @property
    def means_(self) -> NDArray[np.float64]:
        """For each group, the mean of each number column."""
        return self._parameter("mean")

    @property
    def covariances_(self) -> NDArray[np.float64]:
        """The covariance matrix of each group; of a t distribution, its scale matrix.

        A diagonal one of very many columns comes as its diagonal.
        """
        return self._parameter("covariance")


class ClusterBase(_Density):
    _function = "cluster"

    def report(self, path: Path, title: str | None = None) -> None:
        """Writes one HTML file with the answer in words, figures and tables."""
        call(":report", self, path, title=title)


class DirichletMixtureBase(_Components):
    _function = "dp.mixture"


class MixtureBase(_Components):
    _function = "mixture.fit"
    report = ClusterBase.report

    def fit(
        self,
        X: Data,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        known: Values | None = None,
    ) -> Self:
        """Fits the mixture. `sample_weight` counts each row so many times; `y` is ignored.

        `known` has each row's class, or None or NaN. The labels are then the classes' names.
        """
        weights, initial = _vector(sample_weight), self._initial()
        return self._fit(X, sample_weight=weights, known=_vector(known), initial=initial)

    def _initial(self) -> Any:
        """With noise, the label -1 is an outlier here too."""
        initial = self.initial
        if not self.noise or not pd.api.types.is_list_like(initial) or np.ndim(initial) != 1:
            return initial
        labels = pd.Series(_vector(initial), dtype=object)
        return labels.mask(labels == -1, "outlier")

    def _takes_a_matrix(self) -> bool:
        return self.covariates is None

    def _adopt(self, result: Result) -> None:
        self._has_classes: bool = call("library.has_classes", result)
        super()._adopt(result)

    def _numbered(self, labels: Codes) -> NDArray[Any]:
        return labels.values() if self._has_classes else super()._numbered(labels)


class DPMeansBase(_Clusterer):
    _function = "dp.means"
    _keeps_rows = False

    def _adopt(self, result: Result) -> None:
        super()._adopt(result)
        self.cluster_centers_: NDArray[np.float64] = call(".centers", result)

    def score(self, X: Data, y: object = None) -> float:
        """Minus the sum of the rows' distances to their centres."""
        return -float(call(".distances", self._prediction(X)).sum())


class ClassifierBase(ClassifierMixin, _Probabilistic):
    _function = "classify"
    classes_: NDArray[Any]
    report = ClusterBase.report

    def fit(
        self,
        X: Data,
        y: Values,
        sample_weight: ArrayLike | None = None,
        sample: Values | None = None,
    ) -> Self:
        """Learns the classes in `y`, of which None and NaN are unknown.

        Rows with the same `sample` are held out together. `sample_weight` counts each row so many
        times.
        """
        if y is None:
            raise ValueError("Classifier requires y to be passed, but the target y is None")
        classes = pd.Series(_vector(y), copy=False)
        known = pd.Series(classes.dropna().unique().tolist())
        if known.dtype.kind == "f":
            check_classification_targets(known)
        self._fit(X, classes, sample_weight=_vector(sample_weight), sample=_vector(sample))
        if known.dtype.kind in "biufM" and len(known) == len(self.classes_):
            self.classes_ = self.classes_.astype(known.to_numpy().dtype)
        return self

    def _adopt(self, result: Result) -> None:
        super()._adopt(result)
        self.classes_ = call(".classes", result)

    def predict(self, X: Data) -> NDArray[Any]:
        """Each row's most probable class."""
        labels: NDArray[Any] = call(".labels", self._prediction(X))
        return labels.astype(self.classes_.dtype, copy=False)

    def verdicts(self, X: Data, level: float | None = None) -> pd.DataFrame:
        """For each row its class, its posteriors, and whether it is "none of these"."""
        found: pd.DataFrame = call(":frame", self._prediction(X, level=level))
        return found.set_axis(X.index) if isinstance(X, pd.DataFrame) else found
