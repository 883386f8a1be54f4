"""Permutation importance: how much the score suffers when a column is shuffled."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.describing import Table
from foldwise.core.splits import Split
from foldwise.metrics import Metric, ScoringInput, mean_and_std
from foldwise.workflow.fitting import Fitter
from foldwise.workflow.steps import Blend, Workflow

SHUFFLES = 3
MAX_ROWS = 500
MAX_COLUMNS = 30
MAX_CELLS = 10_000_000


def permutation_importance(
    workflow: Workflow | Blend,
    split: Split,
    columns: Sequence[str],
    metric: Metric,
    rare: list[int],
    fitter: Fitter,
) -> np.ndarray:
    """The score lost by shuffling each column among held-out rows, shaped (columns, shuffles)."""
    dataset, model = fitter.dataset, fitter.fit(workflow, split.train)
    copies = 1 + len(columns) * SHUFFLES
    affordable = max(
        20, MAX_CELLS // (copies * max(dataset.X.shape[1], len(dataset.schema.classes)))
    )
    rows = fitter.splitter.sample(split.test, min(affordable, MAX_ROWS))
    # All shuffles go through the model in one call; the first copy stays as it is.
    stacked = fitter.subset(np.tile(rows, copies))
    X, generator = stacked.X.reset_index(drop=True), np.random.default_rng(fitter.splitter.seed)
    for place, name in enumerate(columns):
        order = stacked.positions.reshape(copies, -1).copy()
        own = slice(1 + place * SHUFFLES, 1 + (place + 1) * SHUFFLES)
        order[own] = generator.permuted(order[own], axis=1)
        X[name] = dataset.X[name].array.take(order.ravel())
    prediction, held = model.predict(X, stacked.exposure), fitter.subset(rows)
    scores = np.array(
        [
            metric.compute(ScoringInput.on(held, prediction.take(part), rare)).value
            for part in np.arange(len(X)).reshape(copies, -1)
        ]
    )
    return metric.sign * (scores[0] - scores[1:]).reshape(len(columns), SHUFFLES)


def importance_table(columns: Sequence[str], losses: Sequence[np.ndarray]) -> Table:
    table: Table = []
    for name, row in zip(columns, np.hstack(losses) if losses else [], strict=False):
        mean, std = mean_and_std(list(row))
        if np.isfinite(mean):
            table.append({"feature": name, "mean": mean, "std": std})
    return sorted(table, key=lambda row: -row["mean"])
