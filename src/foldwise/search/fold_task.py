"""The unit of work: fit a group of candidates on one fold, and predict."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from foldwise.core.prediction import Prediction
from foldwise.core.splits import Split
from foldwise.execution.together import describe
from foldwise.resampling.splitter import Splitter
from foldwise.workflow.fitting import Fitter
from foldwise.workflow.model import FittedWorkflow
from foldwise.workflow.steps import Workflow

TRAINING_ROWS_SCORED = 300
Limits = bool | dict[str, float]


class Outcome(NamedTuple):
    """One candidate on one fold: raw predictions for the held-out rows, then the ``seen_rows``.

    It failed if it has none, and ``complaint`` says why, or else why it did not converge.
    """

    prediction: Prediction | None
    complaint: str = ""
    remark: str = ""
    readable: bool = False

    def to_bytes(self) -> bytes:
        assert self.prediction
        parts = [part for part in self.prediction if part is not None]
        shapes = [
            part if part is None else [part.dtype.str, part.shape] for part in self.prediction
        ]
        head = json.dumps([shapes, *self[1:]]).encode()
        return b"".join([head, b"\n", *(part.tobytes() for part in parts)])

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        start = stored.index(b"\n") + 1
        shapes, *rest = json.loads(stored[:start])
        parts: list[Any] = []
        for shape in shapes:
            part = shape and np.ndarray(shape[1], shape[0], stored, start)
            parts.append(part)
            start += part.nbytes if shape else 0
        return cls(Prediction(*parts), *rest)


def seen_rows(splitter: Splitter, split: Split, max_rows: int | None) -> np.ndarray:
    """The training rows on which a fold's model is scored as well."""
    return splitter.sample(splitter.sample(split.train, max_rows), TRAINING_ROWS_SCORED)


def predict_fold(
    group: Sequence[Workflow], limits: Sequence[Limits], split: Split, fitter: Fitter
) -> list[Outcome]:
    first, splitter = group[0], fitter.splitter
    train = splitter.sample(split.train, first.max_rows)
    rows = np.concatenate([split.test, seen_rows(splitter, split, first.max_rows)])
    fitted, exposure = fitter.fit_group(group, train), fitter.subset(rows).exposure
    preprocessor, encoded = fitter.encode(first.recipe, train, rows)

    def predict(model: FittedWorkflow, complaint: str, limit: Limits) -> Outcome:
        try:
            prediction = model.predict_encoded(encoded, exposure)
        except Exception as error:
            return Outcome(None, describe(error))
        if not all(part is None or np.isfinite(part).all() for part in prediction):
            return Outcome(None, "It predicted a value that is not finite.")
        readable = _is_readable(model, limit, fitter, train)
        return Outcome(prediction, complaint, " ".join(preprocessor.notes()), readable)

    return [
        Outcome(None, describe(one)) if isinstance(one, Exception) else predict(*one, limit)
        for one, limit in zip(fitted, limits, strict=True)
    ]


def _is_readable(model: FittedWorkflow, limits: Limits, fitter: Fitter, train: np.ndarray) -> bool:
    recipe, estimator = model.preprocessor.encoder.recipe, model.estimator
    if recipe.scaler == "rank" or isinstance(limits, bool):
        return recipe.scaler != "rank" and bool(limits)
    sizes = estimator.get_params(deep=False)
    if limits.keys() - sizes.keys():
        X = fitter.encode(recipe, train)[1]
        sizes |= model.describe(X, fitter.subset(train), detailed=False).get("facts", {})
    return all(sizes.get(key) is not None and sizes[key] <= most for key, most in limits.items())
