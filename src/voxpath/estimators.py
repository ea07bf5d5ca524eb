"""The array models as scikit-learn and imbalanced-learn estimators.

They know nothing of speakers: in your own pipelines, split with groups.
"""

from typing import Any, Self

import numpy as np
from imblearn.base import BaseSampler
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from voxpath.arrays import Array, balanced_weights
from voxpath.balancing import rows_to_add
from voxpath.decision import hull
from voxpath.decision.costs import Costs
from voxpath.models import ifcm
from voxpath.models.discriminant import discriminants, fit_discriminants
from voxpath.models.scaling import fit_scaler, scale


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def _training_arrays(self, x: Any, y: Any) -> tuple[Array, Array]:
        x, y = validate_data(self, x, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, index = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class")
        return x, index

    def _new_rows(self, x: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, x, dtype=np.float64, reset=False))


class IFCMClassifier(_Classifier):
    """Improved fuzzy c-means (Chui et al. 2020), with classes read from the clusters.

    `n_neighbors=0` gives plain fuzzy c-means, and `balanced=True` the cost-sensitive
    form. Standardise the inputs first.
    """

    def __init__(
        self,
        n_clusters: int = 6,
        *,
        n_neighbors: int = 10,
        omega_n: float = 2.0,
        omega_0: float = 2.0,
        balanced: bool = False,
        steps: int = 100,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.omega_n = omega_n
        self.omega_0 = omega_0
        self.balanced = balanced
        self.steps = steps
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        x, index = self._training_arrays(X, y)
        if self.n_clusters < 1 or self.steps < 1 or self.n_neighbors < 0:
            raise ValueError("n_clusters and steps must be positive, and n_neighbors not negative")
        self.state_ = ifcm.fit_classifier(
            x.copy(),
            index,
            balanced_weights(index) if self.balanced else np.ones(len(x)),
            clusters=self.n_clusters,
            neighbours=ifcm.find_neighbours(x, self.n_neighbors) if self.n_neighbors else None,
            exponents=(self.omega_n, self.omega_0),
            steps=self.steps,
            seed=_seed(self.random_state),
        )
        self.cluster_centers_ = self.state_["centres"]
        return self

    def predict_proba(self, X: Any) -> Array:
        x = self._new_rows(X)
        return ifcm.class_probabilities(self.state_, x)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


class LinearRejectClassifier(_Classifier):
    """The two-class discriminant of Kotropoulos and Arce (2009), thresholded on the ROC hull.

    The second of `classes_` counts as pathological. `predict` makes the cheapest forced choice,
    and `rejected` marks the rows that are cheaper to refer.
    """

    def __init__(
        self,
        *,
        quadratic: bool = False,
        costs: Costs | None = None,
        prevalence: float | None = None,
    ) -> None:
        self.quadratic = quadratic
        self.costs = costs
        self.prevalence = prevalence

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        x, index = self._training_arrays(X, y)
        if type_of_target(index) != "binary":
            raise ValueError("Only binary classification is supported.")
        self.state_ = fit_discriminants(x, index, np.ones(len(x)), quadratic=self.quadratic)
        corners = hull.convex_hull(hull.roc(index == 1, self._h(x)))
        setting = (corners, self.costs or Costs(), self.prevalence or float(index.mean()))
        self.threshold_, _ = hull.thresholds(*setting, reject=False)
        self.reject_thresholds_ = hull.thresholds(*setting, reject=True)
        return self

    def decision_function(self, X: Any) -> Array:
        """The discriminant h less `threshold_`; a threshold beyond all rows counts as ±10⁶."""
        return np.asarray(self._h(self._new_rows(X)) - np.clip(self.threshold_, -1e6, 1e6))

    def predict(self, X: Any) -> Array:
        ill = self.decision_function(X) > 0
        return np.asarray(self.classes_[ill.astype(int)])

    def rejected(self, X: Any) -> Array:
        """True where the row lies between the two thresholds."""
        h = self._h(self._new_rows(X))
        return np.asarray(hull.apply_thresholds(h, *self.reject_thresholds_) == 2)

    def _h(self, x: Array) -> Array:
        return np.diff(discriminants(self.state_, x), axis=1)[:, 0]


class CGANSampler(BaseSampler):  # type: ignore[misc]
    """Over-sample with a GAN conditioned on the class. The synthetic rows come last.

    `sampling_strategy` is as in imbalanced-learn. Chui et al. at most double a class, which is
    `sampling_strategy=chui_strategy`.
    """

    _sampling_type = "over-sampling"
    _parameter_constraints: dict[str, Any] = {}

    def __init__(
        self, *, sampling_strategy: Any = "auto", steps: int = 1000, random_state: Any = None
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.steps = steps
        self.random_state = random_state

    def _fit_resample(self, X: Any, y: Array) -> tuple[Any, Array]:
        from voxpath.balancing.cgan import generate

        if hasattr(X, "toarray"):  # sparse
            dense, labels = self._fit_resample(X.toarray(), y)
            return type(X)(dense), labels
        classes, index = np.unique(y, return_inverse=True)
        wanted = np.array([self.sampling_strategy_.get(name, 0) for name in classes])
        scaler = fit_scaler(X.astype(np.float64))
        rows = (scale(scaler, X, np.inf), index, np.empty((len(X), 0)), wanted)
        (new,) = generate([rows], steps=self.steps, seed=_seed(self.random_state))
        synthetic = (new["x"] * scaler["scale"] + scaler["mean"]).astype(X.dtype)
        return np.vstack([X, synthetic]), np.append(y, classes[new["y"]])


def chui_strategy(y: Array) -> dict[Any, int]:
    """Class sizes after adding min(n, n_max - n) rows to each."""
    classes, index, counts = np.unique(y, return_inverse=True, return_counts=True)
    return dict(zip(classes.tolist(), (counts + rows_to_add(index)).tolist(), strict=True))


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31))
