"""Cross-validate every candidate on the same folds, choose, and refit."""

from pathlib import Path

from foldwise.core.hashing import hash_values
from foldwise.core.records import OutOfFold
from foldwise.core.splits import unpack
from foldwise.core.versions import numerics_hash, versions
from foldwise.execution.cache import open_cache
from foldwise.execution.engine import open_engine
from foldwise.inspection.association import associations
from foldwise.inspection.grid import make_grid
from foldwise.inspection.refit import Refit
from foldwise.schema.builtin import builtin
from foldwise.search.budget import search_deadline
from foldwise.search.selection import Selection
from foldwise.search.validate import Runner
from foldwise.stages.context import Study
from foldwise.stages.problem import read_problem
from foldwise.store.manifest import carry_over, read_manifest, recording
from foldwise.store.models import write_models
from foldwise.store.result import Provenance
from foldwise.store.studies import read_preparation, write_training
from foldwise.workflow.ranges import Ranges


def train(study: Study, earlier: Path, draft: Path) -> None:
    settings = study.settings
    preparation = read_preparation(earlier)
    problem = read_problem(study, earlier, preparation)
    upstream = read_manifest(earlier, "prepare").digest
    keys = [candidate.key for candidate in problem.candidates]
    inputs = hash_values(settings.deciding(), keys, numerics_hash())
    # A run that was cut short by its time budget may get further this time.
    reusable = settings.engine.cache and not (settings.selection.time_budget or study.given.metric)
    if reusable and carry_over(study.out, draft, "train", upstream, inputs):
        study.listener.say("The data and settings are unchanged, so the fitted models stand.")
        return

    splits, dataset = problem.splits, problem.fitter.dataset
    association = associations(problem.fitter.splitter, splits.development)
    shipped = settings.data.builtin if study.frame is None and not settings.data.path else None
    truth = builtin(shipped).truth if shipped else None
    grid = make_grid(problem, association, settings.selection.slice, truth)
    cache_path = study.home / ".foldwise" / "scores.db" if settings.engine.cache else None
    deadline = search_deadline(study.started, settings.selection.time_budget)
    # Only a thread can be left behind at a deadline.
    short_tasks = deadline is None and problem.has_many_short_fits
    with (
        open_engine(settings.engine, problem.fitter, short_tasks=short_tasks) as engine,
        open_cache(cache_path) as cache,
    ):
        cache.put(study.known_folds)
        runner = Runner(engine, cache, study.listener.progress, deadline)
        selection = Selection(problem, unpack(splits.folds), splits.repeats, runner)
        cache.write()
        refit = Refit(selection, runner, grid, association)
        training = refit.run()

    provenance = Provenance(
        name=settings.title,
        command=study.command,
        settings=settings.deciding(),
        versions=versions(),
    )
    out_of_fold = OutOfFold(**dict(selection.rows.held), predictions=selection.predictions)
    with recording(draft, "train", upstream, inputs):
        write_training(draft, training, provenance, out_of_fold)
        write_models(
            draft, refit.models, training, preparation, Ranges.learn(dataset.X, dataset.schema)
        )
