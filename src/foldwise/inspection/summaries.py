"""Refitting candidates on all rows, and describing them as plain data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from foldwise.core.prediction import Prediction
from foldwise.core.records import ModelSummary, PredictionGrid
from foldwise.inspection.grid import probe_rows
from foldwise.metrics import Metric, ScoringInput, score_all
from foldwise.workflow.fitting import Fitter
from foldwise.workflow.model import FittedWorkflow, Model
from foldwise.workflow.steps import Workflow

MAX_ROWS_SCORED = 2_000


class View(NamedTuple):
    """What every model is shown by: the grid, and its scores on some rows."""

    grid: PredictionGrid
    metric: Metric
    rare: list[int]


def refit_and_summarise(
    group: Sequence[Workflow], rows: np.ndarray, detailed: bool, view: View, fitter: Fitter
) -> list[tuple[FittedWorkflow, ModelSummary] | Exception]:
    train = fitter.splitter.sample(rows, group[0].max_rows)
    fitted = fitter.fit_group(group, train, final=True)
    preprocessor, encoded_train = fitter.encode(group[0].recipe, train)
    probes, cells = probe_rows(view.grid, fitter.dataset.X)
    seen = fitter.subset(fitter.splitter.sample(train, MAX_ROWS_SCORED))
    on_grid, on_seen = preprocessor.transform(probes), preprocessor.transform(seen.X)
    models = {n: one[0] for n, one in enumerate(fitted) if not isinstance(one, Exception)}

    # One set of rows at a time, so that the variants share the work of predicting.
    usual = _usual_exposure(fitter)
    surfaces = {n: model.predict_encoded(on_grid, usual).values for n, model in models.items()}
    fits = {n: model.predict_encoded(on_seen, seen.exposure) for n, model in models.items()}

    def summary(n: int) -> ModelSummary:
        found = _description(models[n], encoded_train, train, detailed, fitter)
        given = ScoringInput.on(seen, fits[n], view.rare)
        return _summary(surfaces[n][cells], given, view, found)

    return [
        one if isinstance(one, Exception) else (models[n], summary(n))
        for n, one in enumerate(fitted)
    ]


def summarise_blend(model: Model, view: View, fitter: Fitter) -> ModelSummary:
    probes, cells = probe_rows(view.grid, fitter.dataset.X)
    seen = fitter.splitter.sample(np.arange(len(fitter.dataset.y)), MAX_ROWS_SCORED)
    given = ScoringInput.on(fitter.subset(seen), fitter.predict(model, seen), view.rare)
    surface: Prediction = model.predict(probes, _usual_exposure(fitter))
    return _summary(surface.values[cells], given, view, {})


def _usual_exposure(fitter: Fitter) -> np.ndarray | None:
    exposure = fitter.dataset.exposure
    return None if exposure is None else np.median(exposure, keepdims=True)


def _summary(
    surface: np.ndarray, given: ScoringInput, view: View, found: dict[str, Any]
) -> ModelSummary:
    surface = surface.astype(np.int16) if given.schema.classes else surface
    return ModelSummary(surface=surface, fit=score_all(given, view.metric), **found)


def _description(
    model: FittedWorkflow, X: Any, train: np.ndarray, detailed: bool, fitter: Fitter
) -> dict[str, Any]:
    found: dict[str, Any] = dict(model.describe(X, fitter.subset(train), detailed))
    if "support" in found:
        found["support"] = train[found["support"]]
    if found.keys() & {"coefficients", "terms", "rules"}:
        notes = [found.get("coefficient_note", ""), model.scale_note(fitter.dataset.schema.target)]
        found["coefficient_note"] = " ".join(filter(None, notes))
    return found
