"""Logistic regression for two or more classes."""

from collections.abc import Collection, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval, StrOptions
from foldwise.estimators.linear.describe import add_note, tabulate, without_errors
from foldwise.estimators.linear.families import Binomial, Family, Multinomial
from foldwise.estimators.linear.glm import GeneralisedLinearModel, Path

if TYPE_CHECKING:
    import pandas as pd


class LogisticClassifier(ClassifierMixin, GeneralisedLinearModel):
    """Minimises ``C`` times the summed cross-entropy plus an elastic-net penalty.

    ``C`` and ``l1_ratio`` mean what they do in scikit-learn, and ``C=inf`` is no penalty.
    ``loss_curve_`` holds the mean cost, penalty included, at the start and after each iteration.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **GeneralisedLinearModel._parameter_constraints,
        "C": [Interval(Real, 0, None, closed="right")],
        "solver": [StrOptions({"auto", "gd", "tnc"})],
        "multi_class": [StrOptions({"multinomial", "ovr"})],
        "class_weight": [dict, StrOptions({"balanced"}), None],
    }
    _SEPARATED = (
        "The classes are separable, wholly or in part (as when a rare category holds one class), "
        "so some coefficients grow without limit. Set a finite C, such as C=1."
    )
    classes_: np.ndarray

    def __init__(
        self,
        C: float = 1.0,
        l1_ratio: float = 0.0,
        degree: int = 1,
        solver: str = "auto",
        multi_class: str = "multinomial",
        class_weight: dict[Any, float] | str | None = None,
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-6,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.degree = degree
        self.solver = solver
        self.multi_class = multi_class
        self.class_weight = class_weight
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_together([self], X, y)
        return self

    def shared_parameters(self) -> Collection[str]:
        return ("C", "l1_ratio")

    def _strength(self) -> float:
        return 1 / self.C

    @classmethod
    def fit_together(cls, variants: Sequence[Self], X: Any, y: Any) -> None:
        X, y = cls._check_training(variants, X, y, numeric=False)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) < 2:
            raise FoldwiseError(
                f"The target has only one class, {classes[0]}. Give rows of at least two classes."
            )
        labels = np.searchsorted(classes, y)
        weights = variants[0]._class_weights(classes, y)
        families = variants[0]._families(labels, weights)
        for design, members in cls._along_penalties(variants, X):
            paths = [Path(design, family) for family in families]
            for variant in members:
                variant.classes_ = classes
                variant._follow(paths)
                if (weights != 1).any() and "absent" not in variant.uncertainty_:
                    variant.uncertainty_ = without_errors("class weights distort the likelihood")

    def _class_weights(self, classes: np.ndarray, y: np.ndarray) -> np.ndarray:
        if self.class_weight is None:
            return np.ones(len(classes))
        weights = compute_class_weight(self.class_weight, classes=classes, y=y)
        if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
            raise FoldwiseError(f"class_weight needs positive numbers, not {self.class_weight}.")
        return weights

    def _families(self, labels: np.ndarray, class_weights: np.ndarray) -> list[Family]:
        n_classes, weights = len(class_weights), class_weights[labels]
        if n_classes == 2:
            return [Binomial(labels == 1, weights)]
        if self.multi_class == "ovr":
            return [Binomial(labels == label, weights) for label in range(n_classes)]
        return [Multinomial(labels, weights)]

    def _follow(self, paths: list[Path]) -> None:
        strength = self._strength() / paths[0].cost.family.total_weight
        settings = (strength, self.l1_ratio, self.solver, self.tol, self.max_iter)
        descents = [path.descend(*settings) for path in paths]
        found = np.vstack([path.coefficients(d) for path, d in zip(paths, descents, strict=True)])
        if self._is_multinomial():
            arbitrary = slice(1 if strength else None)
            found[:, arbitrary] -= found[:, arbitrary].mean(axis=0)
        self.intercept_, self.coef_ = found[:, 0].copy(), found[:, 1:].copy()
        longest = max(len(descent.curve) for descent in descents)
        curves = [d.curve + d.curve[-1:] * (longest - len(d.curve)) for d in descents]
        self._conclude(paths, np.mean(curves, axis=0), all(d.converged for d in descents))

    def _is_multinomial(self) -> bool:
        return len(self.classes_) > 2 and self.multi_class == "multinomial"

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._terms(X).combine(self._coefficients())
        return scores[0] if len(scores) == 1 else scores.T

    def predict(self, X: Any) -> np.ndarray:
        chosen = _winners(self.decision_function(X))
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._probabilities(self.decision_function(X))

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        if scores.ndim == 1:
            return np.column_stack([expit(-scores), expit(scores)])
        return softmax(scores if self._is_multinomial() else log_expit(scores), axis=1)

    def coefficient_table(
        self, naming: Naming | None = None, level: float = 0.95
    ) -> "pd.DataFrame":
        """Return log odds and odds ratios, with Wald intervals where they are valid.

        A multinomial fit sets each class against the first; one-vs-rest, against all the others.
        """
        check_is_fitted(self, "coef_")
        naming = naming or Naming()
        names, found = naming.class_names(self), self._coefficients()
        classes, odds = None, f"of {names[1]} against {names[0]}"
        if self._is_multinomial():
            found = found[1:] - found[0]
            classes, odds = names[1:], f"of each class against {names[0]}"
        elif len(names) > 2:
            classes, odds = names, "of each class against all the others"
        table = tabulate(
            self, found, self.degree, self.uncertainty_, naming, level, "odds_ratio", classes
        )
        add_note(table, f"The odds are those {odds}.")
        return table

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Write out the log odds of each predicted class against the runner-up."""
        scores, found = self.decision_function(X), self._coefficients()
        chances, names = self._probabilities(scores), (naming or Naming()).class_names(self)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros_like(scores), scores])
            found = np.vstack([np.zeros_like(found), found])
        ranked = np.argsort(-scores, axis=1, kind="stable")[:, :2]
        sums = self._spell(X, naming, (found[first] - found[second] for first, second in ranked))
        lead = "log odds against" if len(names) == 2 or self._is_multinomial() else "lead over"
        return [
            f"{names[first]} (p = {chance[first]:.3f}): {lead} {names[second]} {text}"
            for (first, second), chance, text in zip(ranked, chances, sums, strict=True)
        ]


def _winners(scores: np.ndarray) -> np.ndarray:
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
