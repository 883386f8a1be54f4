"""ID3: information gain, one branch for each value, no pruning."""

from .base import BaseTreeClassifier
from .layout import ENTROPY, ID3, Rule


class ID3Classifier(BaseTreeClassifier):
    """Quinlan's ID3, with thresholds for numbers and fractional rows for missing cells."""

    _method = ID3

    def __init__(self, max_depth: int | None = None) -> None:
        self.max_depth = max_depth

    def _rule(self, rows: int) -> Rule:
        return Rule(ID3, ENTROPY, min_leaf=1.0, min_split=2.0)
