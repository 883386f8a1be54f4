"""C4.5, release 8: gain ratio, fractional rows for missing cells, pessimistic pruning."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from foldwise.core.private_sklearn import Interval

from .base import BaseTreeClassifier
from .cutting import collapse
from .layout import C45, ENTROPY, NONE, Rule, Table, Tree
from .pruning import prune


class C45Classifier(BaseTreeClassifier):
    """Quinlan's C4.5. A lower ``confidence`` prunes harder.

    A split needs two branches of at least ``min_samples_leaf`` rows.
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

    def _rule(self, rows: int) -> Rule:
        least = float(self.min_samples_leaf)
        return Rule(C45, ENTROPY, min_leaf=least, min_split=2 * least)

    def _gaps(self, columns: np.ndarray) -> np.ndarray:
        """C4.5 parts no values within 1e-5. That must shrink for columns in very small units."""
        half_spans = np.fmax.reduce(columns, axis=1) / 2 - np.fmin.reduce(columns, axis=1) / 2
        return np.where(half_spans < 0.005, 1e-6 * half_spans, 1e-5)

    def _settle_thresholds(self, tree: Tree, table: Table) -> Tree:
        """Lower each threshold to a value that occurs somewhere in the training rows."""
        nodes = tree["nodes"]
        features = np.where(np.isnan(nodes["threshold"]), NONE, nodes["feature"])
        for feature in set(features.tolist()) - {NONE}:
            values, here = np.sort(table.columns[feature]), features == feature
            middles = nodes["threshold"][here] + table.gaps[feature] / 10  # forgives rounding
            nodes["threshold"][here] = values[values.searchsorted(middles, side="right") - 1]
        nodes["margin"] = 0
        return tree

    def _prune(self, tree: Tree, table: Table) -> Tree:
        tree = collapse(tree)
        return prune(tree, table, self.confidence) if self.prune else tree
