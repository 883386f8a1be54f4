"""Gradient-boosted trees for classes, numbers and counts."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite

from foldwise.core.errors import FoldwiseError
from foldwise.core.private_sklearn import StrOptions
from foldwise.estimators.linear.rows import check_exposure

from .base import BaseBoosting
from .losses import LOG_LINK, Objective, class_target, number_target

_PARAMETERS = """\
learning_rate : float, default=0.1
        The share of each tree's correction that is applied.
    max_iter : int, default=100
        The number of rounds. A round adds one tree, or one a class beyond two classes.
    max_leaf_nodes : int or None, default=31
        The most leaves in a tree. The leaf with the best split is always divided next.
    max_depth : int or None, default=None
        The most splits on the way to a leaf.
    min_samples_leaf : int, default=20
        The fewest rows in a leaf, as LightGBM estimates them from the loss's curvature.
    l2_regularization : float, default=0.0
        The ridge penalty on the leaves' values.
    max_features : float, default=1.0
        The share of the columns, drawn anew for each split, among which it chooses.
    max_features_per_tree : float, default=1.0
        The share of the columns that is drawn for each tree.
    subsample : float, default=1.0
        The share of the rows that is drawn for each round.
    extra_trees : bool, default=False
        Try one random threshold for each column instead of all, which gives smoother fits.
    path_smoothing : float, default=0.0
        Pull each leaf towards its parent, as strongly as so many rows would.
    category_smoothing : float, default=10.0
        Shrink categories' effects by so many rows when ordering them for a split. Categories
        with fewer rows in a node stay together.
    min_samples_category : int, default=20
        The fewest rows in a set of categories that is split off.
    max_one_hot : int, default=4
        A column with fewer categories than this is split one category against the rest.
    max_bins : int, default=255
        The most intervals into which a column of numbers is cut.
    linear_start : bool, default=False
        With the squared error, start from a ridge regression on the columns of numbers, clipped
        to their range in training. Other losses always start from a constant.
    monotonic_cst : dict or None, default=None
        Maps a column (its name in a frame, its position in an array) to 1 or "increasing", or
        to -1 or "decreasing". With two classes it holds for the chance of ``classes_[1]``.
    early_stopping : bool or "auto", default="auto"
        Keep the round with the least loss on held-out rows, which no tree learns from. "auto"
        does so if ``fit`` is given a ``validation_split``; True otherwise draws one at random.
    validation_fraction : float, default=0.1
        The share of the rows that a random split holds out.
    n_iter_no_change : int, default=20
        Stop after so many rounds without a lower held-out loss.
    random_state : int, RandomState or None, default=0
        Seeds every draw."""

_ATTRIBUTES = """\
ensemble_ : dict of ndarray
        The trees: their splits in the order of growth, and their leaves' values.
    n_iter_ : int
        The number of rounds kept.
    validation_loss_ : ndarray
        LightGBM's held-out loss after each round, for comparing rounds. Empty without early
        stopping.
    categories_ : list
        For each column its categories, or None for numbers.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        The columns' names, if they were all text."""


class BoostingClassifier(ClassifierMixin, BaseBoosting):
    __doc__ = f"""Gradient-boosted trees for classes, on numbers and categories with gaps.

    Parameters
    ----------
    loss : "log_loss" or None, default=None
        Both mean the log loss.
    {_PARAMETERS}

    Attributes
    ----------
    classes_ : ndarray
        The classes, in the order of the probabilities.
    {_ATTRIBUTES}

    Examples
    --------
    >>> from foldwise.estimators import BoostingClassifier
    >>> X, y = [[x] for x in range(90)], ["edge"] * 30 + ["middle"] * 30 + ["edge"] * 30
    >>> BoostingClassifier().fit(X, y).predict([[10], [45], [80]]).tolist()
    ['edge', 'middle', 'edge']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseBoosting._parameter_constraints,
        "loss": [StrOptions({"log_loss"}), None],
    }
    classes_: np.ndarray

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation_split: Any = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            A frame's columns of text or of type ``category`` are categories. NaN is a gap.
        y : array of shape (rows,)
            The classes.
        sample_weight : array of shape (rows,), optional
            Each row's weight in the loss.
        validation_split : pair of position arrays, optional
            The rows to learn from, and those that decide when to stop.
        """
        self.fit_together([self], X, y, sample_weight, validation_split=validation_split)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of ``classes_[1]``, or beyond two classes a score for each.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
        """
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's chance of each class.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
        """
        scores = self._scores(X)
        return expit(scores * [-1, 1]) if scores.shape[1] == 1 else softmax(scores, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable class.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _target(self, y: np.ndarray, weights: np.ndarray, rows: Any, exposure: Any) -> Objective:
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise FoldwiseError("The rows hold only one class. Give rows of two or more.")
        return class_target(labels[rows], len(self.classes_), weights[rows])


class BoostingRegressor(RegressorMixin, BaseBoosting):
    __doc__ = f"""Gradient-boosted trees for numbers and counts, with categories and gaps.

    Parameters
    ----------
    loss : "squared_error", "absolute_error", "poisson", "gamma" or None, default=None
        None means "squared_error". With "poisson" and "gamma" the trees sum to the logarithm
        of the prediction.
    {_PARAMETERS}

    Attributes
    ----------
    {_ATTRIBUTES}

    Examples
    --------
    >>> from foldwise.estimators import BoostingRegressor
    >>> X, claims, years = [[0]] * 30 + [[1]] * 30, [2] * 30 + [12] * 30, [2] * 30 + [4] * 30
    >>> model = BoostingRegressor("poisson", min_samples_leaf=5).fit(X, claims, exposure=years)
    >>> model.predict([[0], [1]], exposure=[10, 10]).round(1).tolist()
    [10.0, 30.0]
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseBoosting._parameter_constraints,
        "loss": [StrOptions({"squared_error", "absolute_error", *LOG_LINK}), None],
    }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        exposure: Any = None,
        validation_split: Any = None,
    ) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            A frame's columns of text or of type ``category`` are categories. NaN is a gap.
        y : array of shape (rows,)
            The numbers or counts.
        sample_weight : array of shape (rows,), optional
            Each row's weight in the loss.
        exposure : array of shape (rows,), optional
            The time or size to which each count is proportional. Needs ``loss="poisson"``.
        validation_split : pair of position arrays, optional
            The rows to learn from, and those that decide when to stop.
        """
        self.fit_together([self], X, y, sample_weight, exposure, validation_split)
        return self

    def predict(self, X: Any, exposure: Any = None) -> np.ndarray:
        """Return the predicted numbers or the expected counts.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
        exposure : array of shape (rows,), optional
            Counts are for one unit if it is left out.
        """
        scores = self._scores(X)[:, 0]
        values = np.exp(scores) if self.loss in LOG_LINK else scores
        if exposure is None:
            return values
        return values * self._exposure(exposure, len(values), allow_zero=True)

    def _exposure(self, exposure: Any, rows: int, allow_zero: bool = False) -> np.ndarray:
        if exposure is not None and self.loss != "poisson":
            raise FoldwiseError("Boosting takes an exposure only for counts. Set loss='poisson'.")
        return check_exposure(exposure, rows, allow_zero)

    def _target(self, y: np.ndarray, weights: np.ndarray, rows: Any, exposure: Any) -> Objective:
        numbers, exposure = y.astype(np.float64)[rows], self._exposure(exposure, len(y))[rows]
        assert_all_finite(numbers, input_name="y")
        return number_target(self.loss or "squared_error", numbers, weights[rows], exposure)
