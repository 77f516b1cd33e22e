"""The installed Python package. tests/packages/run gives it DPWB, and the folder of expected.lua."""

import gc
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import dpwb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

FOLDER = Path(os.environ["EXPECTED"])
WINE = pd.read_csv(FOLDER / "wine.csv", float_precision="round_trip")
WIDE = pd.read_csv(FOLDER / "wide.csv", float_precision="round_trip")
X = WINE.drop(columns="Class")
NUMBERS = X.drop(columns="cask")


def expected(name):
    return [float.fromhex(word) for word in (FOLDER / f"{name}.txt").read_text().split()]


def blobs(rows=200):
    groups = np.arange(rows) % 2
    return np.random.default_rng(1).normal(size=(rows, 3)) + 8 * groups[:, None], groups


CASES = {
    "cluster": (dpwb.Cluster(random_state=7), X, "log_density"),
    "classify": (dpwb.Classifier(random_state=7), X, "typicality"),
    "mixture": (dpwb.Mixture(groups=3, categorical="cask", random_state=7), X, "log_density"),
    "factors": (dpwb.Mixture(family="pgmm", model="UUU", groups=2, factors=2), WIDE, "log_density"),
    "dp_mixture": (dpwb.DirichletMixture(sweeps=100, random_state=7), NUMBERS, "log_density"),
    "dp_means": (dpwb.DPMeans(groups_hint=2), WIDE, "distances"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_same_bits_as_the_program_also_when_pickled_or_saved(name, tmp_path):
    estimator, rows, field = CASES[name]
    fitted = clone(estimator).fit(rows, WINE["Class"] if name == "classify" else None)
    for model in fitted, pickle.loads(pickle.dumps(fitted)):
        assert_array_equal(getattr(model.result_.predict(rows), field), expected(name))
    fitted.save(tmp_path / "own.json")
    own, programs = dpwb.load(tmp_path / "own.json"), dpwb.load(FOLDER / f"{name}.json")
    assert_array_equal(own.predict(rows), fitted.predict(rows))
    assert_array_equal(programs.predict(rows[rows.columns[::-1]]), fitted.predict(rows))
    assert "<svg" in fitted.plot()._repr_mimebundle_()["image/svg+xml"]


def test_the_program_predicts_with_a_model_from_python(tmp_path):
    rule = dpwb.Classifier().fit(X, WINE["Class"])
    rule.save(tmp_path / "rule.json")
    words = ["predict", "rule.json", FOLDER / "wine.csv", "--output", "out.csv"]
    subprocess.run([os.environ["DPWB"], *words], cwd=tmp_path, check=True)
    assert_array_equal(pd.read_csv(tmp_path / "out.csv")["label"], rule.predict(X))
    assert subprocess.getoutput(os.environ["DPWB"] + " --version").split()[1] == dpwb.__version__


@pytest.mark.parametrize(
    "layout",
    [np.ascontiguousarray, np.asfortranarray, lambda x: np.repeat(x, 2, 1)[:, ::2], np.float32],
)
def test_any_layout_of_an_array_gives_the_frames_bits(layout):
    rows = layout(WIDE.to_numpy())
    fitted = clone(CASES["factors"][0]).fit(rows)
    assert_array_equal(fitted.score_samples(rows), expected("factors"))


def test_declared_categories_and_nullable_numbers_need_no_option():
    cask = pd.Categorical(X["cask"], categories=["unused", "chêne", "acier"])
    rows = X.assign(cask=cask).astype({"Hue": "Float64", "Proline": "Int64"})
    fitted = dpwb.Mixture(groups=3, random_state=7).fit(rows)
    assert_array_equal(fitted.score_samples(rows), expected("mixture"))


def test_one_gaussian_has_the_moments_of_the_rows():
    rows, _ = blobs()
    fitted = dpwb.Mixture(model="VVV", groups=1).fit(rows)
    assert_allclose(fitted.means_, [rows.mean(0)])
    assert_allclose(fitted.covariances_, [np.cov(rows.T, bias=True)])
    assert_allclose(fitted.weights_, [1])


def test_groups_count_from_zero_and_an_outlier_is_minus_one():
    rows, groups = blobs()
    rows[0] = 1e6
    labels = dpwb.Cluster().fit_predict(rows)
    assert labels[0] == -1
    assert set(labels[1:]) == {0, 1}
    assert adjusted_rand_score(labels[1:], groups[1:]) == 1


@pytest.mark.parametrize("names", [["b", "a"], [1, 0], [True, False], [7.0, -1.0]])
def test_classes_keep_their_values_and_may_be_unknown(names):
    rows, groups = blobs()
    classes = [names[g] for g in groups]
    partly = [None if i % 5 == 0 else name for i, name in enumerate(classes)]
    rule = dpwb.Classifier().fit(rows, partly)
    assert repr(rule.predict(rows).tolist()) == repr(classes)
    assert rule.classes_[rule.predict_proba(rows).argmax(1)].tolist() == classes
    assert rule.verdicts(rows[:1] + 50)["verdict"][0] == "none of these"
    assert dpwb.Mixture(model="EII").fit(rows, known=partly).labels_.tolist() == classes


@pytest.mark.parametrize("holder", [np.array, np.asfortranarray, pd.DataFrame])
def test_a_fit_does_not_see_later_changes_to_the_rows(holder):
    rows = np.asfortranarray(blobs()[0]) if holder is not np.array else blobs()[0]
    before = dpwb.Mixture(model="VVV", groups=2).fit(rows.copy()).result_.posterior
    fitted = dpwb.Mixture(model="VVV", groups=2)
    fitted.fit(pd.DataFrame(rows, copy=False) if holder is pd.DataFrame else rows)
    rows[:] = 0
    gc.collect()
    assert_array_equal(fitted.result_.posterior, before)


def test_a_grid_keeps_its_rows_alive_for_its_fits():
    rows, groups = blobs(50_000)
    fit = dpwb.call("mixture.grid", pd.DataFrame(rows), models="EII", groups=2).best()
    gc.collect()
    assert adjusted_rand_score(fit.labels, groups) == 1


@pytest.mark.parametrize("holder", [np.array, np.asfortranarray, pd.DataFrame])
def test_python_copies_the_cells_at_most_once(holder):
    rows = holder(np.random.default_rng(1).normal(size=(100_000, 10)))
    tracemalloc.start()
    dpwb.Mixture(model="EII", groups=1).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    copies = 0 if holder is np.array else 1  # the library turns rows into columns
    assert peak < (copies + 0.5) * 8e6


def test_errors_spell_options_as_python_does():
    with pytest.raises(dpwb.Error, match=r"^`random_state` must be a whole number, not \"a\""):
        dpwb.Cluster(random_state="a").fit(X)
    with pytest.raises(ValueError, match=r"`standardize` must be True or False"):
        dpwb.Mixture(standardize=3).fit(NUMBERS)
    with pytest.raises(ValueError, match=r'\.drop\(columns="cask"\), or name it in `categorical`'):
        dpwb.Mixture().fit(X)
    with pytest.raises(TypeError, match="'b'"):
        dpwb.Mixture().fit(pd.DataFrame({"a": [1, 2, 3], "b": [1, "two", 3]}))


def test_errors_and_help_speak_of_dicts():
    with pytest.raises(dpwb.Error, match='must be True, False or {"volume": v}, not "a"'):
        dpwb.Mixture(noise="a").fit(NUMBERS)
    with pytest.raises(dpwb.Error, match="`fixed` must be a dict, not 1"):
        dpwb.Mixture(fixed=1).fit(NUMBERS)
    for estimator, _, _ in CASES.values():
        assert not re.search(r"dpwb\.|Takes a table|function|{ \w+ =", estimator.__doc__)


def test_a_masked_cell_is_missing():
    rows = np.ma.masked_greater(blobs()[0], 8)
    fitted = dpwb.Mixture(model="EII", groups=1).fit(rows)
    assert_allclose(fitted.means_, [rows.mean(0)], rtol=1e-3)


def test_a_list_of_rows_keeps_its_numbers_beside_text():
    rows = [[1.5 * i, "ab"[i % 2]] for i in range(21)]
    assert_allclose(dpwb.Mixture(groups=1, categorical="V2").fit(rows).means_, [[15]])


def test_columns_with_numbers_for_names_go_by_name_too():
    rows = pd.DataFrame(blobs()[0] * [1, 10, 100])
    fitted = dpwb.Mixture(model="VVI", groups=2).fit(rows)
    assert_array_equal(fitted.score_samples(rows[[2, 0, 1]]), fitted.score_samples(rows))


def test_an_array_predicts_alike_in_either_order():
    rows = blobs()[0]
    with_total = np.column_stack([rows, rows.sum(1)])
    with pytest.warns(dpwb.Note, match="V4"):
        less_a_column = dpwb.Mixture(model="VVV", groups=2).fit(with_total)
    for fitted, cells in [
        (dpwb.Mixture(model="VVV", groups=2).fit(rows), rows),
        (dpwb.Mixture(model="EEE", groups=2, covariates="V1").fit(rows), rows),
        (less_a_column, with_total),
    ]:
        by_columns = np.asfortranarray(cells)
        assert_array_equal(fitted.score_samples(cells), fitted.score_samples(by_columns))


def test_a_failed_fit_leaves_no_earlier_answer():
    fitted = dpwb.Mixture(groups=1).fit(NUMBERS)
    with pytest.raises(dpwb.Error):
        fitted.set_params(model="none").fit(NUMBERS)
    with pytest.raises(NotFittedError):
        fitted.predict(NUMBERS)
    assert not hasattr(fitted, "labels_")


def test_options_may_be_arrays_sets_and_empty_selections():
    rows, _ = blobs()
    held = np.array([np.eye(3), 2 * np.eye(3)])
    options = {"categorical": [], "counts": pd.Index([]), "continuous": {"V1", "V2"}}
    fitted = dpwb.Mixture(model="VVV", groups=np.array(2), fixed={"covariance": held}, **options)
    assert_allclose(fitted.fit(rows).covariances_, held, atol=1e-12)
    with pytest.raises(dpwb.Error, match="`groups` must be"):
        dpwb.Mixture(groups=2**64 + 2).fit(rows)


def test_labels_with_outliers_can_start_a_fit():
    rows, _ = blobs()
    rows[:4] = [[50, 0, 0], [0, 60, 0], [0, 0, -70], [-40, 40, 0]]
    first = dpwb.Mixture(model="EII", groups=2, noise=True).fit(rows)
    for labels in first.labels_, first.result_.labels:
        second = dpwb.Mixture(model="EII", noise=True, initial=labels).fit(rows)
        assert second.n_clusters_ == 2
        assert list(second.labels_[:4]) == [-1] * 4
    assert first.result_.predict(rows[4:]).labels.dtype.kind == "i"


def test_covariates_are_columns_of_the_rows():
    rows, groups = blobs()
    is_usual = np.arange(200) % 10 > 1
    rows = pd.DataFrame({"x": rows[:, 0], "sex": pd.Categorical(groups == is_usual)})
    fitted = dpwb.Mixture(model="E", groups=2, covariates="sex").fit(rows)
    shares = fitted.predict_proba(rows[:1].assign(x=np.nan))
    assert_allclose(sorted(shares[0]), [0.2, 0.8], atol=1e-3)


@pytest.mark.parametrize(
    "names",
    [
        np.array([2**60 + 1, 2**60 + 2]),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[s]"),
        pd.array([3, 5], "Int64"),
    ],
)
def test_classes_of_other_types_come_back_as_they_were(names):
    rows, groups = blobs()
    classes = pd.Series(names[groups])
    partly = classes.mask(classes.index < 5) if classes.dtype == "Int64" else classes
    labels = dpwb.Classifier().fit(rows, partly).predict(rows)
    assert repr(pd.Series(labels).tolist()) == repr(classes.tolist())


def test_a_figure_can_be_pickled():
    figure = dpwb.Mixture(groups=1).fit(NUMBERS).plot()
    assert pickle.loads(pickle.dumps(figure))._repr_mimebundle_() == figure._repr_mimebundle_()


def test_a_note_is_a_warning_and_nothing_is_printed(capfd):
    with pytest.warns(dpwb.Note, match="double"):
        dpwb.Mixture(groups=1).fit(NUMBERS.assign(double=2 * NUMBERS["Alcohol"]))
    assert capfd.readouterr() == ("", "")


def test_ctrl_c_stops_a_fit_and_the_next_one_works():
    rows, groups = blobs()
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        dpwb.DirichletMixture(sweeps=10**7, chains=2).fit(rows)
    assert adjusted_rand_score(dpwb.Mixture().fit_predict(rows), groups) == 1


def test_it_works_in_a_pipeline_and_a_grid_search():
    rows, _ = blobs()
    pipeline = make_pipeline(StandardScaler(), dpwb.Mixture(model="EII"))
    search = GridSearchCV(pipeline, {"mixture__groups": [1, 2]}, cv=KFold(2), n_jobs=2).fit(rows)
    assert search.best_params_ == {"mixture__groups": 2}


def test_a_notebook_shows_the_answer_and_text_stays_text():
    rows, groups = blobs()
    shown = dpwb.Classifier().fit(rows, np.where(groups, "<b>", "a"))._repr_mimebundle_()
    assert "Accuracy 100" in shown["text/html"]
    assert "&lt;b&gt;" in shown["text/html"]


def test_the_hosts_blas_keeps_its_threads():
    program = """if True:
        import numpy, sklearn.mixture, threadpoolctl
        before = threadpoolctl.threadpool_info()
        import dpwb
        dpwb.Cluster().fit(numpy.random.default_rng(1).normal(size=(30, 2)))
        assert all(pool in threadpoolctl.threadpool_info() for pool in before)"""
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", program], env=settings, check=True)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})  # noqa: S102
    assert (tmp_path / "two.svg").exists()


def cannot_apply(estimator):
    reasons = {
        dpwb.Classifier: "a row's copies may fall into different folds, and a weighted row cannot",
        dpwb.DirichletMixture: "it shuffles the rows, which changes the chains' random draws",
        dpwb.DPMeans: "it shuffles the rows, whose order numbers the clusters",
    }
    reason = reasons.get(type(estimator))
    return {"check_sample_weight_equivalence_on_dense_data": reason} if reason else {}


@parametrize_with_checks(
    [
        dpwb.Cluster(),
        dpwb.Classifier(),
        dpwb.Mixture(),
        dpwb.DirichletMixture(sweeps=100),
        dpwb.DPMeans(),
    ],
    expected_failed_checks=cannot_apply,
)
def test_scikit_learns_conventions(estimator, check):
    check(estimator)
