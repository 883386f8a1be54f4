"""From configured families to checked candidates. Nothing is fitted here."""

import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Self

from foldwise.core.candidate import Candidate, Recipe
from foldwise.core.dataset import Dataset, Task
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.private_sklearn import InvalidParameterError
from foldwise.core.records import Trial
from foldwise.core.splits import TRAIN, Splits
from foldwise.search.options import Family, FamilySet, Search
from foldwise.workflow.encoder import MAX_ONE_HOT_LEVELS

MAX_CANDIDATES = 10_000
Grid = dict[str, list[Any]]


@dataclass(frozen=True)
class Shape:
    """What a search may know of the table."""

    task: Task
    metric: str
    rows: int
    columns: int
    encoded_columns: int

    @classmethod
    def of(cls, dataset: Dataset, splits: Splits, metric: str) -> Self:
        """Time-ordered folds start small, and every candidate must fit the smallest."""
        smallest = int((splits.folds == TRAIN).sum(axis=1).min())
        rows = min(len(splits.development), 2 * smallest)
        categories = dataset.X.select_dtypes("category").take(splits.development)
        added = sum(min(count, MAX_ONE_HOT_LEVELS) - 2 for count in categories.nunique())
        columns = dataset.X.shape[1]
        return cls(dataset.schema.task, metric, rows, columns, columns + added)


@dataclass(frozen=True)
class _Choice:
    family: Family
    kind: type
    tuned: bool
    pinned: dict[str, Any]
    singled_out: bool = False


def make_candidates(
    models: list[Family | FamilySet], shape: Shape, seed: int, allow_yardstick: bool
) -> list[Candidate]:
    choices = [choice for model in models for choice in _choices(model, shape.task)]
    chosen: dict[str, tuple[_Choice, dict[str, Any]]] = {}
    for choice in choices:
        for params in _settings(choice, shape):
            chosen.setdefault(
                _text([choice.family.model_dump(include=_RECIPE), params]), (choice, params)
            )
    if not chosen:
        raise FoldwiseError("No candidate is left to try. Check for an empty list under model.")
    varying = _varying(list(chosen.values()))
    candidates = [
        _candidate(choice, params, varying[choice.family.name], seed, allow_yardstick)
        for choice, params in chosen.values()
    ]
    return _tell_apart(candidates)


_RECIPE = {"name", "estimator", "preprocess", "max_rows"}


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _choices(model: Family | FamilySet, task: Task) -> list[_Choice]:
    if isinstance(model, Family):
        return [_Choice(model, _estimator_class(model, task), tuned=False, pinned={})]
    for name in model.only:
        if name not in model.families:
            raise FoldwiseError(f"model.only names {name!r}. {suggest(name, model.families)}")
    if model.only:
        families = [model.families[name] for name in model.only]
    else:
        families = [f for f in model.families.values() if task in f.estimator or not model.tune]
    pinned = model.model_extra or {}
    return [
        _Choice(f, _estimator_class(f, task), model.tune, pinned, bool(model.only))
        for f in families
    ]


def _estimator_class(family: Family, task: Task) -> type:
    if task not in family.estimator:
        raise FoldwiseError(
            f"The model {family.name} is for {' or '.join(family.estimator)}, but the task is "
            f"{task}. Choose another model, or set the task with --task or data.task."
        )
    try:
        kind: type = resolve_name(family.estimator[task])
    except (ImportError, AttributeError, ValueError) as error:
        raise FoldwiseError(
            f"The model {family.name} names {family.estimator[task]}, which cannot be imported "
            f"({error}). Correct the name or install its package."
        ) from error
    return kind


def check_parameter_names(models: list[Family | FamilySet], task: Task) -> None:
    """A parameter applies to the models that have it, but some model must."""
    choices = [choice for model in models for choice in _choices(model, task)]
    known = {name for choice in choices for name in choice.kind().get_params()}
    for choice in choices:
        given = {**(choice.family.model_extra or {}), **choice.pinned}
        for name, value in given.items():
            if name not in known and value is not None:
                names = ", ".join(dict.fromkeys(choice.family.name for choice in choices))
                raise FoldwiseError(
                    f"model.{name} is not a parameter of the selected models ({names}). "
                    + suggest(name, [*sorted(known), *Family.model_fields])
                )


