"""Sharing work among any scikit-learn estimators or pipelines, for ``SweepCV``."""

import time
from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags

from foldwise.execution.together import fit_all, sharing_key

Bundle = list[list[int]]


@dataclass(frozen=True)
class Shared:
    X: Any
    y: Any
    fit_params: dict[str, Any]
    scorers: dict[str, Any]
    score_train: bool


@dataclass(frozen=True)
class Scored:
    scores: dict[str, float] = field(default_factory=dict)
    fit_time: float = 0.0
    score_time: float = 0.0
    complaint: str = ""
    error: Exception | None = None


def _last(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def _head(estimator: Any) -> Pipeline | None:
    return estimator[:-1] if isinstance(estimator, Pipeline) and len(estimator) > 1 else None


def group_pipelines(candidates: Sequence[Any], grid: Sequence[dict[str, Any]]) -> list[Bundle]:
    """A bundle shares its earlier steps, and each group in it shares its last step's work."""
    heads: dict[str, dict[Hashable, list[int]]] = {}
    for index, (candidate, params) in enumerate(zip(candidates, grid, strict=True)):
        last = candidate.steps[-1][0] if _head(candidate) else None
        earlier = {k: v for k, v in params.items() if last and k.partition("__")[0] != last}
        groups = heads.setdefault(joblib.hash(earlier), {})
        groups.setdefault(sharing_key(_last(candidate)), []).append(index)
    if not any(_head(candidate) for candidate in candidates):
        return [[group] for groups in heads.values() for group in groups.values()]
    return [list(groups.values()) for groups in heads.values()]


def score_pipelines(
    bundle: list[list[Any]], split: tuple[np.ndarray, np.ndarray], shared: Shared
) -> list[Scored]:
    """The candidates are unfitted clones, so a plain copy of one is as good as another clone."""
    start, count = time.perf_counter(), sum(map(len, bundle))
    try:
        sides, fit_params = _transform(bundle[0][0], split, shared)
    except Exception as error:
        return [Scored(error=error)] * count
    preparing = (time.perf_counter() - start) / count
    scored = []
    for group in bundle:
        start, variants = time.perf_counter(), [deepcopy(_last(one)) for one in group]
        outcomes = fit_all(variants, *sides["train"][:2], **fit_params)
        fit_time = preparing + (time.perf_counter() - start) / len(group)
        scored += _score(variants, outcomes, sides, shared, fit_time)
    return scored


def _transform(
    candidate: Any, split: tuple[np.ndarray, np.ndarray], shared: Shared
) -> tuple[dict[str, tuple[Any, Any, Any]], dict[str, Any]]:
    """Give the last step's rows for each side, and its fit parameters."""
    train = split[0]
    X_train, X_test = (_safe_indexing(shared.X, rows) for rows in split)
    if get_tags(candidate).input_tags.pairwise:
        X_train, X_test = (_safe_indexing(X, train, axis=1) for X in (X_train, X_test))
    y_train, y_test = (None if shared.y is None else _safe_indexing(shared.y, r) for r in split)
    rows = np.shape(shared.X)[:1]
    params = {
        name: _safe_indexing(value, train) if np.shape(value)[:1] == rows else value
        for name, value in shared.fit_params.items()
    }
    if isinstance(candidate, Pipeline):
        prefix = f"{candidate.steps[-1][0]}__"
        if head := _head(candidate):
            head = clone(head)
            earlier = {name: value for name, value in params.items() if not name.startswith(prefix)}
            X_train = head.fit_transform(X_train, y_train, **earlier)
            X_test = head.transform(X_test)
        params = {k.removeprefix(prefix): v for k, v in params.items() if k.startswith(prefix)}
    # As in GridSearchCV, sample weights also weigh the scores.
    weights = shared.fit_params.get("sample_weight")
    w_train, w_test = (None if weights is None else _safe_indexing(weights, r) for r in split)
    return {"test": (X_test, y_test, w_test), "train": (X_train, y_train, w_train)}, params


def _score(
    variants: list[Any],
    outcomes: list[Exception | str],
    sides: dict[str, tuple[Any, Any, Any]],
    shared: Shared,
    fit_time: float,
) -> list[Scored]:
    start = time.perf_counter()
    scores: list[dict[str, float]] = [{} for _ in variants]
    # One side at a time, so that the variants share the work of predicting.
    for side in ("test", "train")[: 1 + shared.score_train]:
        for n, variant in enumerate(variants):
            for name, scorer in shared.scorers.items():
                try:
                    if not isinstance(outcomes[n], Exception):
                        scores[n][f"{side}_{name}"] = scorer(variant, *sides[side])
                except Exception as error:
                    outcomes[n] = error
    score_time = (time.perf_counter() - start) / len(variants)
    return [
        Scored(error=outcome)
        if isinstance(outcome, Exception)
        else Scored(found, fit_time, score_time, outcome)
        for found, outcome in zip(scores, outcomes, strict=True)
    ]
