"""C4.5, release 8: gain ratio, fractional rows for missing cells, pessimistic pruning."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from foldwise.core.private_sklearn import Interval

from .base import BaseTreeClassifier
from .cutting import collapse
from .layout import C45, ENTROPY, NONE, SplitRule, TrainingTable, Tree
from .pruning import prune


class C45Classifier(BaseTreeClassifier):
    """Quinlan's C4.5: a branch for each category, chosen by gain ratio, then pruned.

    Parameters
    ----------
    confidence : float, default=0.25
        Above 0 and up to 0.5. A lower value prunes harder.
    min_samples_leaf : int, default=2
        A split needs two branches of at least this many rows, or this much weight.
    prune : bool, default=True
        If false, only subtrees that fix no training error are dropped.
    max_depth : int, default=None
        The most splits on a path, before any pruning. None sets no limit.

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
    >>> import pandas as pd
    >>> from foldwise.estimators import C45Classifier
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "sun", "rain", "rain"]})
    >>> C45Classifier().fit(X, ["walk"] * 3 + ["read"] * 2).rules()
    ['if sky = rain then read (2 of 2 rows)', 'if sky = sun then walk (3 of 3 rows)']
    """

    _method = C45
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseTreeClassifier._parameter_constraints,
        "confidence": [Interval(Real, 0, 0.5, closed="right")],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
        "prune": ["boolean"],
    }

    def __init__(
        self,
        confidence: float = 0.25,
        min_samples_leaf: int = 2,
        prune: bool = True,
        max_depth: int | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.prune = prune
        self.max_depth = max_depth

    def _rule(self, weights: np.ndarray) -> SplitRule:
        least = float(self.min_samples_leaf)
        return SplitRule(C45, ENTROPY, min_leaf=least, min_split=2 * least)

    def _gaps(self, columns: np.ndarray) -> np.ndarray:
        """C4.5 parts no values within 1e-5. That must shrink for columns in very small units."""
        half_spans = np.fmax.reduce(columns, axis=1) / 2 - np.fmin.reduce(columns, axis=1) / 2
        return np.where(half_spans < 0.005, 1e-6 * half_spans, 1e-5)

    def _settle_thresholds(self, tree: Tree, table: TrainingTable) -> Tree:
        """Lower each threshold to a value that occurs somewhere in the training rows."""
        nodes = tree["nodes"]
        features = np.where(np.isnan(nodes["threshold"]), NONE, nodes["feature"])
        for feature in set(features.tolist()) - {NONE}:
            values, here = np.sort(table.columns[feature]), features == feature
            middles = nodes["threshold"][here] + table.gaps[feature] / 10  # forgives rounding
            nodes["threshold"][here] = values[values.searchsorted(middles, side="right") - 1]
        nodes["margin"] = 0
        return tree

    def _prune(self, tree: Tree, table: TrainingTable, weights: np.ndarray) -> Tree:
        tree = collapse(tree)
        return prune(tree, table, weights, self.confidence) if self.prune else tree