def _settings(choice: _Choice, shape: Shape) -> Iterator[dict[str, Any]]:
    """Cross the lists. A search yields to values that the user set."""
    defaults = choice.kind().get_params()
    own = _grid(choice.family.model_extra or {}, defaults)
    pinned = _grid(choice.pinned, defaults)
    if not choice.tuned or not choice.family.search:
        grids = [own | pinned]
    else:
        edited = {k: values for k, values in own.items() if values not in ([defaults[k]], [None])}
        parts = [part for part in choice.family.search if _suits(part, shape)]
        parts = parts or (choice.family.search[:1] if choice.singled_out else [])
        grids = [own | _adapt(part, shape) | edited | pinned for part in parts]
    for grid in grids:
        if math.prod(map(len, grid.values())) > MAX_CANDIDATES:
            raise FoldwiseError(
                f"The grid of {choice.family.name} has more than {MAX_CANDIDATES:,} candidates. "
                "Shorten its lists."
            )
        for values in itertools.product(*grid.values()):
            yield _checked(choice, dict(zip(grid, values, strict=True)))


def _grid(params: dict[str, Any], defaults: dict[str, Any]) -> Grid:
    return {
        key: value if isinstance(value, list) else [value]
        for key, value in params.items()
        if key in defaults
    }


def _suits(part: Search, shape: Shape) -> bool:
    fits = (
        part.min_rows <= shape.rows <= part.max_rows and shape.encoded_columns <= part.max_columns
    )
    return fits and (not part.metrics or shape.metric in part.metrics)


def _adapt(part: Search, shape: Shape) -> Grid:
    return part.grid | {
        key: [float(f"{value / shape.columns:.2g}") for value in part.grid[key]]
        for key in part.per_column
    }


def _checked(choice: _Choice, params: dict[str, Any]) -> dict[str, Any]:
    """Refuse impossible values. Null stands for the default where None is not a value."""
    defaults = choice.kind().get_params()
    for key, value in params.items():
        if key not in defaults:
            raise FoldwiseError(f"{choice.family.name} has no parameter {key} to search.")
        if value is None and _objection(choice.kind(**{key: None})):
            params[key] = defaults[key]
    if objection := _objection(choice.kind(**params)):
        raise FoldwiseError(f"The model {choice.family.name} has an impossible value. {objection}")
    return params


def _objection(estimator: Any) -> str:
    try:
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except InvalidParameterError as error:
        return str(error)
    return ""


def _varying(chosen: list[tuple[_Choice, dict[str, Any]]]) -> dict[str, set[str]]:
    """For each family, the parameters that differ among its candidates."""
    seen: dict[str, dict[str, set[str]]] = {}
    for choice, params in chosen:
        values = seen.setdefault(choice.family.name, {})
        for key, value in params.items():
            values.setdefault(key, set()).add(_text(value))
    return {name: {key for key in keys if len(keys[key]) > 1} for name, keys in seen.items()}


def _candidate(
    choice: _Choice, params: dict[str, Any], varying: set[str], seed: int, allow_yardstick: bool
) -> Candidate:
    family, defaults = choice.family, choice.kind().get_params()
    seeded = {"random_state": seed} if "random_state" in defaults else {}
    settings = defaults | seeded | params
    asked_for = family.standing == "yardstick" and (allow_yardstick or not choice.tuned)
    trial = Trial(
        model=family.name,
        params=params,
        varied={
            key: value
            for key, value in params.items()
            if key in varying or (key in family.simpler and value != defaults[key])
        },
        standing="contender" if asked_for else family.standing,
        named=not choice.tuned,
        complexity=[
            family.complexity,
            *(_order(settings.get(k), v) for k, v in family.simpler.items()),
        ],
        status="not tried",
    )
    scale = family.preprocess.scale
    scale = bool(settings.get(scale)) if isinstance(scale, str) else scale
    # Without an intercept, centring would move the origin that the user asked to pass through.
    center = scale and settings.get("fit_intercept", True)
    recipe = Recipe(family.preprocess.categories, scale, center)
    estimator = choice.kind(**(seeded | params))
    return Candidate(trial, estimator, recipe, family.preprocess.scale_target, family.max_rows)


def _order(value: Any, simpler: str) -> float:
    number = math.inf if value is None else value if isinstance(value, int | float) else 0
    return float(number if simpler == "low" else -number)


def _tell_apart(candidates: list[Candidate]) -> list[Candidate]:
    """Number those whose names would collide, as when they differ only in preprocessing."""
    counts: dict[str, int] = {}
    result = []
    for candidate in candidates:
        trial = candidate.trial
        count = counts[trial.slug.casefold()] = counts.get(trial.slug.casefold(), 0) + 1
        if count > 1:
            trial = trial.model_copy(update={"varied": {**trial.varied, "variant": count}})
        result.append(replace(candidate, trial=trial))
    return result
