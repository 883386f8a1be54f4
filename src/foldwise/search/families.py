"""The configured families with their estimator classes, and the grids that each stands for."""

import inspect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from foldwise.core.dataset import Task
from foldwise.core.dependencies import code_hash
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.private_sklearn import InvalidParameterError, check_parameters
from foldwise.core.project import allow_local_imports
from foldwise.search.options import BLEND, Family, FamilySet, Postprocess, Preprocess, Search
from foldwise.search.traits import TableTraits

MAX_CANDIDATES = 10_000
WIDE = 300  # columns
STEPS: dict[str, Any] = {"preprocess": Preprocess, "postprocess": Postprocess}
STEP_DEFAULTS = {
    f"{step}.{key}": value
    for step, kind in STEPS.items()
    for key, value in kind().model_dump().items()
}
Grid = dict[str, list[Any]]


@dataclass(frozen=True)
class ChosenFamily:
    """``pinned`` holds the values that were set for a whole set of families.

    One that was ``singled_out`` runs even if no part of its search suits the table. A user's
    ``instance`` stands in for the class's defaults.
    """

    family: Family
    kind: type
    task: Task
    tuned: bool = False
    pinned: dict[str, Any] = field(default_factory=dict)
    singled_out: bool = False
    only_for_blend: bool = False
    instance: Any = None

    @cached_property
    def own(self) -> dict[str, Any]:
        """The estimator's parameters as the family's file sets them."""
        given = self.family.model_extra or {}
        for_task = self.family.for_task.get(self.task, {})
        return given | {key: value for key, value in for_task.items() if given.get(key) is None}

    @cached_property
    def steps(self) -> dict[str, Any]:
        """The other steps' settings as the family's file sets them."""
        return _flat(self.family.model_dump(include=set(STEPS)))

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """A parameter that has no default stands at ``Parameter.empty``."""
        if self.instance is not None:
            return dict(self.instance.get_params(deep=False))
        required = {
            name: one.default
            for name, one in inspect.signature(self.kind).parameters.items()
            if one.default is one.empty and one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
        }
        if not hasattr(self.kind, "get_params"):
            raise FoldwiseError(
                f"The model {self.family.name} names {self.kind.__name__}, which is not a "
                "scikit-learn estimator. Derive it from sklearn.base.BaseEstimator."
            )
        return dict(self.kind(**required).get_params(deep=False))

    @cached_property
    def code(self) -> str:
        """Changes with the class's code. That of Foldwise's own is part of every key already."""
        path = f"{self.kind.__module__}.{self.kind.__qualname__}"
        return path if path.startswith("foldwise.") else path + code_hash([path])

    def is_set(self, key: str) -> bool:
        """Whether the user fixed a parameter's values, so that a search leaves it alone."""
        usual = self.defaults | self.family.for_task.get(self.task, {})
        return key in self.pinned or self.own.get(key) not in (None, usual[key], [usual[key]])

    def estimator(self, params: dict[str, Any]) -> Any:
        given = {key: value for key, value in params.items() if key in self.defaults}
        return self.kind(**(given if self.instance is None else self.defaults | given))

    def objection(self, params: dict[str, Any]) -> str:
        try:
            check_parameters(self.estimator(params))
        except InvalidParameterError as error:
            return str(error)
        return ""

    def has_too_many_classes(self, table: TableTraits) -> bool:
        limits = [part.max_classes for part in self.family.search]
        return self.tuned and not self.singled_out and table.classes > max(limits, default=math.inf)

    def settings(self, table: TableTraits) -> Iterator[tuple[dict[str, Any], bool]]:
        """Cross the lists, and say which are in reserve. A search yields to the user's values."""
        own, pinned = self._grid(self.own | self.steps), self._grid(_flat(self.pinned))
        grids = [(own | pinned, False)]
        if self.tuned and self.family.search and not self.has_too_many_classes(table):
            edited = {
                key: values
                for key, values in own.items()
                if (len(values) > 1 if key in STEP_DEFAULTS else self.is_set(key))
            }
            parts = [part for part in self.family.search if table.suit(part)]
            wide = self._grid(self.family.if_wide if table.columns > WIDE else {})
            parts = parts or (self.family.search[:1] if self.singled_out else [])
            grids = [
                (own | _adapt(part, table) | wide | edited | pinned, part.reserve) for part in parts
            ]
        for grid, reserve in grids:
            if math.prod(map(len, grid.values())) > MAX_CANDIDATES:
                raise FoldwiseError(
                    f"The grid of {self.family.name} has more than {MAX_CANDIDATES:,} candidates. "
                    "Shorten its lists."
                )
            for values in itertools.product(*grid.values()):
                yield self._checked(dict(zip(grid, values, strict=True))), reserve

    def _grid(self, params: dict[str, Any]) -> Grid:
        return {
            key: value if isinstance(value, list) else [value]
            for key, value in params.items()
            if key in self.defaults or key in STEP_DEFAULTS
        }

    def _checked(self, params: dict[str, Any]) -> dict[str, Any]:
        """Refuse impossible values. Null stands for the default where None is not a value."""
        name = self.family.name
        for key, default in self.defaults.items():
            if default is inspect.Parameter.empty and key not in params:
                raise FoldwiseError(f"The model {name} needs a value for {key}. Set model.{key}.")
        for key, value in params.items():
            if key not in self.defaults and key not in STEP_DEFAULTS:
                known = [*self.defaults, *STEP_DEFAULTS]
                raise FoldwiseError(
                    f"{name} has no parameter {key} to search. {suggest(key, known)}"
                )
            if value is None and key in self.defaults and self._refuses_none(key):
                params[key] = self.defaults[key]
        if objection := self.objection(params) or _step_objection(params):
            raise FoldwiseError(f"The model {name} has an impossible value. {objection}")
        return params

    def _refuses_none(self, key: str) -> bool:
        return f"'{key}'" in self.objection(self.defaults | {key: None})


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    """Name each setting of a step as a grid does: ``preprocess.scaler``."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        is_step = key in STEPS and isinstance(value, dict)
        flat |= {f"{key}.{name}": one for name, one in value.items()} if is_step else {key: value}
    return flat


def _step_objection(params: dict[str, Any]) -> str:
    for key in params.keys() & STEP_DEFAULTS.keys():
        step, name = key.split(".")
        try:
            STEPS[step](**{name: params[key]})
        except ValueError as error:
            return f"{key}={params[key]}: {error.errors()[0]['msg']}."  # type: ignore[attr-defined]
    return ""


def _adapt(part: Search, table: TableTraits) -> Grid:
    return part.grid | {
        key: [float(f"{value / table.columns:.2g}") for value in part.grid[key]]
        for key in part.per_column
    }


def choose_families(model: Family | FamilySet, task: Task) -> list[ChosenFamily]:
    if isinstance(model, Family):
        return [ChosenFamily(model, _estimator_class(model, task), task)]
    for name in model.only:
        if name not in model.families and name != BLEND:
            raise FoldwiseError(f"model.only names {name!r}. {suggest(name, model.families)}")
    named = [model.families[name] for name in model.only if name != BLEND]
    families = named or [
        f for f in model.families.values() if task in f.estimator or not model.tune
    ]
    pinned = model.model_extra or {}
    return [
        ChosenFamily(
            one,
            _estimator_class(one, task),
            task,
            model.tune,
            pinned,
            bool(named),
            model.only == [BLEND],
        )
        for one in families
    ]


def _estimator_class(family: Family, task: Task) -> type:
    if task not in family.estimator:
        raise FoldwiseError(
            f"The model {family.name} is for {' or '.join(family.estimator)}, but the task is "
            f"{task}. Choose another model, or set the task with --task or data.task."
        )
    allow_local_imports()
    try:
        kind: type = resolve_name(family.estimator[task])
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise FoldwiseError(
            f"The model {family.name} names {family.estimator[task]}, which cannot be imported "
            f"({error}). Correct the name or install its package."
        ) from error
    return kind


def check_parameter_names(chosen: list[ChosenFamily]) -> None:
    """A parameter applies to the models that have it, but some model must."""
    known = {name for one in chosen for name in one.defaults} | STEP_DEFAULTS.keys()
    for one in chosen:
        for name, value in (one.own | _flat(one.pinned)).items():
            if name not in known and value is not None:
                names = ", ".join(dict.fromkeys(one.family.name for one in chosen))
                raise FoldwiseError(
                    f"model.{name} is not a parameter of the selected models ({names}). "
                    + suggest(name, [*sorted(known), *Family.model_fields])
                )
