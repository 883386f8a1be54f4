"""Turning a prepared table and the settings into the problem that a search solves."""

from pathlib import Path
from typing import Any

import numpy as np

from foldwise.config.settings import Settings
from foldwise.core.dataset import Dataset
from foldwise.core.hashing import hash_values
from foldwise.core.splits import Splits
from foldwise.core.versions import numerics_hash
from foldwise.metrics import METRICS, choose_metric
from foldwise.resampling.splits import make_splitter
from foldwise.search.budget import affordable_rows
from foldwise.search.candidates import make_candidates
from foldwise.search.families import check_parameter_names, choose_families
from foldwise.search.instances import instance_families
from foldwise.search.options import BLEND, FamilySet
from foldwise.search.problem import Problem
from foldwise.search.traits import TableTraits
from foldwise.stages.context import Given, Study
from foldwise.store.result import Preparation
from foldwise.store.studies import read_dataset
from foldwise.workflow.decision import decision_rule
from foldwise.workflow.fitting import Fitter


def read_problem(
    study: Study, folder: Path, preparation: Preparation, alone: bool = True
) -> Problem:
    dataset, splits = read_dataset(folder, preparation), preparation.splits
    return build_problem(study.settings, dataset, splits, study.given, preparation.data_hash, alone)


def build_problem(
    settings: Settings,
    dataset: Dataset,
    splits: Splits,
    given: Given,
    data_hash: str,
    alone: bool = True,
) -> Problem:
    """List the candidates, and fix how they are fitted and judged.

    A job that is not ``alone`` may carry parameters meant for other jobs' models.
    """
    schema, selection = dataset.schema, settings.selection
    metric = given.metric or METRICS[choose_metric(settings.metric, schema)]
    splitter = make_splitter(dataset, splits.blocks, settings.validation, settings.seed)
    families = [one for model in settings.models for one in choose_families(model, schema.task)]
    if alone:
        check_parameter_names(families)
    configured = [] if given.alone else families
    taken = {one.family.name for one in configured}
    families = [*configured, *instance_families(given.estimators, schema.task, families, taken)]
    table = TableTraits.of(splitter, splits, metric.name, affordable_rows(selection.time_budget))
    rows = splits.development
    weights = None if dataset.weights is None else dataset.weights[rows]
    share = float(np.average(dataset.y[rows] == schema.positive, weights=weights))
    splitting = settings.validation.model_dump(
        exclude={"folds", "repeats", "assessment", "test_size"}
    )
    return Problem(
        candidates=make_candidates(families, table, settings.seed, selection.allow_yardstick),
        splits=splits,
        fitter=Fitter(splitter),
        metric=metric,
        rule=selection.rule,
        decision=decision_rule(settings.metric, selection.costs, schema, share),
        decision_named=bool(selection.costs) or (settings.metric != "auto" and metric.of_labels),
        blend=None if given.alone else _blend(settings),
        key=hash_values(data_hash, schema.target, settings.seed, splitting, numerics_hash()),
    )


def _blend(settings: Settings) -> Any:
    sets = [model for model in settings.models if isinstance(model, FamilySet) and model.blends]
    if any(model.only == [BLEND] for model in sets):
        return "named"
    return ("contender" if settings.selection.allow_yardstick else "yardstick") if sets else None
