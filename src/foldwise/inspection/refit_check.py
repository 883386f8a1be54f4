"""Checking that a model refitted on all rows behaves like the ones that were validated."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foldwise.core.prediction import Prediction
from foldwise.core.splits import Split
from foldwise.inspection.summaries import View, refit_and_summarise
from foldwise.metrics import ScoringInput
from foldwise.metrics.losses import brier_losses, squared_errors
from foldwise.workflow.fitting import Fitter
from foldwise.workflow.model import Model
from foldwise.workflow.out_of_fold import FoldRows
from foldwise.workflow.steps import Workflow

MAX_ROWS, MIN_ROWS = 1_000, 30
# A refit has seen the rows, so it should beat a fold's model on them, not do this much worse.
MAX_RATIO = 2.0
REPLACED = "Its refit on all rows went wrong, so the model of one validated fold is saved instead."


@dataclass(frozen=True)
class RefitCheck:
    """``loss`` is what a validated model lost on ``rows``, which the ``fold`` held out."""

    fold: Split
    rows: np.ndarray
    loss: float

    @classmethod
    def of(cls, rows: FoldRows, prediction: Prediction | None) -> Self | None:
        """Against the best fold: what spoils the refit spoils some of the folds too."""
        if prediction is None or (rows.dataset.schema.classes and prediction.probabilities is None):
            return None
        losses = _losses(rows.given(prediction))
        number = int(np.argmin([_typical(losses[part]) for part in rows.parts]))
        fold, own = rows.folds[number], losses[rows.parts[number]][:MAX_ROWS]
        return cls(fold, fold.test[:MAX_ROWS], _typical(own)) if len(own) >= MIN_ROWS else None

    def passes(self, model: Model, fitter: Fitter) -> bool:
        """A loss that is small beside the target's own spread is no fault, however it compares."""
        given = ScoringInput.on(fitter.subset(self.rows), fitter.predict(model, self.rows))
        spread = 0.25 if given.schema.classes else given.spread
        return bool(_typical(_losses(given)) <= MAX_RATIO * self.loss + 0.1 * spread)


def _losses(given: ScoringInput) -> np.ndarray:
    return brier_losses(given) if given.schema.classes else squared_errors(given)


def _typical(losses: np.ndarray) -> float:
    """The mean without the worst twentieth, which may be the very rows that spoil a fit."""
    return float(np.sort(losses)[: len(losses) - len(losses) // 20].mean())


def checked_refit(
    workflow: Workflow, check: RefitCheck | None, view: View, fitter: Fitter
) -> list[Any]:
    """Give the model and its summary, then a remark if the refit had to be replaced."""
    everything = np.arange(len(fitter.dataset.y))
    [found] = refit_and_summarise([workflow], everything, True, view, fitter)
    if isinstance(found, Exception) or check is None or check.passes(found[0], fitter):
        return [found]
    [found] = refit_and_summarise([workflow], check.fold.train, True, view, fitter)
    return [found if isinstance(found, Exception) else (*found, REPLACED)]
