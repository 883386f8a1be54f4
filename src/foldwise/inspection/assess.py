"""Probing the chosen model on rows that it has not seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldwise.core.candidate import Candidate
from foldwise.core.prediction import Prediction
from foldwise.core.records import HeldOut, Table
from foldwise.core.splits import Split, Splits
from foldwise.metrics import METRICS, mean_and_std, score
from foldwise.search.validate import Outcome
from foldwise.search.workspace import Workspace

SHUFFLES = 3
MAX_ROWS_SHUFFLED = 500
MAX_COLUMNS_SHUFFLED = 30
MAX_CELLS_SHUFFLED = 10_000_000
LEARNING_SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
MAX_LEARNING_ROWS = 50_000


def predict_held_out(candidate: Candidate, split: Split, workspace: Workspace) -> Prediction:
    return workspace.predict(workspace.fit_one(candidate, split.train, calibrated=True), split.test)


def gather(
    predictions: Sequence[Prediction], rounds: Sequence[Split], splits: Splits, workspace: Workspace
) -> HeldOut:
    rows = np.concatenate([split.test for split in rounds])
    values, scores, probabilities = (
        None if any(part is None for part in parts) else np.concatenate(parts)
        for parts in zip(*predictions, strict=True)
    )
    assert values is not None
    return HeldOut(
        source="cv" if splits.assessment == "none" else splits.assessment,
        rows=workspace.dataset.rows[rows],
        y=workspace.dataset.y[rows],
        values=values,
        scores=scores,
        probabilities=probabilities,
        rounds=np.repeat(np.arange(len(rounds)), [len(split.test) for split in rounds]),
        blocks=splits.blocks[rows],
    )


def permutation_importance(
    candidate: Candidate, split: Split, columns: Sequence[str], workspace: Workspace
) -> np.ndarray:
    """The score lost by shuffling each column among held-out rows, shaped (columns, shuffles)."""
    dataset, metric = workspace.dataset, workspace.metric
    model = workspace.fit_one(candidate, split.train, METRICS[metric].needs_probabilities)
    copies = 1 + len(columns) * SHUFFLES
    affordable = max(20, MAX_CELLS_SHUFFLED // (copies * dataset.X.shape[1]))
    rows = workspace.splitter.sample(split.test, min(affordable, MAX_ROWS_SHUFFLED))
    # All shuffles go through the model in one call; the first copy stays as it is.
    stacked = np.tile(rows, copies)
    X: pd.DataFrame = dataset.X.take(stacked).reset_index(drop=True)
    generator = np.random.default_rng(workspace.splitter.seed)
    for place, name in enumerate(columns):
        order = stacked.reshape(copies, -1).copy()
        own = slice(1 + place * SHUFFLES, 1 + (place + 1) * SHUFFLES)
        order[own] = generator.permuted(order[own], axis=1)
        X[name] = dataset.X[name].array.take(order.ravel())
    prediction = model.predict(X, workspace.exposure(stacked))
    scores = np.array(
        [
            score(metric, dataset.y[rows], prediction.take(part), dataset.schema)
            for part in np.arange(len(stacked)).reshape(copies, -1)
        ]
    )
    return METRICS[metric].sign * (scores[0] - scores[1:]).reshape(len(columns), SHUFFLES)


def importance_table(columns: Sequence[str], losses: Sequence[np.ndarray]) -> Table:
    table: list[dict[str, Any]] = []
    for name, row in zip(columns, np.hstack(losses), strict=True):
        mean, std = mean_and_std(list(row))
        if np.isfinite(mean):
            table.append({"feature": name, "mean": mean, "std": std})
    return sorted(table, key=lambda row: -row["mean"])


def learning_sizes(candidate: Candidate, folds: Sequence[Split]) -> list[int]:
    limits = [len(split.train) for split in folds] + [candidate.max_rows or np.inf]
    most = min(MAX_LEARNING_ROWS, *limits)
    return sorted({int(most * share) for share in LEARNING_SHARES if most * share >= 5})


def learning_table(outcomes: dict[int, list[Outcome]], metric: str) -> Table:
    """A size at which the model cannot be fitted, as k-NN with fewer rows than k, is left out."""
    table = []
    for size, found in outcomes.items():
        if all(outcome.scores for outcome in found):
            mean, std = mean_and_std([outcome.scores[metric] for outcome in found])
            train = mean_and_std([outcome.train_score for outcome in found])[0]
            table.append({"rows": size, "train": train, "cv_mean": mean, "cv_std": std})
    return table
