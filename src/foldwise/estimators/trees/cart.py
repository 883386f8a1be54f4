"""CART: binary splits, subsets of categories, cost-complexity pruning."""

import math
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array

from foldwise.core.private_sklearn import Interval, RealNotInt, StrOptions

from .base import BaseTree, BaseTreeClassifier
from .cutting import cut_by_cost_complexity
from .layout import CART, ENTROPY, GINI, SQUARED_ERROR, SplitRule, TrainingTable, Tree

_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "squared_error": SQUARED_ERROR}


class BaseCART(BaseTree):
    """Base of both CART estimators: their parameters, size limits and pruning."""

    _method = CART
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseTree._parameter_constraints,
        "ccp_alpha": [Interval(Real, 0, None, closed="left")],
        "min_samples_leaf": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0, 1, closed="neither"),
        ],
        "min_samples_split": [
            Interval(Integral, 2, None, closed="left"),
            Interval(RealNotInt, 0, 1, closed="right"),
        ],
    }

    def __init__(
        self,
        criterion: str,
        max_depth: int | None,
        ccp_alpha: float,
        min_samples_leaf: float,
        min_samples_split: float,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.ccp_alpha = ccp_alpha
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split

    def _rule(self, weights: np.ndarray) -> SplitRule:
        lightest = float(weights.min())

        def weight_of(limit: float, unlimited: int) -> float:
            if isinstance(limit, Integral):
                return float(limit) if limit > unlimited else min(lightest, 1.0)
            share = limit * float(weights.sum())
            return share if (weights % 1).any() else float(math.ceil(share))

        leaf, split = weight_of(self.min_samples_leaf, 1), weight_of(self.min_samples_split, 2)
        return SplitRule(CART, _CRITERIA[self.criterion], leaf, max(split, 2 * leaf))

    def _prune(self, tree: Tree, table: TrainingTable, weights: np.ndarray) -> Tree:
        return cut_by_cost_complexity(tree, self.ccp_alpha) if self.ccp_alpha else tree


class CARTClassifier(BaseCART, BaseTreeClassifier):
    """A classification tree with binary splits, on numbers and on subsets of categories.

    Parameters
    ----------
    criterion : {"gini", "entropy"}, default="gini"
        The impurity that splits reduce.
    max_depth : int, default=None
        The most splits on a path, before any pruning. None sets no limit.
    ccp_alpha : float, default=0.0
        The price of a leaf in cost-complexity pruning, in mean impurity.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, or their share of all rows. A weight counts as that many rows,
        but the default sets no limit, however light a row is.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split, counted likewise.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    tree_ : dict
        The nodes in breadth-first order, with their values. Read it with ``describe`` or ``rules``.
    categories_ : list
        For each column its categories, or None for numbers.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had any.

    Examples
    --------
    >>> from foldwise.estimators import CARTClassifier
    >>> CARTClassifier().fit([[1], [2], [6], [7]], ["a", "a", "b", "b"]).rules()
    ['if x0 ≤ 4 then a (2 of 2 rows)', 'if x0 > 4 then b (2 of 2 rows)']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseCART._parameter_constraints,
        "criterion": [StrOptions({"gini", "entropy"})],
    }

    def __init__(
        self,
        criterion: str = "gini",
        max_depth: int | None = None,
        ccp_alpha: float = 0.0,
        min_samples_leaf: float = 1,
        min_samples_split: float = 2,
    ) -> None:
        super().__init__(criterion, max_depth, ccp_alpha, min_samples_leaf, min_samples_split)


class CARTRegressor(RegressorMixin, BaseCART):
    """A regression tree with binary splits, on numbers and on subsets of categories.

    Parameters
    ----------
    criterion : {"squared_error"}, default="squared_error"
        The impurity that splits reduce.
    max_depth : int, default=None
        The most splits on a path, before any pruning. None sets no limit.
    ccp_alpha : float, default=0.0
        The price of a leaf in cost-complexity pruning, in mean impurity.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, or their share of all rows. A weight counts as that many rows,
        but the default sets no limit, however light a row is.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split, counted likewise.

    Attributes
    ----------
    tree_ : dict
        The nodes in breadth-first order, with their values. Read it with ``describe`` or ``rules``.
    categories_ : list
        For each column its categories, or None for numbers.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had any.

    Examples
    --------
    >>> from foldwise.estimators import CARTRegressor
    >>> CARTRegressor(max_depth=1).fit([[1], [2], [6], [7]], [10, 12, 30, 34]).rules()
    ['if x0 ≤ 4 then 11 (2 rows)', 'if x0 > 4 then 32 (2 rows)']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseCART._parameter_constraints,
        "criterion": [StrOptions({"squared_error"})],
    }

    def __init__(
        self,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        ccp_alpha: float = 0.0,
        min_samples_leaf: float = 1,
        min_samples_split: float = 2,
    ) -> None:
        super().__init__(criterion, max_depth, ccp_alpha, min_samples_leaf, min_samples_split)

    def predict(self, X: Any) -> np.ndarray:
        """Return the mean target of each row's leaf.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Rows with the training columns. Cells may be missing.
        """
        return self._answer(self._columns(X))[0][:, 0]

    def _encode_target(self, y: np.ndarray, reset: bool) -> np.ndarray:
        return check_array(y, dtype=np.float64, ensure_2d=False, copy=True, input_name="y")
