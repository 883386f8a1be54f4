"""From configured families to checked candidates. Nothing is fitted here."""

import json
import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import joblib

from foldwise.core.errors import FoldwiseError
from foldwise.core.hashing import hash_values
from foldwise.core.records import Trial
from foldwise.search.families import STEP_DEFAULTS, ChosenFamily
from foldwise.search.traits import TableTraits
from foldwise.workflow.fitting import takes
from foldwise.workflow.steps import Recipe, TargetRecipe, Workflow

# Any other setting of a step is part of what the family is, and is named only where it varies.
_ALWAYS_NAMED = ("preprocess.scaler", "preprocess.target", "preprocess.many_levels")
MAX_NAMED_PARAMETERS = 2
MAX_ROWS_SEARCHED = 2_000_000


@dataclass(frozen=True)
class Candidate:
    """A workflow with all its ``settings`` chosen. ``trial`` is its line of the leaderboard."""

    trial: Trial
    workflow: Workflow
    origin: ChosenFamily
    settings: dict[str, Any]
    reserve: bool = False

    @property
    def key(self) -> str:
        """Changes with all that its raw predictions depend on, but for Foldwise and the rows."""
        workflow, instance = self.workflow, self.origin.instance
        return hash_values(
            self.origin.code,
            instance is not None and joblib.hash(instance),
            {key: value for key, value in self.settings.items() if key not in STEP_DEFAULTS},
            [asdict(workflow.recipe), asdict(workflow.target), workflow.max_rows],
            self.origin.family.readable,
        )


def make_candidates(
    families: list[ChosenFamily], table: TableTraits, seed: int, allow_yardstick: bool
) -> list[Candidate]:
    chosen: dict[str, tuple[ChosenFamily, dict[str, Any]]] = {}
    regular = set()
    for one in families:
        identity = one.family.model_dump(include={"name", "estimator", "max_rows"})
        for settings, reserve in one.settings(table):
            chosen.setdefault(key := _text([identity, settings]), (one, settings))
            if not reserve:
                regular.add(key)
    if not chosen:
        raise FoldwiseError("No candidate is left to try. Check for an empty list under model.")
    varying = _varying(list(chosen.values()))
    candidates = [
        replace(
            _candidate(one, settings, varying[one.family.name], seed, allow_yardstick),
            reserve=key not in regular,
        )
        for key, (one, settings) in chosen.items()
    ]
    for candidate in candidates:
        is_capped = candidate.origin.tuned and table.rows > MAX_ROWS_SEARCHED
        limits = [candidate.workflow.max_rows, table.max_rows, is_capped and MAX_ROWS_SEARCHED]
        candidate.workflow.max_rows = min(filter(None, limits), default=None)
    return _tell_apart([_spared(candidate, table) for candidate in candidates])


def _spared(candidate: Candidate, table: TableTraits) -> Candidate:
    """A family that the search leaves out for its cost is still listed, with the reason."""
    if not candidate.origin.has_too_many_classes(table):
        return candidate
    note = f"It was not fitted, being slow with {table.classes:,} classes. model.only can name it."
    found = {"status": "dropped", "note": note}
    return replace(candidate, trial=candidate.trial.model_copy(update=found))


def with_value(candidate: Candidate, key: str, value: float) -> Candidate:
    """The same candidate with one parameter of its estimator changed."""
    origin, trial = candidate.origin, candidate.trial
    settings = candidate.settings | {key: value}
    changes = {
        "params": trial.params | {key: value},
        "varied": trial.varied | {key: value},
        "complexity": _complexity(origin, settings),
    }
    workflow = replace(candidate.workflow, estimator=origin.estimator(settings))
    return Candidate(trial.model_copy(update=changes), workflow, origin, settings)


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _varying(chosen: list[tuple[ChosenFamily, dict[str, Any]]]) -> dict[str, set[str]]:
    """For each family, the settings that differ among its candidates.

    Of a search's many, it keeps as few as tell them apart, so that names stay short.
    """
    found = {}
    for name in dict.fromkeys(one.family.name for one, _ in chosen):
        members = [(one, settings) for one, settings in chosen if one.family.name == name]
        every = dict.fromkeys(key for _, settings in members for key in settings)
        values = {key: [_text(settings.get(key)) for _, settings in members] for key in every}
        given = {key: {_text(s[key]) for _, s in members if key in s} for key in every}
        keys = [key for key in every if len(given[key]) > 1]
        origin = members[0][0]
        spare = [key for key in keys if key not in origin.family.simpler and key in origin.defaults]
        for key in [*spare, *reversed(origin.family.simpler)] if origin.tuned else ():
            rest = [other for other in keys if other != key]
            is_long = sum(other in origin.defaults for other in keys) > MAX_NAMED_PARAMETERS
            if is_long and len(set(zip(*(values[k] for k in rest), strict=True))) == len(members):
                keys = rest
        found[name] = set(keys)
    return found


