"""The learning curve: would more rows help?"""

from collections.abc import Sequence

import numpy as np

from foldwise.core.describing import Table
from foldwise.core.records import Trial
from foldwise.core.splits import Split
from foldwise.metrics import Metric, ScoringInput, mean_and_std
from foldwise.search.fold_task import TRAINING_ROWS_SCORED
from foldwise.workflow.fitting import Fitter
from foldwise.workflow.steps import Blend, Workflow

SHARES, SHARES_IF_COSTLY = (0.125, 0.25, 0.5), (0.2, 0.5)
MAX_ROWS = 50_000
MIN_ROWS = 5


def full_size(workflow: Workflow | Blend, folds: Sequence[Split]) -> int:
    """The training rows behind the cross-validated score."""
    members = workflow.members if isinstance(workflow, Blend) else [workflow]
    rows = round(np.mean([len(fold.train) for fold in folds]))
    return int(max(min(rows, member.max_rows or rows) for member in members))


def learning_sizes(full: int, is_costly: bool) -> list[int]:
    shares = SHARES_IF_COSTLY if is_costly else SHARES
    sizes = {int(min(full, MAX_ROWS) * share) for share in shares}
    return sorted(size for size in sizes if size >= MIN_ROWS)


def score_with_fewer_rows(
    workflow: Workflow | Blend,
    split: Split,
    size: int,
    metric: Metric,
    rare: list[int],
    variance: float | None,
    fitter: Fitter,
) -> tuple[float, float]:
    """The scores on some training rows and on the fold's held-out rows."""
    train = fitter.splitter.sample(split.train, size)
    model, seen = fitter.fit(workflow, train), fitter.splitter.sample(train, TRAINING_ROWS_SCORED)
    on_training = ScoringInput.on(fitter.subset(seen), fitter.predict(model, seen), rare)
    held = fitter.subset(split.test)
    given = ScoringInput.on(held, fitter.predict(model, split.test), rare, variance)
    return metric.compute(on_training).value, metric.compute(given).value


def learning_table(
    found: dict[int, dict[int, tuple[float, float]]], trial: Trial, metric: Metric, full: int
) -> Table:
    """``found`` holds scores by size and fold. The curve ends at the cross-validated score.

    Where only some folds were used, it is moved by the luck that they had at full size.
    """
    scores = np.array(trial.scores[metric.name])
    mean, std = mean_and_std(list(scores))
    table = []
    for size, folds in sorted(found.items()):
        train, held = (mean_and_std(side) for side in zip(*folds.values(), strict=True))
        theirs = metric.error(mean_and_std(list(scores[list(folds)]))[0])
        error = metric.error(held[0]) * (metric.error(mean) / theirs if theirs > 0 else 1)
        moved = held[0] if metric.kind == "score" else error if metric.kind == "loss" else 1 - error
        table.append({"rows": size, "train": train[0], "cv_mean": moved, "cv_std": held[1]})
    last = {
        "rows": full,
        "train": mean_and_std(trial.train_scores)[0],
        "cv_mean": mean,
        "cv_std": std,
    }
    return [*table, last] if table else []
