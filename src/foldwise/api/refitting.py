"""Fitting a loaded model's steps afresh, on other raw rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.core.dataset import Dataset
from foldwise.core.errors import FoldwiseError
from foldwise.core.prediction import Prediction, concatenate
from foldwise.core.records import DecisionRule
from foldwise.estimators.weights import row_weights
from foldwise.resampling.splits import ValidationOptions, make_splitter, small_folds
from foldwise.schema.rows import read_rows
from foldwise.workflow.fitting import Fitter
from foldwise.workflow.model import Model, weighted_mean
from foldwise.workflow.out_of_fold import FoldRows
from foldwise.workflow.postprocess import Postprocessor
from foldwise.workflow.ranges import Ranges
from foldwise.workflow.steps import Blend, Workflow

FOLDS = 5


def refit(
    predictor: Any, source: pd.DataFrame | Path, y: Any, weights: Any, groups: Any
) -> tuple[Model, Ranges]:
    dataset = _dataset(predictor, source, y, weights, groups)
    rows = np.arange(len(dataset.y))
    blocks = rows if dataset.groups is None else dataset.groups
    fitter = Fitter(make_splitter(dataset, blocks, ValidationOptions.model_validate({}), seed=0))
    held = FoldRows(fitter.splitter, small_folds(fitter.splitter, rows, FOLDS))
    rule = predictor.decision or DecisionRule()

    def finalised(workflow: Workflow) -> tuple[Workflow, Prediction]:
        bare = replace(workflow, post=Postprocessor())
        raw = concatenate([fitter.predict(fitter.fit(bare, a), b) for a, b in held.folds])
        workflow = held.finalised(bare, raw, rule)
        return workflow, workflow.post.apply(raw)

    final: Workflow | Blend
    if isinstance(blend := predictor.workflow, Blend):
        members, predictions = zip(*map(finalised, blend.members), strict=True)
        mean = weighted_mean(predictions, blend.weights)
        final = held.finalised(Blend(list(members), blend.weights), mean, rule)
    else:
        final = finalised(predictor.workflow)[0]
    return fitter.fit(final, rows, final=True), Ranges.learn(dataset.X, dataset.schema)


def _dataset(
    predictor: Any, source: pd.DataFrame | Path, y: Any, weights: Any, groups: Any
) -> Dataset:
    schema = predictor.schema
    pieces = list(read_rows(source, schema))
    X = pd.concat([piece.X for piece in pieces], ignore_index=True)
    X = X.astype(dict.fromkeys(pieces[0].X.select_dtypes("category"), "category"))
    given = np.ravel(y)
    target = (
        pd.Index(predictor.labels).get_indexer(given) if schema.classes else given.astype(float)
    )
    unusable = target < 0 if schema.classes else ~np.isfinite(target)
    if len(target) != len(X) or unusable.any():
        wanted = f"one of {list(predictor.labels)[:10]}" if schema.classes else "a number"
        raise FoldwiseError(f"y must hold {wanted} for each of the {len(X):,} rows.")
    exposures: Any = [piece.exposure for piece in pieces]
    return Dataset(
        X,
        target,
        np.arange(1, len(X) + 1),
        schema,
        groups=None if groups is None else pd.factorize(np.ravel(groups), use_na_sentinel=False)[0],
        exposure=np.concatenate(exposures) if schema.named("exposure") else None,
        weights=None if weights is None else row_weights(weights, X),
    )
