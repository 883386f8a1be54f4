"""ID3: information gain, one branch for each value, no pruning."""

import numpy as np

from .base import BaseTreeClassifier
from .layout import ENTROPY, ID3, SplitRule


class ID3Classifier(BaseTreeClassifier):
    """Quinlan's ID3, with thresholds for numbers and fractional rows for missing cells.

    Parameters
    ----------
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
    >>> from foldwise.estimators import ID3Classifier
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "sun", "rain", "rain"]})
    >>> ID3Classifier().fit(X, ["walk"] * 3 + ["read"] * 2).rules()
    ['if sky = rain then read (2 of 2 rows)', 'if sky = sun then walk (3 of 3 rows)']
    """

    _method = ID3

    def __init__(self, max_depth: int | None = None) -> None:
        self.max_depth = max_depth

    def _rule(self, weights: np.ndarray) -> SplitRule:
        return SplitRule(ID3, ENTROPY, min_leaf=1.0, min_split=2.0)
