"""Estimator objects as families of their own."""

import re
from collections.abc import Sequence
from typing import Any

from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from foldwise.core.dataset import Task
from foldwise.core.errors import FoldwiseError
from foldwise.search.families import ChosenFamily
from foldwise.search.options import Family, Preprocess

# A pipeline does its own preprocessing.
_UNTOUCHED = Preprocess(categories="native", many_levels="pool", scale=False)
_BORROWED = {"about", "preprocess", "readable", "complexity"}


def instance_families(
    estimators: Sequence[Any], task: Task, known: Sequence[ChosenFamily], taken: set[str]
) -> list[ChosenFamily]:
    """One of a ``known`` family's class is prepared and described as that family is."""
    chosen, taken = [], set(taken)
    for estimator in estimators:
        kind, last = (
            type(estimator),
            estimator[-1] if isinstance(estimator, Pipeline) else estimator,
        )
        if is_regressor(estimator) if task == "classification" else is_classifier(estimator):
            raise FoldwiseError(
                f"{type(last).__name__} does not suit a {task} task. Set task=, or leave it out."
            )
        stem = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", type(last).__name__)
        stem = re.sub(r"[^a-z0-9_]", "", stem.lower()).lstrip("_0123456789") or "estimator"
        name = next(
            n
            for k in range(1, len(taken) + 2)
            if (n := stem if k == 1 else f"{stem}_{k}") not in taken
        )
        taken.add(name)
        like = next(
            (one.family.model_dump(include=_BORROWED) for one in known if one.kind is kind), {}
        )
        like |= {"preprocess": _UNTOUCHED} if isinstance(estimator, Pipeline) else {}
        family = Family(name=name, estimator={task: kind.__name__}, **like)
        chosen.append(ChosenFamily(family, kind, task, instance=clone(estimator)))
    return chosen
