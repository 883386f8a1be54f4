"""The order of a fit: knots, curves, then pairs in stages, with one result for each budget."""

from collections.abc import Iterator, Sequence

import numpy as np

from .columns import BinnedColumn, locate, node_shares, place_knots
from .holdout import Holdout, relax_cautions
from .losses import Loss
from .monotone import remove_violations
from .newton import Fit
from .pairs import add_pairs
from .priors import FIXED
from .screening import score_columns
from .terms import curve_term

MAX_KNOTS = 200
MAX_CLASSES_FOR_PAIRS = 10
MANY_CLASSES = 30  # so many classes share each variance that it settles sooner
SAMPLE_ROWS = 50_000  # a larger table chooses its terms on this many rows, and fits them on all
SCREEN_ABOVE = 100  # columns
MAX_CURVES = 300
CURVE_ROUNDS = 8
PAIR_ROUNDS = 3
FINAL_STEPS = 8


class Backfitting:
    """The work that models with different numbers of pairs share.

    ``cells`` has a line for each column, and is overwritten. ``levels`` counts each category's.
    ``split`` marks the rows that train a trial fit and those that judge it.
    """

    def __init__(
        self,
        cells: np.ndarray,
        levels: Sequence[int | None],
        directions: Sequence[int],
        loss: Loss,
        weights: np.ndarray,
        split: tuple[np.ndarray, np.ndarray] | None,
    ) -> None:
        self.rows = cells, loss, weights
        sample: slice | np.ndarray = slice(None)
        if len(weights) > SAMPLE_ROWS:
            sample = np.sort(np.random.default_rng(0).choice(len(weights), SAMPLE_ROWS, False))
        self.columns = list(self._read_columns(levels, directions, sample))
        positions, weights = np.ascontiguousarray(cells[:, sample]), weights[sample]
        self.holdout: Holdout | None = None
        self.cautions = [1.0] * len(self.columns)
        if split is not None and split[0][sample].any() and split[1][sample].any():
            holdout = Holdout(weights * split[0][sample], weights * split[1][sample])
            self.cautions = [holdout.caution(line.astype(np.intp)) for line in positions]
            if max(self.cautions) > 1:
                self.holdout = holdout
        fit = Fit(positions, loss.take(sample), self.holdout.train if self.holdout else weights)
        self._add_curves(fit)
        if self.holdout:
            fit = relax_cautions(fit, self.holdout.held)
            fit.weights = weights
            fit.learn(2)
        self._stages = {0: (fit, loss.outputs <= MAX_CLASSES_FOR_PAIRS)}

    def useful_pairs(self, pairs: int) -> int:
        """The smallest budget that is known to give the same fit as this one."""
        fit = self._stage(pairs)[0]
        return min(budget for budget, (other, _) in self._stages.items() if other is fit)

    def finish(self, pairs: int) -> tuple[Fit, bool]:
        """Return the fit with at most this many pairs, and whether it converged."""
        fit = self._stage(pairs)[0].copy()
        rows = len(self.rows[2])
        if rows > SAMPLE_ROWS:
            fit.move_to(*self.rows)
            for term in fit.terms:
                if term.caution > 1:  # more rows of the same groups are little more evidence
                    term.caution *= rows / SAMPLE_ROWS
                    term.variances[:FIXED] *= SAMPLE_ROWS / rows
            fit.learn(2, iterations=5)
        enough, iterations = 0.1 + 1e-4 * fit.weights.sum(), 10 if rows > SAMPLE_ROWS else 40
        converged = any(fit.step(iterations)[0] < enough for _ in range(FINAL_STEPS))
        if any(column.direction for column in self.columns):
            for stiffness in np.geomspace(1e-2, 1e3, 6).repeat(3):
                fit.step(iterations, stiffness)
            for term in fit.terms:
                remove_violations(term)
        return fit, converged

    def _read_columns(
        self, levels: Sequence[int | None], directions: Sequence[int], sample: slice | np.ndarray
    ) -> Iterator[BinnedColumn]:
        """Place each column's knots, and turn its cells into positions among them."""
        cells, loss, weights = self.rows
        most = int(np.clip(3 * MAX_KNOTS // loss.outputs, 12, MAX_KNOTS))
        for index, (line, count) in enumerate(zip(cells, levels, strict=True)):
            if count is None:
                knots = place_knots(line[sample], weights[sample], most)
                ends = np.array([np.fmin.reduce(line), np.fmax.reduce(line)])
                knots = np.union1d(knots, ends[~np.isnan(ends)])
            else:
                knots = np.arange(float(count))
            locate(line, knots, line)
            shares = node_shares(line, weights, len(knots) + 1)
            yield BinnedColumn(index, knots, count is not None, shares, directions[index])

    def _add_curves(self, fit: Fit) -> None:
        """Give every column that varies a curve or, in a wide table, those that stand out."""
        waiting = [column for column in self.columns if np.count_nonzero(column.shares) > 1]
        if len(waiting) <= SCREEN_ABOVE:
            self._start_curves(fit, waiting)
            fit.learn(CURVE_ROUNDS if fit.loss.outputs <= MANY_CLASSES else CURVE_ROUNDS // 2)
            return
        for _ in range(3):  # what the first columns explain no longer hides the weaker ones
            scores = score_columns(fit, waiting)
            order = np.argsort(-scores, kind="stable")[: MAX_CURVES // 3]
            # As in control of the false discovery rate, the bar falls as more columns pass it.
            passed = scores[order] > np.log(len(waiting) / np.arange(1, len(order) + 1)) - 0.5
            taken = set(order[: np.flatnonzero(passed).max(initial=-1) + 1].tolist())
            self._start_curves(fit, [waiting[number] for number in sorted(taken)])
            fit.learn(CURVE_ROUNDS // 2)
            waiting = [column for number, column in enumerate(waiting) if number not in taken]
            if not (taken and waiting):
                break

    def _start_curves(self, fit: Fit, columns: list[BinnedColumn]) -> None:
        for column in columns:
            term = curve_term(column, fit.loss.outputs).place(fit.positions)
            term.caution = self.cautions[column.index]
            term.variances[:FIXED] = 0.3 / len(columns) / term.caution
            fit.terms.append(term)

    def _stage(self, pairs: int) -> tuple[Fit, bool]:
        """The fit with up to this many pairs, and whether more are worth seeking.

        Stages end at 5, 10, 20, 40, ... pairs, so a budget's fit does not depend on the others.
        """
        if pairs not in self._stages:
            earlier = 0 if pairs <= 5 else 5 << ((pairs - 1) // 5).bit_length() - 1
            fit, is_open = self._stage(earlier)
            if is_open:
                grown = fit.copy()
                if is_open := add_pairs(grown, pairs, self.holdout):
                    grown.learn(PAIR_ROUNDS)
                    fit = grown
            self._stages[pairs] = fit, is_open
        return self._stages[pairs]
