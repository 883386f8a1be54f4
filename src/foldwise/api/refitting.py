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
from foldwise.schema.groupings import group_codes
from foldwise.schema.labelled import read_unlabelled, take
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
    blocks = rows if dataset.groups is None else group_codes(dataset.groups)
    fitter = Fitter(make_splitter(dataset, blocks, ValidationOptions.model_validate({}), seed=0))
    if not (folds := small_folds(fitter.splitter, rows, FOLDS)):
        raise FoldwiseError(
            "These rows are too few to hold any out: they are one row, one group or one moment. "
            "Give more rows."
        )
    held = FoldRows(fitter.splitter, folds)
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
    """What is given counts before the rows' own columns of groups and weights."""
    schema, given = predictor.schema, np.ravel(y)
    dataset = read_unlabelled(source, schema)
    target = _classes(given, predictor) if schema.classes else pd.to_numeric(given, errors="coerce")
    unusable = target < 0 if schema.classes else ~np.isfinite(target)
    if len(target) != len(dataset.X) or unusable.any():
        wanted = f"one of {list(predictor.labels)[:10]}" if schema.classes else "a number"
        raise FoldwiseError(f"y must hold {wanted} for each of the {len(dataset.X):,} rows.")
    if groups is not None:
        if np.size(groups) != len(target):
            raise FoldwiseError(f"groups must hold a value for each of the {len(target):,} rows.")
        dataset = replace(dataset, groups=group_codes(np.ravel(groups)))
    dataset = replace(dataset, y=target if schema.classes else target.astype(float))
    weights = dataset.weights if weights is None else weights
    if weights is None:
        return dataset
    weights = row_weights(weights, dataset.X)
    return take(replace(dataset, weights=weights), weights > 0)


def _classes(given: np.ndarray, predictor: Any) -> np.ndarray:
    """Each label's position among the classes, or -1. It must come back from ``predict`` as is."""
    codes, labels = pd.factorize(given)
    positions = {label: position for position, label in enumerate(predictor.labels)}
    return np.array([*(positions.get(label, -1) for label in labels.tolist()), -1])[codes]