def _candidate(
    origin: ChosenFamily,
    settings: dict[str, Any],
    varying: set[str],
    seed: int,
    allow_yardstick: bool,
) -> Candidate:
    family, defaults = origin.family, origin.defaults
    usual = STEP_DEFAULTS | {
        key: value for key, value in origin.steps.items() if key not in _ALWAYS_NAMED
    }
    steps = {
        key: value
        for key, value in settings.items()
        if key in STEP_DEFAULTS and value != usual[key] and (key in varying or key in _ALWAYS_NAMED)
    }
    params = {key: value for key, value in settings.items() if key in defaults}
    is_long = origin.tuned and len(varying & params.keys()) >= MAX_NAMED_PARAMETERS
    varied = {
        key: value
        for key, value in params.items()
        if key in varying or (key in family.simpler and value != defaults[key] and not is_long)
    }
    is_yardstick = family.standing == "yardstick"
    may_win = is_yardstick and (allow_yardstick or not origin.tuned)
    standing = "contender" if may_win else family.standing
    trial = Trial(
        model=family.name,
        params=params | steps | _own_parameters(origin.instance),
        varied=varied | steps,
        standing="yardstick" if origin.only_for_blend and standing == "contender" else standing,
        named=not origin.tuned,
        needs_lead=is_yardstick and origin.tuned,
        complexity=_complexity(origin, settings),
        status="not tried",
    )
    if "random_state" in defaults and (origin.instance is None or defaults["random_state"] is None):
        settings = {"random_state": seed} | settings
    return Candidate(trial, _workflow(origin, settings), origin, settings)


def _own_parameters(instance: Any) -> dict[str, Any]:
    """Those of an estimator object that are plain values."""
    every = {} if instance is None else instance.get_params()
    return {key: value for key, value in every.items() if type(value) in (bool, int, float, str)}


def _workflow(origin: ChosenFamily, settings: dict[str, Any]) -> Workflow:
    every = origin.defaults | settings
    is_baseline = origin.family.standing == "baseline"
    scale, scaler = every["preprocess.scale"], every["preprocess.scaler"]
    scale = bool(every.get(scale)) if isinstance(scale, str) else scale
    recipe = Recipe(
        categories=every["preprocess.categories"],
        scale=scale,
        # Without an intercept, centring would move the origin that the user asked to pass through.
        center=scale and bool(every.get("fit_intercept", True)),
        scaler=scaler,
        many_levels="pool" if is_baseline else every["preprocess.many_levels"],
        # A pipeline, or a parameter that maps columns to values, needs the columns' names.
        named=any(isinstance(value, dict) for value in every.values()) or "steps" in every,
    )
    target = TargetRecipe(every["preprocess.target"], every["preprocess.scale_target"])
    if origin.task == "classification":
        if target.transform != "none":
            raise FoldwiseError(f"preprocess.target={target.transform} needs a numeric target.")
        target = TargetRecipe()
    calibration = "none" if is_baseline else every["postprocess.calibration"]
    return Workflow(recipe, target, origin.estimator(settings), calibration, origin.family.max_rows)


def _complexity(origin: ChosenFamily, settings: dict[str, Any]) -> list[float]:
    every, family = origin.defaults | settings, origin.family
    extra_steps = sum(every[key] != STEP_DEFAULTS[key] for key in _ALWAYS_NAMED)
    orders = (_order(every.get(key), simpler) for key, simpler in family.simpler.items())
    return [family.complexity, extra_steps, *orders]


def _order(value: Any, simpler: str) -> float:
    number = math.inf if value is None else value if isinstance(value, int | float) else 0
    return float(number if simpler == "low" else -number)


def ignores_weights(candidate: Candidate) -> bool:
    return not takes(candidate.origin.kind, "sample_weight")


def _tell_apart(candidates: list[Candidate]) -> list[Candidate]:
    """Number those whose names would collide, as when they differ only in their sample."""
    counts: dict[str, int] = {}
    result = []
    for candidate in candidates:
        trial = candidate.trial
        count = counts[trial.slug.casefold()] = counts.get(trial.slug.casefold(), 0) + 1
        if count > 1:
            trial = trial.model_copy(update={"varied": {**trial.varied, "variant": count}})
        result.append(replace(candidate, trial=trial))
    return result
