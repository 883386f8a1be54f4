"""The records that the compiled code works on."""

from typing import NamedTuple, TypedDict

import numpy as np
from numba.extending import register_jitable

from foldwise.estimators.compiled import compiled

kernel = compiled(error_model="numpy")
inner = register_jitable(error_model="numpy")  # compiled into the kernels that call it
# For helpers that allocate nothing: counting references would cost more than their own work.
lean = register_jitable(error_model="numpy", _nrt=False, forceinline=True)

ID3, C45, CART = range(3)
GINI, ENTROPY, SQUARED_ERROR = range(3)
NONE = -1
UNLIMITED = 2**31 - 1

# C4.5 takes weights, gains and ratios this close to be equal.
SLACK = 1e-6

# An entry of a sorted column is one integer: the value's rank above, the case's position below.
RANK_SHIFT = 32
POSITION = 2**RANK_SHIFT - 1
MISSING_RANK = 2**31 - 1

# A row at a node. Classes add their weight to their label's sum; numbers add their weighted
# distance from the node's mean to one sum, which makes squared error a case of Gini.
CASE = np.dtype([("row", "i4"), ("label", "i4"), ("weight", "f8"), ("amount", "f8")], align=True)

NODE = np.dtype(
    [
        ("feature", "i4"),  # NONE in a leaf
        ("child", "i4"),  # the children lie together from here, after their parent, by code
        ("children", "i4"),  # branches that no training row took are not stored
        ("code", "i4"),  # the branch into this node: 0 or 1, or a category's position
        ("depth", "i4"),
        ("missing", "i4"),  # CART: the branch learned for missing cells, or NONE
        ("subset_start", "i4"),  # CART: this node's stretch of the tree's subsets
        ("subset_stop", "i4"),
        ("threshold", "f8"),  # NaN for categories
        ("margin", "f8"),  # how far the threshold can move without passing a training value
        ("weight", "f8"),
        ("impurity", "f8"),
        ("gain", "f8"),
    ],
    align=True,
)


class Tree(TypedDict):
    """``values`` has each node's class weights or mean; ``subsets`` has 2 × category + branch."""

    nodes: np.ndarray
    values: np.ndarray
    subsets: np.ndarray


class SplitRule(NamedTuple):
    """All that decides a split. The limits are weights.

    Without ``screen``, C4.5 accepts a split however poor.
    """

    method: int
    criterion: int
    min_leaf: float
    min_split: float
    screen: bool = True


class TrainingTable(NamedTuple):
    """Training rows, a column to a line. ``levels`` counts categories, and is 0 for numbers.

    Values no more than ``gaps`` apart are not parted; they differ in rank by ``crowds`` at most.
    """

    columns: np.ndarray
    levels: np.ndarray
    gaps: np.ndarray
    crowds: np.ndarray
    target: np.ndarray
    outputs: int


@inner
def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """Return the array, or a longer copy if it has fewer than ``length`` items."""
    if length <= len(array):
        return array
    longer = np.empty((2 * length, *array.shape[1:]), array.dtype)
    old, new = array.reshape(-1), longer.reshape(-1)
    for i in range(len(old)):
        new[i] = old[i]
    return longer


@lean
def at_least(limit: float) -> float:
    """Return the least weight that meets a limit, allowing for rounding."""
    return limit - SLACK * min(limit, 1.0)


@lean
def make_leaf(node: np.void) -> None:
    node["feature"] = node["missing"] = NONE
    node["child"] = node["children"] = node["subset_start"] = node["subset_stop"] = 0
    node["threshold"] = node["margin"] = node["gain"] = 0.0
