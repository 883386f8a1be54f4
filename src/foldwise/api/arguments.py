"""Turning the Python objects that ``compare`` takes into a table, settings and given parts."""

import re
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer, get_scorer_names

from foldwise.api.new_rows import as_source
from foldwise.api.scorer import scorer_metric
from foldwise.core.errors import FoldwiseError
from foldwise.metrics import METRICS
from foldwise.stages.context import Given


def table_and_columns(
    data: Any, roles: dict[str, Any]
) -> tuple[pd.DataFrame | None, dict[str, Any]]:
    """A role that is given as values becomes a column. Also give the flags that name them."""
    source, flags = as_source(data), dict(roles)
    for role, values in roles.items():
        if values is None or np.isscalar(values):
            continue
        if isinstance(source, Path) or len(values) != len(source) or np.size(values) != len(values):
            raise FoldwiseError(
                f"{role} must name a column or, for a table in memory, hold one value for each row."
            )
        column = values.iloc[:, 0] if isinstance(values, pd.DataFrame) else values
        column = column if isinstance(column, pd.Series) else pd.Series(np.ravel(column))
        name = role if column.name is None else str(column.name)
        is_there = name in source and source[name].reset_index(drop=True).equals(
            column.reset_index(drop=True)
        )
        while name in source and not is_there:
            name += "_"
        source, flags[role] = source.assign(**{name: column.array}), name
    if isinstance(source, Path):
        return None, flags | {"path": str(source)}
    return source, flags


def given_objects(
    metric: Any, cv: Any, models: Sequence[Any], frame: pd.DataFrame | None
) -> tuple[Given, list[str]]:
    """Also give the overrides that they imply."""
    overrides, scorer = [], None
    if callable(metric):
        scorer = scorer_metric(metric, frame)
    elif metric not in METRICS and metric in get_scorer_names():
        scorer = scorer_metric(get_scorer(metric), frame, metric)
    if isinstance(cv, Integral):
        overrides.append(f"validation.folds={cv}")
    elif cv is not None:
        overrides += ["data.group=none", "data.time=none"]
    models = [models] if isinstance(models, str) or hasattr(models, "fit") else list(models)
    names = [one for one in models if isinstance(one, str)]
    estimators = [one for one in models if not isinstance(one, str)]
    for one in models:
        if not (
            re.fullmatch(r"\w+", one) if isinstance(one, str) else hasattr(one, "get_params")
        ) or isinstance(one, type):
            raise FoldwiseError(
                f"models holds {one!r}, which is no family's name and no estimator."
            )
    overrides += [f"model.only=[{','.join(names)}]"] * bool(names)
    splitter = None if isinstance(cv, Integral) else cv
    return Given(estimators, bool(estimators) and not names, splitter, scorer), overrides
