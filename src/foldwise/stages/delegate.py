"""Letting another Hydra launcher cross-validate jobs, whose scores then join the one plan."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from foldwise.execution.cache import open_cache
from foldwise.execution.engine import open_engine
from foldwise.search.plan import list_folds
from foldwise.search.validate import CrossValidation
from foldwise.stages.context import Study
from foldwise.stages.prepare import prepare
from foldwise.stages.problem import build_problem
from foldwise.store.studies import read_preparation


def score_job(study: Study) -> dict[str, Any]:
    """Return entries for the score cache. The launcher spreads the jobs, so each gets one core."""
    with TemporaryDirectory() as scratch:
        prepare(study, Path(scratch), Path(scratch))
        problem = build_problem(
            study.settings, Path(scratch), read_preparation(Path(scratch)), alone=False
        )
    options = study.settings.engine.model_copy(update={"name": "threads", "jobs": 1})
    with open_engine(options, problem.workspace) as engine, open_cache(None) as cache:
        validation = CrossValidation(
            problem.candidates, list_folds(problem.splits), cache, problem.key
        )
        validation.run(engine, float("inf"), study.listener.progress)
        return cache.added
