"""Finding a best value that lies at the edge of its grid, and the next value beyond it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from foldwise.core.records import Trial
from foldwise.metrics import Metric
from foldwise.search.select import signed_score

# Nothing lies beyond these, so a best value there is no reason to widen the grid.
_NATURAL_ENDS = (0, 1, np.inf)
MIN_GAIN = 0.001


class Edge(NamedTuple):
    """``value`` is the last of three or more, and scores better than its ``neighbour``."""

    key: str
    value: float
    neighbour: float

    @property
    def end(self) -> str:
        return "largest" if self.value > self.neighbour else "smallest"

    @property
    def beyond(self) -> float:
        """One more step of the same ratio."""
        step = self.value * (self.value / self.neighbour if 0 < self.neighbour < np.inf else 2)
        if isinstance(self.value, int) and (step >= 1 or self.end == "largest"):
            return round(step)
        return float(f"{step:.2g}")


def edges(best: Trial, trials: Sequence[Trial], metric: Metric) -> Iterator[Edge]:
    """A neighbour that was dropped counts as worse."""
    score = signed_score(best, metric)
    gain = MIN_GAIN * metric.error(metric.sign * score)
    for key in (key for key in best.varied if key in best.params):
        tried = [t for t in trials if t.status != "not tried" and _differs_at_most_in(key, t, best)]
        values = [np.inf if trial.params[key] is None else trial.params[key] for trial in tried]
        if len(values) < 3 or not all(type(value) in (int, float) for value in values):
            continue
        line = dict(zip(values, tried, strict=True))
        ordered = sorted(line)
        for edge in (Edge(key, *ordered[:2]), Edge(key, *ordered[:-3:-1])):
            is_natural = edge.value in _NATURAL_ENDS and (
                edge.value != 1 or edge.end == "smallest" or "ratio" in key
            )
            improves = score > signed_score(line[edge.neighbour], metric) + gain
            if edge.value == best.params[key] and not is_natural and improves:
                yield edge


def _differs_at_most_in(key: str, trial: Trial, other: Trial) -> bool:
    same_rest = {**trial.params, key: None} == {**other.params, key: None}
    return trial.model == other.model and key in trial.params and same_rest
