"""What the tree estimators share: fitting together, predicting and describing."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from foldwise.core.describing import Description
from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval
from foldwise.estimators.siblings import (
    SiblingEstimator,
    check_variants,
    copy_inputs,
    link_siblings,
)
from foldwise.estimators.stored_arrays import check_common_state, require
from foldwise.estimators.weights import row_weights

from .checking import check_tree
from .cutting import cut_at_depth
from .encoding import Categories, as_table, encode, find_categories
from .gains import gains_at
from .growing import grow
from .layout import CART, NONE, UNLIMITED, SplitRule, TrainingTable, Tree
from .routing import answer, level_ties
from .sorting import sort_columns
from .wording import TreeWording, empty_branches

MAX_NODES_SHOWN = 40
MAX_DEPTH_SHOWN = 6
MAX_RULES_SHOWN = 200
MAX_CELLS_FOR_ALL_GAINS = 200_000


class BaseTree(SiblingEstimator, ABC):
    """Base of the four trees. A subclass says how to split and how to prune."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_depth": [Interval(Integral, 1, None, closed="left"), None]
    }
    _method: ClassVar[int]
    _weighted = False
    max_depth: int | None
    n_features_in_: int
    categories_: Categories
    tree_: Tree

    @abstractmethod
    def _rule(self, weights: np.ndarray) -> SplitRule:
        """Say how this variant splits. Variants with equal rules share one grown tree."""

    @abstractmethod
    def _encode_target(self, y: np.ndarray, reset: bool) -> np.ndarray: ...

    def _gaps(self, columns: np.ndarray) -> np.ndarray:
        return np.zeros(len(columns))

    def _settle_thresholds(self, tree: Tree, table: TrainingTable) -> Tree:
        return tree

    def _prune(self, tree: Tree, table: TrainingTable, weights: np.ndarray) -> Tree:
        return tree

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def shared_parameters(self) -> Collection[str]:
        """Name the parameters in which variants fitted together may differ: all of them."""
        return tuple(self._parameter_constraints)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, and prune it.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, and in a DataFrame also categories. Cells may be missing.
        y : array-like of shape (n_samples,)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts as the row twice, and 0 as no row.
        """
        self.fit_together([self], X, y, sample_weight)
        return self

    @classmethod
    def fit_together(
        cls, variants: Sequence[Self], X: Any, y: Any, sample_weight: Any = None
    ) -> None:
        """Sort once, grow once for each way of splitting, and cut a tree for each variant.

        Parameters
        ----------
        variants : sequence of estimators
            Of this class, with any parameters. Each is fitted in place.
        X, y, sample_weight
            As in ``fit``.
        """
        first = check_variants(variants)
        table, weights = first._training_table(X, y, sample_weight, reset=True)
        copy_inputs(variants, "categories_", "classes_", "_weighted")
        link_siblings(variants)
        by_rule: dict[SplitRule, list[Self]] = {}
        for variant in variants:
            by_rule.setdefault(variant._rule(weights), []).append(variant)
        entries = sort_columns(table)
        while by_rule:
            rule, group = by_rule.popitem()
            depths = [int(min(variant.max_depth or UNLIMITED, UNLIMITED)) for variant in group]
            grown = grow(table, entries.copy() if by_rule else entries, weights, rule, max(depths))
            grown = first._settle_thresholds(grown, table)
            for variant, depth in zip(group, depths, strict=True):
                variant.tree_ = variant._prune(cut_at_depth(grown, depth), table, weights)

    def get_n_leaves(self) -> int:
        """Count the leaves, those of empty branches included."""
        self._require_fit()
        nodes = self.tree_["nodes"]
        empty = empty_branches(nodes, self.categories_, self._method != CART)
        return int((nodes["feature"] == NONE).sum() + empty.sum())

    def get_depth(self) -> int:
        """Count the splits on the longest path."""
        self._require_fit()
        return int(self.tree_["nodes"]["depth"].max())

    def rules(self, naming: Naming | None = None) -> list[str]:
        """Return one rule for each leaf, from left to right.

        Parameters
        ----------
        naming : Naming, default=None
            The user's names and units.
        """
        return self._wording(naming).rules()

    def describe(
        self, max_depth: int | None = None, naming: Naming | None = None
    ) -> list[dict[str, Any]]:
        """Return the nodes in preorder as plain JSON.

        Parameters
        ----------
        max_depth : int, default=None
            Leave out deeper nodes. The ids of the others stay the same.
        naming : Naming, default=None
            The user's names and units.
        """
        return self._wording(naming).describe(max_depth)

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Return the rule that each row follows.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows to explain.
        naming : Naming, default=None
            The user's names and units.
        """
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
        """Score each feature's best split at one node.

        Parameters
        ----------
        X, y : array-like
            The training rows and their targets.
        node : int, default=0
            An id from ``describe``.
        naming : Naming, default=None
            The user's names and units.
        sample_weight : array-like of shape (n_samples,), default=None
            The weights that the tree was fitted with.
        """
        wording = self._wording(naming)
        table, weights = self._training_table(X, y, sample_weight, reset=False)
        rule = self._rule(weights)
        path = wording.path_to_id(node)
        gains = gains_at(self.tree_, path, table, weights, rule, self._settle_thresholds)
        gains["threshold"] = gains["threshold"] * wording.scale + wording.center
        gains.insert(0, "feature", wording.features)
        return gains

    def summarize(
        self, X: Any, y: np.ndarray, naming: Naming, detailed: bool, sample_weight: Any = None
    ) -> Description:
        """Describe the tree as plain data: its size, top nodes, rules and tables of gains.

        Parameters
        ----------
        X, y : array-like
            The training rows and their targets.
        naming : Naming
            The user's names and units.
        detailed : bool
            If false, give only the size.
        sample_weight : array-like of shape (n_samples,), default=None
            The weights that the tree was fitted with. If they are left out, so are the gains.
        """
        leaves = self.get_n_leaves()
        summary: Description = {
            "facts": {"leaves": float(leaves), "depth": float(self.get_depth())}
        }
        if not detailed:
            return summary
        wording = self._wording(naming)
        nodes = wording.describe(1)
        for depth in range(2, MAX_DEPTH_SHOWN + 1):
            if len(deeper := wording.describe(depth)) > MAX_NODES_SHOWN:
                break
            nodes = deeper
        splits = [node["id"] for node in nodes if node["feature"] is not None]
        splits = splits[: max(1, MAX_CELLS_FOR_ALL_GAINS // (len(y) * len(self.categories_)))]
        summary["tree"] = nodes
        summary["rules"] = wording.rules() if leaves <= MAX_RULES_SHOWN else []
        summary["gains"] = {
            node: self.gain_table(X, y, node, naming, sample_weight).to_dict("records")
            for node in ([] if self._weighted and sample_weight is None else splits)
        }
        return summary

    def check_state(self) -> None:
        """Raise ValueError unless the restored arrays form a tree on these columns."""
        check_common_state(self)
        categories: Any = getattr(self, "categories_", None)
        require(isinstance(categories, list), "categories_")
        require(len(categories) == self.n_features_in_, "categories_")
        require([isinstance(levels, list | None) for levels in categories], "categories_")
        tree = getattr(self, "tree_", None)
        check_tree(tree, categories, self._n_outputs(), self._method != CART)

    def _n_outputs(self) -> int:
        return len(getattr(self, "classes_", [None]))

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():  # the full check is slow beside a small prediction
            check_is_fitted(self)

    def _wording(self, naming: Naming | None) -> TreeWording:
        self._require_fit()
        return TreeWording(
            self, self.tree_, self.categories_, self._method != CART, naming or Naming()
        )

    def _training_table(
        self, X: Any, y: Any, sample_weight: Any, reset: bool
    ) -> tuple[TrainingTable, np.ndarray]:
        if y is None:
            raise FoldwiseError("A tree requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        cells = self._cells(X, reset)
        check_consistent_length(cells, y)
        weights = row_weights(sample_weight, y)
        if reset:
            self._weighted = bool((weights != 1).any())
        if not (counted := weights > 0).all():
            cells, y, weights = cells[counted], y[counted], weights[counted]
        if self._method != CART and len(weights) > 1 and weights.sum() < 2:
            raise FoldwiseError(
                f"The weights add up to {weights.sum():g}, too little to split: a weight counts as "
                "that many rows. Scale them to a mean of 1."
            )
        if reset:
            self.categories_ = find_categories(cells)
        columns, target = encode(cells, self.categories_), self._encode_target(y, reset)
        levels = np.array([len(levels or ()) for levels in self.categories_], np.int64)
        gaps, crowds = self._gaps(columns), np.zeros_like(levels)
        return TrainingTable(columns, levels, gaps, crowds, target, self._n_outputs()), weights

    def _cells(self, X: Any, reset: bool = False) -> pd.DataFrame | np.ndarray:
        cells = as_table(X, None if reset else self.categories_)
        if reset or not self._has_training_columns(X):
            named = X if hasattr(X, "shape") else cells
            validate_data(self, named, reset=reset, skip_check_array=True)
        return cells

    def _has_training_columns(self, X: Any) -> bool:
        """Recognise the usual case, since scikit-learn's check takes longer than a few rows do."""
        if not hasattr(self, "feature_names_in_"):
            return isinstance(X, np.ndarray) and X.shape[1] == self.n_features_in_
        return isinstance(X, pd.DataFrame) and X.columns.tolist() == self.feature_names_in_.tolist()

    def _columns(self, X: Any) -> np.ndarray:
        self._require_fit()
        return self._once_per_query(X, lambda: encode(self._cells(X), self.categories_))

    def _answer(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tree, blends, classifies = self.tree_, self._method != CART, hasattr(self, "classes_")
        return answer(tree["nodes"], tree["values"], tree["subsets"], columns, blends, classifies)


class BaseTreeClassifier(ClassifierMixin, BaseTree):
    """Base of the three classification trees."""

    classes_: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the training weight in each row's leaf.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Rows with the training columns. Cells may be missing.
        """
        probabilities = self._answer(self._columns(X))[0]
        return probabilities if self._method == CART else level_ties(probabilities)

    def predict(self, X: Any) -> np.ndarray:
        """Return the heaviest class of each row's leaf.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Rows with the training columns. Cells may be missing.
        """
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
