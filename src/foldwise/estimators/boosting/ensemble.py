"""Boosted trees as plain arrays: reading them from LightGBM, cutting them short, checking them.

A tree is the list of its splits in the order in which they were made. Every row starts in leaf 0,
and split ``i`` moves some rows of one leaf to the new leaf ``i + 1``. So there are no links
between nodes that a damaged file could bend into a loop.
"""

import re
from typing import Any, TypedDict

import numpy as np

from foldwise.estimators.stored_arrays import require, require_array

from .linear_start import NO_SLOPES, SLOPE

# Leaves, categories and ranks of thresholds are 16-bit numbers while predicting.
MAX_CODE = 2**15 - 1

# A split on categories keeps those whose bits are set in its ``words`` of the ensemble's
# ``subsets``. A split on a number has no words, and keeps values up to its threshold.
SPLIT = np.dtype(
    [
        ("threshold", np.float64),
        ("column", np.int32),
        ("words", np.int16),
        ("leaf", np.int16),
        ("moves_gaps", np.bool_),
    ]
)

# The bits of LightGBM's ``decision_type``.
_CATEGORICAL, _GAPS_LEFT, _GAPS_SEEN = 1, 2, 8


class Ensemble(TypedDict):
    """Trees end to end. ``leaves`` counts them for each round and output.

    Before any tree a row's score is ``start``, plus the linear terms of ``slopes``.
    """

    start: np.ndarray
    slopes: np.ndarray
    leaves: np.ndarray
    splits: np.ndarray
    subsets: np.ndarray
    values: np.ndarray


def read_ensemble(text: str, start: np.ndarray, unit: float, typical: np.ndarray) -> Ensemble:
    """Parse LightGBM's text form of a model, whose leaves are in multiples of ``unit``.

    A gap in a column that had none in training is read as the column's ``typical`` value.
    LightGBM would read it as zero, which may lie far from any real value.
    """

    def field(name: str, dtype: type = np.int64) -> np.ndarray:
        return np.fromstring(
            " ".join(filter(None, re.findall(f"\n{name}=(.*)", text))), dtype, sep=" "
        )

    leaves, kind = field("num_leaves"), field("decision_type")
    splits = np.zeros(len(kind), SPLIT)
    splits["column"], splits["threshold"] = field("split_feature"), field("threshold", np.float64)
    splits["leaf"] = _divided_leaves(field("left_child"), leaves - 1)
    splits["moves_gaps"] = np.where(
        kind & _GAPS_SEEN, kind & _GAPS_LEFT == 0, splits["threshold"] < typical[splits["column"]]
    )
    # Each tree's boundaries count up from 0, so the steps down lie between trees.
    steps = np.diff(field("cat_boundaries"))
    splits["words"][kind & _CATEGORICAL > 0] = steps[steps > 0]
    return Ensemble(
        start=start,
        slopes=NO_SLOPES,
        leaves=leaves.reshape(-1, len(start)),
        splits=splits,
        subsets=field("cat_threshold", np.uint32),
        values=field("leaf_value", np.float64) * unit,
    )


def _divided_leaves(left: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Find the leaf that each split divided: its left side kept that number ever after."""
    first = np.repeat(np.cumsum(sizes) - sizes, sizes)
    while (inner := np.flatnonzero(left >= 0)).size:
        left[inner] = left[first[inner] + left[inner]]
    return ~left


def first_rounds(ensemble: Ensemble, rounds: int) -> Ensemble:
    """Return the ensemble as it stood after so many rounds, without copying."""
    leaves = ensemble["leaves"][:rounds]
    splits = ensemble["splits"][: leaves.sum() - leaves.size]
    return Ensemble(
        start=ensemble["start"],
        slopes=ensemble["slopes"],
        leaves=leaves,
        splits=splits,
        subsets=ensemble["subsets"][: splits["words"].sum()],
        values=ensemble["values"][: leaves.sum()],
    )


def check_ensemble(ensemble: Ensemble, columns: int, outputs: int) -> None:
    """Raise ValueError unless every position that a prediction reads lies within its array."""
    require(isinstance(ensemble, dict), "ensemble_")

    def array(name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        return require_array(ensemble.get(name), f"ensemble_[{name!r}]", dtype, *shape)

    leaves = array("leaves", np.int64, None, outputs)
    require((leaves > 0) & (leaves <= MAX_CODE), "ensemble_['leaves']")
    splits = array("splits", SPLIT, leaves.sum() - leaves.size)
    require((splits["words"] >= 0) & ~np.isnan(splits["threshold"]), "ensemble_['splits']")
    array("subsets", np.uint32, splits["words"].sum())
    array("values", np.float64, leaves.sum())
    array("start", np.float64, outputs)
    read = np.concatenate([splits["column"], array("slopes", SLOPE, None)["column"]])
    require((read >= 0) & (read < columns), "ensemble_")
