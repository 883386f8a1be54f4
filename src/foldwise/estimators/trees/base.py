"""What the tree estimators share: fitting together, predicting and describing."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval
from foldwise.core.sharing import LastQuery

from .cutting import cut_at_depth
from .encoding import Categories, as_table, encode, find_categories
from .gains import gains_at
from .growing import grow
from .layout import CART, NONE, UNLIMITED, Rule, Table, Tree
from .routing import answer, level_ties
from .sorting import sort_columns
from .wording import Wording, empty_branches

_LEARNED_FROM_ROWS = ("n_features_in_", "feature_names_in_", "categories_", "classes_")


class BaseTree(BaseEstimator, ABC):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_depth": [Interval(Integral, 1, None, closed="left"), None]
    }
    _method: ClassVar[int]
    _query: LastQuery[np.ndarray] | None = None
    max_depth: int | None
    categories_: Categories
    tree_: Tree

    @abstractmethod
    def _rule(self, rows: int) -> Rule:
        """Say how this variant splits. Variants with equal rules share one grown tree."""

    @abstractmethod
    def _encode_target(self, y: np.ndarray, reset: bool) -> np.ndarray: ...

    def _gaps(self, columns: np.ndarray) -> np.ndarray:
        return np.zeros(len(columns))

    def _settle_thresholds(self, tree: Tree, table: Table) -> Tree:
        return tree

    def _prune(self, tree: Tree, table: Table) -> Tree:
        return tree

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def shared_parameters(self) -> Collection[str]:
        return tuple(self._parameter_constraints)

    @classmethod
    def fit_together(
        cls, variants: Sequence[Self], X: Any, y: Any, sample_weight: Any = None
    ) -> None:
        """Sort once, grow once for each way of splitting, and cut a tree for each variant."""
        for variant in variants:
            variant._validate_params()
        first = variants[0]
        table, weights = first._training_table(X, y, sample_weight, reset=True)
        learned = {name: vars(first)[name] for name in _LEARNED_FROM_ROWS if name in vars(first)}
        query: LastQuery[np.ndarray] | None = LastQuery() if len(variants) > 1 else None
        by_rule: dict[Rule, list[Self]] = {}
        for variant in variants:
            variant.__dict__.pop("feature_names_in_", None)
            variant.__dict__.update(learned, _query=query)
            by_rule.setdefault(variant._rule(len(weights)), []).append(variant)
        entries = sort_columns(table)
        while by_rule:
            rule, group = by_rule.popitem()
            depths = [int(min(variant.max_depth or UNLIMITED, UNLIMITED)) for variant in group]
            grown = grow(table, entries.copy() if by_rule else entries, weights, rule, max(depths))
            grown = first._settle_thresholds(grown, table)
            for variant, depth in zip(group, depths, strict=True):
                variant.tree_ = variant._prune(cut_at_depth(grown, depth), table)

    def get_n_leaves(self) -> int:
        """Count the leaves, those of empty branches included."""
        self._require_fit()
        nodes = self.tree_["nodes"]
        empty = empty_branches(nodes, self.categories_, self._method != CART)
        return int((nodes["feature"] == NONE).sum() + empty.sum())

    def get_depth(self) -> int:
        self._require_fit()
        return int(self.tree_["nodes"]["depth"].max())

    def rules(self, naming: Naming | None = None) -> list[str]:
        """Return one rule for each leaf, from left to right."""
        return self._wording(naming).rules()

    def describe(
        self, max_depth: int | None = None, naming: Naming | None = None
    ) -> list[dict[str, Any]]:
        """Return the nodes in preorder as plain JSON. Their ids do not depend on ``max_depth``."""
        return self._wording(naming).describe(max_depth)

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Return the rule that each row follows."""
        columns = self._columns(X)
        return self._wording(naming).explain(columns, *self._answer(columns))

    def gain_table(
        self,
        X: Any,
        y: Any,
        node: int = 0,
        naming: Naming | None = None,
        sample_weight: Any = None,
    ) -> pd.DataFrame:
        """Score each feature's best split at a node of ``describe``, given the training rows."""
        wording = self._wording(naming)
        table, weights = self._training_table(X, y, sample_weight, reset=False)
        rule = self._rule(len(weights))
        path = wording.path_to_id(node)
        gains = gains_at(self.tree_, path, table, weights, rule, self._settle_thresholds)
        gains["threshold"] = gains["threshold"] * wording.scale + wording.center
        gains.insert(0, "feature", wording.features)
        return gains

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():  # the full check is slow beside a small prediction
            check_is_fitted(self)

    def _wording(self, naming: Naming | None) -> Wording:
        self._require_fit()
        return Wording(self, self.tree_, self.categories_, self._method != CART, naming or Naming())

    def _training_table(
        self, X: Any, y: Any, sample_weight: Any, reset: bool
    ) -> tuple[Table, np.ndarray]:
        if y is None:
            raise FoldwiseError("A tree requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        columns = self._encode(X, reset)
        check_consistent_length(columns.T, y)
        target, weights = self._encode_target(y, reset), np.ones(len(y))
        if sample_weight is not None:
            if is_classifier(self):
                raise FoldwiseError("Tree classifiers take no sample_weight. Leave it out.")
            weights = _check_sample_weight(sample_weight, target, ensure_non_negative=True)
            counted = weights > 0
            if not counted.all():
                columns = columns.compress(counted, axis=1)
                target, weights = target[counted], weights[counted]
        levels = np.array([len(levels or ()) for levels in self.categories_], np.int64)
        gaps, outputs = self._gaps(columns), len(getattr(self, "classes_", [None]))
        return Table(columns, levels, gaps, np.zeros_like(levels), target, outputs), weights

    def _encode(self, X: Any, reset: bool = False) -> np.ndarray:
        cells = as_table(X, None if reset else self.categories_)
        validate_data(self, X if hasattr(X, "shape") else cells, reset=reset, skip_check_array=True)
        if reset:
            self.categories_ = find_categories(cells)
        return encode(cells, self.categories_)

    def _columns(self, X: Any) -> np.ndarray:
        self._require_fit()
        return self._query.get(X, lambda: self._encode(X)) if self._query else self._encode(X)

    def _answer(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tree, blends, classifies = self.tree_, self._method != CART, hasattr(self, "classes_")
        return answer(tree["nodes"], tree["values"], tree["subsets"], columns, blends, classifies)


class BaseTreeClassifier(ClassifierMixin, BaseTree):
    classes_: np.ndarray

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_together([self], X, y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        probabilities = self._answer(self._columns(X))[0]
        return probabilities if self._method == CART else level_ties(probabilities)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _encode_target(self, y: np.ndarray, reset: bool) -> np.ndarray:
        check_classification_targets(y)
        classes, positions = np.unique(y, return_inverse=True)
        if reset:
            self.classes_ = classes
        elif not np.array_equal(classes, self.classes_):
            raise FoldwiseError("y has other classes than in training. Pass the training rows.")
        return positions.astype(np.float64)
