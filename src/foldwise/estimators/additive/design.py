"""Products with a term's design matrix, whose rows interpolate between the nodes of a grid.

A row has its first node in ``cells``. Along each axis with a nonzero stride it lies a fraction of
the way to the node that is one stride further on. A term with one such axis has it first.
"""

import numpy as np
from numba import uint64

from foldwise.estimators.compiled import compiled

from .banded import FAST


@compiled(error_model="numpy")
def place_rows(
    positions: np.ndarray,
    nodes: np.ndarray,
    last: int,
    stride: int,
    cells: np.ndarray,
    fractions: np.ndarray,
) -> None:
    """Move rows along one axis, on which each node of their column lies at ``nodes``."""
    for i in range(len(positions)):
        below = int(positions[i])
        position = nodes[below]
        if positions[i] > below:
            position += (positions[i] - below) * (nodes[below + 1] - position)
        cell = min(int(position), last)
        cells[i] += cell * stride
        if len(fractions):
            fractions[i] = position - cell


@compiled(**FAST)
def gather(
    cells: np.ndarray,
    fractions: np.ndarray,
    first: int,
    second: int,
    nodes: np.ndarray,
    start: int,
    out: np.ndarray,
) -> None:
    """Add each row's value to ``out``, given the values at the nodes from ``start`` on."""
    a, b = uint64(first), uint64(second)
    for k in range(len(out)):
        at, total = nodes[k, start:], out[k]
        if b:
            for i in range(len(cells)):
                c, s = uint64(cells[i]), fractions[0, i]
                low = at[c] + s * (at[c + a] - at[c])
                high = at[c + b] + s * (at[c + a + b] - at[c + b])
                total[i] += low + fractions[1, i] * (high - low)
        elif a:
            for i in range(len(cells)):
                c = uint64(cells[i])
                total[i] += at[c] + fractions[0, i] * (at[c + a] - at[c])
        else:
            for i in range(len(cells)):
                total[i] += at[cells[i]]


@compiled(**FAST)
def scatter(
    cells: np.ndarray,
    fractions: np.ndarray,
    first: int,
    second: int,
    rows: np.ndarray,
    start: int,
    out: np.ndarray,
) -> None:
    """Share each row's value among its nodes: the transpose of ``gather``."""
    a, b = uint64(first), uint64(second)
    for k in range(len(out)):
        at, values = out[k, start:], rows[k]
        if b:
            for i in range(len(cells)):
                c, s, high = uint64(cells[i]), fractions[0, i], values[i] * fractions[1, i]
                low = values[i] - high
                at[c] += low - s * low
                at[c + a] += s * low
                at[c + b] += high - s * high
                at[c + a + b] += s * high
        elif a:
            for i in range(len(cells)):
                c, high = uint64(cells[i]), values[i] * fractions[0, i]
                at[c] += values[i] - high
                at[c + a] += high
        else:
            for i in range(len(cells)):
                at[cells[i]] += values[i]


@compiled(**FAST)
def add_gram(
    cells: np.ndarray,
    fractions: np.ndarray,
    first: int,
    second: int,
    weights: np.ndarray,
    bands: np.ndarray,
) -> None:
    """Add Xᵀ W X to a banded matrix for each line of ``weights``. ``first`` exceeds ``second``."""
    a, b = uint64(first), uint64(second)
    for k in range(len(bands)):
        band, weight = bands[k], weights[k]
        for i in range(len(cells)):
            c, w = uint64(cells[i]), weight[i]
            if not a:
                band[c, 0] += w
                continue
            s = np.float64(fractions[0, i])
            low, mixed, high = w * (1 - s) * (1 - s), w * s * (1 - s), w * s * s
            if not b:
                band[c, 0] += low
                band[c, a] += mixed
                band[c + a, 0] += high
                continue
            t = np.float64(fractions[1, i])
            near, across, far = (1 - t) * (1 - t), t * (1 - t), t * t
            band[c, 0] += low * near
            band[c, b] += low * across
            band[c, a] += mixed * near
            band[c, a + b] += mixed * across
            band[c + b, 0] += low * far
            band[c + b, a - b] += mixed * across
            band[c + b, a] += mixed * far
            band[c + a, 0] += high * near
            band[c + a, b] += high * across
            band[c + a + b, 0] += high * far
