"""Letting another Hydra launcher cross-validate jobs, whose predictions then join the one plan."""

from pathlib import Path
from tempfile import TemporaryDirectory

from foldwise.core.splits import unpack
from foldwise.execution.cache import open_cache
from foldwise.execution.engine import open_engine
from foldwise.search.validate import CrossValidation, Runner
from foldwise.stages.context import Study
from foldwise.stages.prepare import prepare
from foldwise.stages.problem import read_problem
from foldwise.store.studies import read_preparation


def validate_job(study: Study) -> dict[str, bytes]:
    """Return entries for the fold cache. The launcher spreads the jobs, so each gets one core."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        prepare(study, folder, folder)
        problem = read_problem(study, folder, read_preparation(folder), alone=False)
    options = study.settings.engine.model_copy(update={"name": "threads", "jobs": 1})
    with open_engine(options, problem.fitter) as engine, open_cache(None) as cache:
        runner = Runner(engine, cache, study.listener.progress)
        for packed in (problem.splits.folds, *problem.splits.inner):
            if folds := unpack(packed):
                validation = CrossValidation(problem, folds, 1, runner)
                list(validation.run(range(len(problem.candidates)), range(len(folds))))
        return cache.everything()
