"""Which rows train and which are held out, fixed once for all candidates."""

from typing import Literal, NamedTuple

import numpy as np

from foldwise.core.records import Record

UNUSED, TRAIN, TEST = 0, 1, 2
# The key, in a feature's ``parsing``, that asks for a second reading by "group" or by "time".
ALTERNATIVE = "alternative"


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def pack(splits: list[Split], rows: int) -> np.ndarray:
    """Turn row positions into a (splits, rows) array of UNUSED, TRAIN and TEST."""
    parts = np.zeros((len(splits), rows), dtype=np.int8)
    for part, split in zip(parts, splits, strict=True):
        part[split.train], part[split.test] = TRAIN, TEST
    return parts


def unpack(parts: np.ndarray) -> list[Split]:
    """Turn a (splits, rows) array of UNUSED, TRAIN and TEST into row positions."""
    return [Split(np.flatnonzero(row == TRAIN), np.flatnonzero(row == TEST)) for row in parts]


class Reading(Record):
    """A second sensible way to split, on which the winner is scored as well.

    ``label`` names its new rows, such as "new values of “shop”", and ``usual`` those of the
    ranking folds. Rows that share one of the ``groups`` fall on the same side.
    """

    label: str
    usual: str
    folds: np.ndarray
    groups: np.ndarray


class Splits(Record):
    """``folds`` rank the candidates, and ``outer`` splits assess the choice.

    With a test set there is one outer split, and ``folds`` lie within its training rows. In nested
    cross-validation each outer split has its own ``inner`` folds. With ``bootstrap`` or ``none``
    all rows are in ``folds``, and there are no other splits. Rows that share a number in
    ``blocks``, being one group or copies of one row, always fall on the same side.
    """

    assessment: Literal["test", "nested", "bootstrap", "none"]
    scheme: Literal["stratified", "shuffled", "unshuffled", "grouped", "time-ordered", "given"]
    repeats: int
    folds: np.ndarray
    outer: np.ndarray
    inner: list[np.ndarray]
    blocks: np.ndarray
    notes: list[str]
    alternative: Reading | None = None

    @property
    def development(self) -> np.ndarray:
        """The rows that choices may be based on."""
        if self.assessment == "test":
            return np.flatnonzero(self.outer[0] == TRAIN)
        return np.arange(len(self.blocks))
