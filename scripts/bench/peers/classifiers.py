"""The three classifiers that chemists use most, each tuned by five-fold cross-validation."""

from driver import need, np

PLSRegression = need("sklearn.cross_decomposition").PLSRegression
LinearDiscriminantAnalysis = need("sklearn.discriminant_analysis").LinearDiscriminantAnalysis
PCA = need("sklearn.decomposition").PCA
SVC = need("sklearn.svm").SVC
StandardScaler = need("sklearn.preprocessing").StandardScaler
base = need("sklearn.base")
make_pipeline = need("sklearn.pipeline").make_pipeline
model_selection = need("sklearn.model_selection")

COMPONENTS = (2, 5, 10, 15, 20, 30)
COSTS = (0.01, 0.1, 1, 10)


class PlsDa(base.ClassifierMixin, base.BaseEstimator):
    """Regresses the classes' indicators, and takes the largest."""

    def __init__(self, n_components=2):
        self.n_components = n_components

    def fit(self, x, classes):
        self.classes_ = np.unique(classes)
        indicators = classes[:, None] == self.classes_
        self.regression_ = PLSRegression(self.n_components).fit(x, indicators)
        return self

    def predict(self, x):
        return self.classes_[self.regression_.predict(x).argmax(axis=1)]


def tune(x, classes, samples):
    """Each of the three, fitted with its best setting."""
    folds = list(model_selection.StratifiedGroupKFold(5).split(x, classes, samples))
    most = min(x.shape[1], min(len(kept) for kept, _ in folds) - 1)
    counts = sorted({min(count, most) for count in COMPONENTS})
    searches = {
        "pca_lda": (
            make_pipeline(StandardScaler(), PCA(), LinearDiscriminantAnalysis()),
            {"pca__n_components": counts},
        ),
        "pls_da": (PlsDa(), {"n_components": counts}),
        "svm": (make_pipeline(StandardScaler(), SVC(kernel="linear")), {"svc__C": COSTS}),
    }
    return {
        name: model_selection.GridSearchCV(model, grid, cv=folds).fit(x, classes)
        for name, (model, grid) in searches.items()
    }
