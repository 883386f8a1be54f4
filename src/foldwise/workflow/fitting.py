"""Fitting workflows on rows of one table, sharing the steps that they have in common."""

import copy
import threading
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np
from cachetools import LRUCache, cachedmethod
from sklearn.utils.validation import has_fit_parameter

from foldwise.core.dataset import Subset
from foldwise.core.hashing import hash_rows
from foldwise.core.prediction import Prediction
from foldwise.estimators.baseline import BaselineClassifier
from foldwise.execution.together import fit_all, sharing_key
from foldwise.resampling.splitter import Splitter
from foldwise.workflow.model import FittedBlend, FittedWorkflow, Model
from foldwise.workflow.preprocessor import Preprocessor
from foldwise.workflow.steps import Blend, Recipe, Workflow
from foldwise.workflow.target import TargetTransform

ENCODINGS_KEPT_BYTES = 400_000_000
Fitted = tuple[FittedWorkflow, str] | Exception


def group(workflows: dict[int, Workflow]) -> list[tuple[int, ...]]:
    """Gather those that can be fitted together, keeping their order."""
    groups: dict[Hashable, list[int]] = {}
    for index, one in workflows.items():
        shared = sharing_key(one.estimator), one.recipe, one.target, one.max_rows
        groups.setdefault(shared, []).append(index)
    return [tuple(members) for members in groups.values()]


@cache
def takes(kind: Any, parameter: str) -> bool:
    return bool(has_fit_parameter(kind, parameter))


def _size(entry: tuple[Preprocessor, Any]) -> int:
    return 8 * int(entry[1].size) + 10_000


class Fitter:
    """Holds the table for every task of a study, and the encodings that several will need."""

    def __init__(self, splitter: Splitter) -> None:
        self.splitter, self.dataset = splitter, splitter.dataset
        self._encodings: LRUCache[Any, Any] = LRUCache(ENCODINGS_KEPT_BYTES, getsizeof=_size)
        self._turn = threading.Condition()

    def __reduce__(self) -> tuple[type, tuple[Splitter]]:
        return Fitter, (self.splitter,)

    def subset(self, rows: np.ndarray) -> Subset:
        return Subset(self.dataset, rows)

    @cachedmethod(
        lambda self: self._encodings,
        key=lambda self, recipe, train, rows=None: (
            recipe,
            hash_rows(train),
            rows is None or hash_rows(rows),
        ),
        condition=lambda self: self._turn,
    )
    def encode(
        self, recipe: Recipe, train: np.ndarray, rows: np.ndarray | None = None
    ) -> tuple[Preprocessor, Any]:
        """Encode ``rows``, or else the training rows, by what the training rows teach."""
        if rows is None:
            preprocessor, encoded = Preprocessor.learn(recipe, train, self.splitter)
        else:
            preprocessor = self.encode(recipe, train)[0]
            encoded = preprocessor.transform(self.subset(rows).X)
        if isinstance(encoded, np.ndarray):
            encoded.flags.writeable = False
        return preprocessor, encoded

    def fit(self, workflow: Workflow | Blend, rows: np.ndarray, final: bool = False) -> Model:
        if isinstance(workflow, Blend):
            members = self._fit_each(workflow.members, rows, final)
            return FittedBlend(members, workflow.weights, workflow.post)
        return self._fit_each([workflow], rows, final)[0]

    def _fit_each(
        self, workflows: Sequence[Workflow], rows: np.ndarray, final: bool
    ) -> list[FittedWorkflow]:
        models = {}
        for places in group(dict(enumerate(workflows))):
            members = [workflows[place] for place in places]
            found = self.fit_group(members, self.splitter.sample(rows, members[0].max_rows), final)
            for place, fitted in zip(places, found, strict=True):
                if isinstance(fitted, Exception):
                    raise fitted
                models[place] = fitted[0]
        return [models[place] for place in range(len(workflows))]

    def fit_group(
        self, group: Sequence[Workflow], train: np.ndarray, final: bool = False
    ) -> list[Fitted]:
        """Fit workflows that share their steps. Each model comes with any complaint.

        Only a ``final`` fit is told the groups, which serve for standard errors.
        """
        first, schema = group[0], self.dataset.schema
        # A workflow's estimator is never fitted itself, so a copy does for the slower ``clone``.
        variants = [copy.deepcopy(workflow.estimator) for workflow in group]
        if schema.classes and np.ptp(self.dataset.y[train]) == 0:
            variants = [BaselineClassifier() for _ in group]
        preprocessor, encoded = self.encode(first.recipe, train)
        try:
            target, y, fit_params = self._target(
                first, type(variants[0]), self.subset(train), final
            )
        except ValueError as error:
            return [error] * len(group)
        if isinstance(encoded, np.ndarray) and not hasattr(variants[0], "fit_together"):
            encoded = encoded.copy()  # Others' estimators may write into their rows.
        outcomes = fit_all(variants, encoded, y, **fit_params)
        flipped = schema.positive == 0

        def model(workflow: Workflow, estimator: Any) -> FittedWorkflow:
            return FittedWorkflow(
                preprocessor,
                target,
                estimator,
                workflow.post,
                classes=schema.classes[::-1] if flipped else schema.classes,
                flipped=flipped,
                rows=self.dataset.rows[train] if holds_rows(estimator) else None,
                floor=0.0 if schema.task == "count" else -np.inf,
                calibration=workflow.calibration,
                max_rows=workflow.max_rows,
            )

        return [
            outcome if isinstance(outcome, Exception) else (model(workflow, variant), outcome)
            for workflow, variant, outcome in zip(group, variants, outcomes, strict=True)
        ]

    def predict(self, model: Model, rows: np.ndarray) -> Prediction:
        subset = self.subset(rows)
        return model.predict(subset.X, subset.exposure)

    def _target(
        self, workflow: Workflow, kind: type, train: Subset, final: bool
    ) -> tuple[TargetTransform, np.ndarray, dict[str, Any]]:
        """An estimator that knows nothing of exposure learns rates, weighted by it."""
        schema, target = self.dataset.schema, TargetTransform()
        as_offset = takes(kind, "exposure") and workflow.target.transform == "none"
        y, weights = (train.y, train.weights) if as_offset else train.rates()
        if schema.classes:
            y = 1 - y if schema.positive == 0 else y
        else:
            target = TargetTransform.learn(y, workflow.target)
            y = target.forward(y)
        offered: dict[str, Any] = {"sample_weight": weights}
        offered["exposure"] = train.exposure if as_offset else None
        if final:
            # Weights need not be counts of rows, so the usual errors would not hold with them.
            is_plain = train.groups is not None or train.weights is None
            offered["groups"] = train.groups if is_plain else np.arange(len(y))
        if takes(kind, "validation_split"):
            split = self.splitter.stopping_split(train.positions)
            offered["validation_split"] = split and tuple(map(train.positions.searchsorted, split))
        return target, y, {k: v for k, v in offered.items() if v is not None and takes(kind, k)}


def holds_rows(estimator: Any) -> bool:
    return bool(getattr(estimator, "holds_training_rows", False))
