"""Cross-validate every candidate on the same folds, choose, and refit."""

from pathlib import Path

from foldwise.core.hashing import hash_values
from foldwise.core.versions import numerics_hash, versions
from foldwise.execution.cache import candidate_key, open_cache
from foldwise.execution.engine import open_engine
from foldwise.inspection.association import associations
from foldwise.inspection.grid import make_slice
from foldwise.inspection.refit import Refit
from foldwise.schema.builtin import builtin
from foldwise.search.search import search
from foldwise.stages.context import Study
from foldwise.stages.problem import build_problem
from foldwise.store.manifest import carry_over, read_manifest, recording
from foldwise.store.models import write_models
from foldwise.store.result import Provenance
from foldwise.store.studies import read_preparation, write_training


def train(study: Study, earlier: Path, draft: Path) -> None:
    settings, progress = study.settings, study.listener.progress
    preparation = read_preparation(earlier)
    problem = build_problem(settings, earlier, preparation)
    upstream = read_manifest(earlier, "prepare").digest
    keys = [candidate_key(candidate) for candidate in problem.candidates]
    inputs = hash_values(settings.deciding(), keys, numerics_hash())
    # A run that was cut short by its time budget may get further this time.
    reusable = settings.engine.cache and not settings.selection.time_budget
    if reusable and carry_over(study.out, draft, "train", upstream, inputs):
        study.listener.say("The data and settings are unchanged, so the fitted models stand.")
        return

    association = associations(problem.workspace.splitter, problem.splits.development)
    shipped = settings.data.builtin if study.frame is None and not settings.data.path else None
    truth = builtin(shipped).truth if shipped else None
    plane = make_slice(problem, association, settings.selection.slice, truth)
    cache_path = study.home / ".foldwise" / "scores.db" if settings.engine.cache else None
    with open_engine(settings.engine, problem.workspace) as engine, open_cache(cache_path) as cache:
        cache.put(study.known_scores)
        choice = search(problem, settings.selection, engine, cache, progress)
        cache.write()
        training, models = Refit(choice, problem, plane, association).run(engine, progress)

    provenance = Provenance(
        name=settings.title,
        command=study.command,
        settings=settings.deciding(),
        versions=versions(),
    )
    with recording(draft, "train", upstream, inputs):
        write_training(draft, training, provenance)
        write_models(draft, models, training.trials[training.winner].model, preparation)
