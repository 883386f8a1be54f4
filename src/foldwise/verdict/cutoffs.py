"""What each cut-off of the positive class's probability would flag, find and cost."""

from functools import partial

import numpy as np

from foldwise.core.describing import Table
from foldwise.metrics import Metric, ScoringInput
from foldwise.metrics.catalog import CLASSES
from foldwise.metrics.inputs import Score
from foldwise.metrics.losses import mean_of

FLAGGED_SHARES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)
Costs = tuple[float, float]


def _cost(costs: Costs, given: ScoringInput) -> Score:
    positive, labels = given.schema.positive, given.prediction.values
    return mean_of(np.where(labels == positive, *costs) * (labels != given.y), given)


def cost_metric(costs: Costs) -> Metric:
    meaning = "the mean cost of the mistakes, for each row"
    return Metric("cost", "cost a row", CLASSES, "loss", partial(_cost, costs), meaning)


def cutoff_table(given: ScoringInput, threshold: float, costs: Costs | None) -> Table:
    """A row for the chosen cut-off, for one half, and for those that flag round shares."""
    positive, probabilities = given.schema.positive, given.prediction.probabilities
    if positive is None or probabilities is None or not given.support[positive]:
        return []
    chances, hits = probabilities[:, positive], given.y == positive
    by_share = np.quantile(chances, 1 - np.array(FLAGGED_SHARES))
    cuts = {float(f"{cut:.2g}") for cut in by_share} | {0.5}
    table: dict[float, dict[str, float]] = {}
    for cut in [threshold, *sorted(cuts)]:
        flagged = float(given.shares @ (chances >= cut))
        found = float(given.shares @ (hits & (chances >= cut)))
        missed = given.support[positive] - found
        row = {
            "cutoff": cut,
            "chosen": cut == threshold,
            "flagged": flagged,
            "found": found / given.support[positive],
            "right": found / flagged if flagged else np.nan,
            "lift": found / flagged / given.support[positive] if flagged else np.nan,
        }
        row |= {"cost": costs[0] * (flagged - found) + costs[1] * missed} if costs else {}
        table.setdefault(flagged, row)
    return sorted(table.values(), key=lambda row: -row["cutoff"])
