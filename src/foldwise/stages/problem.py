"""Posing a prepared table and the settings as a problem for the sweep engine."""

from pathlib import Path

from foldwise.config.settings import Settings
from foldwise.core.hashing import hash_values
from foldwise.core.versions import numerics_hash
from foldwise.metrics import choose_metric
from foldwise.resampling.splits import make_splitter
from foldwise.search.candidates import Shape, check_parameter_names, make_candidates
from foldwise.search.problem import Problem
from foldwise.search.workspace import Workspace
from foldwise.store.result import Preparation
from foldwise.store.studies import read_dataset


def build_problem(
    settings: Settings, folder: Path, preparation: Preparation, alone: bool = True
) -> Problem:
    """A job that is not ``alone`` may carry parameters meant for other jobs' models."""
    dataset, splits = read_dataset(folder, preparation), preparation.splits
    metric = choose_metric(settings.metric, dataset.schema)
    shape = Shape.of(dataset, splits, metric)
    if alone:
        check_parameter_names(settings.models, shape.task)
    candidates = make_candidates(
        settings.models, shape, settings.seed, settings.selection.allow_yardstick
    )
    splitter = make_splitter(dataset, splits.blocks, settings.validation, settings.seed)
    dealing = settings.validation.model_dump(include={"stratify", "shuffle", "copies"})
    key = hash_values(preparation.data_hash, metric, settings.seed, dealing, numerics_hash())
    return Problem(candidates, splits, Workspace(splitter, metric), key)
