"""Scoring rows from the stored tables, which are checked and packed flat for one kernel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.estimators.compiled import compiled
from foldwise.estimators.stored_arrays import require
from foldwise.estimators.trees.encoding import Categories
from foldwise.estimators.trees.routing import UNSEEN

from .columns import locate
from .tables import TermTable

BLOCK = 512  # rows whose positions stay in the cache while every layer reads them


class Scorer:
    """Raises ValueError for tables that could send the kernel outside their bounds."""

    def __init__(
        self,
        knots: Sequence[np.ndarray],
        categories: Categories,
        terms: Sequence[TermTable],
        outputs: int,
    ) -> None:
        require(len(knots) == len(categories), "categories_")
        used = sorted({column for term in terms for column in term["columns"]})
        require(all(0 <= column < len(knots) for column in used), "terms_")
        self.terms, self.outputs = len(terms), outputs
        self.codes = [
            None if levels is None else {level: code for code, level in enumerate(levels)}
            for levels in categories
        ]
        flat: list[np.ndarray] = []
        size = 0

        def store(values: np.ndarray) -> int:
            nonlocal size
            require(np.isfinite(values).all(), "terms_")
            flat.append(values.ravel())
            size += values.size
            return size - values.size

        columns = []
        for column in used:
            line = np.asarray(knots[column], np.float64)
            require(line.ndim == 1 and (line[1:] > line[:-1]).all(), "knots_")
            columns.append((column, store(line), len(line), categories[column] is not None))
        slots = {column: slot for slot, column in enumerate(used)}
        layers = []
        for number, term in enumerate(terms):
            require(len(term["columns"]) in (1, 2), "terms_")
            for layer in term["layers"]:
                scores = np.asarray(layer["scores"], np.float64)
                require(scores.shape[len(term["columns"]) :] == (outputs,), "terms_")
                axes = []
                for column, given, extent in zip(
                    term["columns"], layer["nodes"], scores.shape[:-1], strict=True
                ):
                    nodes = np.asarray(given, np.float64)
                    require(nodes.shape == (len(knots[column]) + 1,), "terms_")
                    require((nodes >= 0) & (nodes <= extent - 1), "terms_")
                    axes += [slots[column], store(nodes), extent]
                layers.append((number, store(scores), *[*axes, -1, 0, 1][:6]))
        self.columns = np.array(columns, np.intp).reshape(-1, 4)
        self.layers = np.array(layers, np.intp).reshape(-1, 8)
        self.numbers = np.concatenate([*flat, [0.0]])  # a gap's node is read with the one after

    def encode_plain(self, rows: list[list[Any]]) -> np.ndarray | None:
        """Encode rows of nothing but numbers, known levels and NaN, or else return None."""
        found = []
        for row in rows:
            for cell, codes in zip(row, self.codes, strict=True):
                if codes is not None and type(cell) in (str, bool, int, float) and cell in codes:
                    found.append(codes[cell])
                elif type(cell) in (int, float) and (
                    cell != cell or (codes is None and abs(cell) < 1e308)
                ):
                    found.append(cell)
                else:
                    return None
        return np.array(found, np.float64).reshape(len(rows), -1).T.copy()

    def totals(self, cells: np.ndarray) -> np.ndarray:
        """The sum of the terms, by row and output, given a line of cells for each column."""
        return self._score(cells, 1)[:, 0]

    def by_term(self, cells: np.ndarray) -> np.ndarray:
        """The scores by row, term and output."""
        return self._score(cells, self.terms)

    def _score(self, cells: np.ndarray, slots: int) -> np.ndarray:
        out = np.zeros((cells.shape[1], slots, self.outputs))
        _add_layers(cells, self.columns, self.layers, self.numbers, out)
        return out


@compiled(error_model="numpy", inline="always")
def _on_axis(
    position: float, numbers: np.ndarray, start: int, extent: int
) -> tuple[int, int, float]:
    """The nodes of a layer's axis on either side of a position among a column's knots."""
    below = int(position)
    at = numbers[np.uint64(start + below)]
    at += (position - below) * (numbers[np.uint64(start + below + 1)] - at)
    low = min(int(at), extent - 1)
    return low, min(low + 1, extent - 1), at - low


@compiled(error_model="numpy")
def _add_layers(
    cells: np.ndarray, columns: np.ndarray, layers: np.ndarray, numbers: np.ndarray, out: np.ndarray
) -> None:
    outputs = out.shape[2]
    positions = np.empty((len(columns), min(BLOCK, len(out))))
    for first in range(0, len(out), BLOCK):
        rows = min(BLOCK, len(out) - first)
        for c in range(len(columns)):
            line, start = cells[columns[c, 0], first : first + rows], columns[c, 1]
            locate(line, numbers[start : start + columns[c, 2]], positions[c])
            if columns[c, 3]:
                for i in range(rows):
                    if line[i] == UNSEEN:
                        positions[c, i] = UNSEEN
        for n in range(len(layers)):
            slot, start = min(layers[n, 0], out.shape[1] - 1), layers[n, 1]
            a, a_nodes, a_extent = layers[n, 2], layers[n, 3], layers[n, 4]
            b, b_nodes, width = layers[n, 5], layers[n, 6], layers[n, 7]
            for i in range(rows):
                if positions[a, i] < 0 or (b >= 0 and positions[b, i] < 0):
                    continue
                low, high, s = _on_axis(positions[a, i], numbers, a_nodes, a_extent)
                left, right, t = 0, 0, 0.0
                if b >= 0:
                    left, right, t = _on_axis(positions[b, i], numbers, b_nodes, width)
                low, high = start + low * width * outputs, start + high * width * outputs
                for k in range(outputs):
                    score = numbers[np.uint64(low + left * outputs + k)]
                    score += s * (numbers[np.uint64(high + left * outputs + k)] - score)
                    if t:
                        far = numbers[np.uint64(low + right * outputs + k)]
                        far += s * (numbers[np.uint64(high + right * outputs + k)] - far)
                        score += t * (far - score)
                    out[np.uint64(first + i), np.uint64(slot), k] += score
