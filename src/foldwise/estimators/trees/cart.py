"""CART: binary splits, subsets of categories, cost-complexity pruning."""

import math
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array

from foldwise.core.private_sklearn import Interval, RealNotInt, StrOptions

from .base import BaseTree, BaseTreeClassifier
from .cutting import cut_by_cost_complexity
from .layout import CART, ENTROPY, GINI, SQUARED_ERROR, Rule, Table, Tree

_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "squared_error": SQUARED_ERROR}


class BaseCART(BaseTree):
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

    def _rule(self, rows: int) -> Rule:
        leaf, split = (
            float(limit if isinstance(limit, Integral) else math.ceil(limit * rows))
            for limit in (self.min_samples_leaf, self.min_samples_split)
        )
        return Rule(CART, _CRITERIA[self.criterion], leaf, max(split, 2 * leaf))

    def _prune(self, tree: Tree, table: Table) -> Tree:
        return cut_by_cost_complexity(tree, self.ccp_alpha) if self.ccp_alpha else tree


class CARTClassifier(BaseCART, BaseTreeClassifier):
    """A classification tree. The parameters mean what they do in scikit-learn."""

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
    """A regression tree. The parameters mean what they do in scikit-learn."""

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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.fit_together([self], X, y, sample_weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._answer(self._columns(X))[0][:, 0]

    def _encode_target(self, y: np.ndarray, reset: bool) -> np.ndarray:
        return check_array(y, dtype=np.float64, ensure_2d=False, copy=True, input_name="y")
