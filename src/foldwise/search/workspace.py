"""What every task of a study shares: the table, and its encodings fold by fold."""

import copy
import hashlib
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from cachetools import LRUCache, cachedmethod
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from foldwise.core.candidate import Candidate, Recipe
from foldwise.core.prediction import Prediction
from foldwise.execution.together import fit_all
from foldwise.resampling.splits import small_folds
from foldwise.resampling.splitter import Splitter
from foldwise.workflow.encoder import Encoder
from foldwise.workflow.model import Model

ENCODINGS_KEPT_BYTES = 400_000_000
CALIBRATION_FOLDS = 3
Fitted = tuple[Model, str] | Exception


def rows_key(rows: np.ndarray) -> str:
    return hashlib.blake2b(rows.astype(np.int64, copy=False).tobytes(), digest_size=16).hexdigest()


@cache
def _takes(kind: Any, parameter: str) -> bool:
    return bool(has_fit_parameter(kind, parameter))


def _size(entry: tuple[Encoder, Any]) -> int:
    return 8 * int(entry[1].size) + 10_000


class Workspace:
    def __init__(self, splitter: Splitter, metric: str) -> None:
        self.splitter, self.dataset, self.metric = splitter, splitter.dataset, metric
        self._encodings: LRUCache[Any, Any] = LRUCache(ENCODINGS_KEPT_BYTES, getsizeof=_size)
        self._turn = threading.Condition()

    def __reduce__(self) -> tuple[type, tuple[Splitter, str]]:
        return Workspace, (self.splitter, self.metric)

    @cachedmethod(
        lambda self: self._encodings,
        key=lambda self, recipe, train, rows=None: (
            recipe,
            rows_key(train),
            rows is None or rows_key(rows),
        ),
        condition=lambda self: self._turn,
    )
    def encode(
        self, recipe: Recipe, train: np.ndarray, rows: np.ndarray | None = None
    ) -> tuple[Encoder, Any]:
        """Encode ``rows``, or else the training rows, by what the training rows teach."""
        X = self.dataset.X.take(train if rows is None else rows)
        encoder = Encoder.learn(X, recipe) if rows is None else self.encode(recipe, train)[0]
        encoded = encoder.transform(X)
        if isinstance(encoded, np.ndarray):
            encoded.flags.writeable = False
        return encoder, encoded

    def fit(self, group: Sequence[Candidate], train: np.ndarray, calibrated: bool) -> list[Fitted]:
        """Fit candidates that share their preprocessing. Each model comes with any complaint."""
        first, schema = group[0], self.dataset.schema
        encoder, encoded = self.encode(first.recipe, train)
        kind: Any = type(first.estimator)
        y, fit_params = self._target(kind, train)
        # A candidate's estimator is never fitted itself, so a copy does for the slower ``clone``.
        variants = [copy.deepcopy(candidate.estimator) for candidate in group]
        offset, unit = 0.0, 1.0
        if schema.classes and np.ptp(y) == 0:
            variants = [DummyClassifier() for _ in group]
        elif calibrated and _takes(kind, "calibration_folds"):
            fit_params["calibration_folds"] = self._calibration_folds(train)
            for variant in variants:
                variant.set_params(probability=True)
        elif first.scale_target and not schema.classes:
            offset, unit = float(y.mean()), float(y.std()) or 1.0
            y = (y - offset) / unit
        floor = 0.0 if schema.task == "count" else -np.inf
        rows = self.dataset.rows[train]
        return [
            outcome
            if isinstance(outcome, Exception)
            else (Model(encoder, variant, schema.classes, rows, offset, unit, floor), outcome)
            for variant, outcome in zip(
                variants, fit_all(variants, encoded, y, **fit_params), strict=True
            )
        ]

    def fit_one(self, candidate: Candidate, rows: np.ndarray, calibrated: bool) -> Model:
        [fitted] = self.fit([candidate], self.splitter.sample(rows, candidate.max_rows), calibrated)
        if isinstance(fitted, Exception):
            raise fitted
        return fitted[0]

    def exposure(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.dataset.exposure is None else self.dataset.exposure[rows]

    def predict(self, model: Model, rows: np.ndarray) -> Prediction:
        return model.predict(self.dataset.X.take(rows), self.exposure(rows))

    def _target(self, kind: Any, train: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """An estimator that knows nothing of exposure learns rates, weighted if it can."""
        y, exposure = self.dataset.y[train], self.exposure(train)
        if exposure is None:
            return y, {}
        if _takes(kind, "exposure"):
            return y, {"exposure": exposure}
        weighs = _takes(kind, "sample_weight")
        return y / exposure, {"sample_weight": exposure / exposure.mean()} if weighs else {}

    def _calibration_folds(self, train: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        folds = small_folds(self.splitter, train, CALIBRATION_FOLDS)
        return [(train.searchsorted(fitted), train.searchsorted(held)) for fitted, held in folds]
