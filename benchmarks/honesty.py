"""Seeded simulations: do the intervals cover the truth, and are equal models called equal?"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from foldwise.inspection.assess import gather, predict_held_out
from foldwise.search.search import search
from foldwise.search.workspace import Workspace
from foldwise.verdict.significance import LEVEL, compare_with_best
from joblib import Parallel, delayed

from foldwise.config.settings import Settings
from foldwise.config.studies import load_studies
from foldwise.core.dataset import Dataset
from foldwise.core.splits import Splits, unpack
from foldwise.execution.cache import open_cache
from foldwise.execution.engine import open_engine
from foldwise.io.options import DataOptions
from foldwise.metrics import choose_metric, score
from foldwise.resampling.splits import make_splits, make_splitter
from foldwise.schema.load import load_dataset
from foldwise.search.candidates import Shape, make_candidates
from foldwise.search.problem import Problem
from foldwise.search.select import merit
from foldwise.verdict.intervals import estimate

COLUMNS = 6
SCENARIOS = [
    ("two classes", 100), ("two classes", 800), ("rare class", 300), ("three classes", 150),
    ("three classes", 800), ("numbers", 100), ("numbers", 800), ("counts", 150), ("groups", 300),
]  # fmt: skip


def draw(kind: str, rows: int, generator: np.random.Generator) -> Dataset:
    """Every column matters equally, so models of one column each are equally good."""
    subject = np.arange(rows) // (5 if kind == "groups" else 1)
    X = generator.normal(size=(rows, COLUMNS))[subject] + generator.normal(0, 0.2, (rows, COLUMNS))
    signal, noise = X.sum(axis=1) * 0.7, generator.logistic(size=rows)[subject]
    targets = {
        "rare class": signal + noise > 3,
        "three classes": np.digitize(signal + noise, [-1, 1]),
        "numbers": signal + noise,
        "counts": generator.poisson(np.exp(0.5 + 0.3 * signal + 0.2 * noise)),
    }
    table = pd.DataFrame(X).add_prefix("x").assign(y=targets.get(kind, signal + noise > 0))
    if kind == "groups":
        return load_dataset(table.assign(subject=subject), DataOptions(target="y", group="subject"))
    return load_dataset(table, DataOptions(target="y", task="count" if kind == "counts" else None))


def build_problem(dataset: Dataset, splits: Splits, settings: Settings) -> Problem:
    metric = choose_metric("auto", dataset.schema)
    shape = Shape.of(dataset, splits, metric)
    splitter = make_splitter(dataset, splits.blocks, settings.validation, 0)
    candidates = make_candidates(settings.models, shape, 0, allow_yardstick=False)
    return Problem(candidates, splits, Workspace(splitter, metric), key="")


def choose(problem: Problem, settings: Settings):
    with open_engine(settings.engine, problem.workspace) as engine, open_cache(None) as cache:
        return search(problem, settings.selection, engine, cache, lambda *progress: None)


def covers(kind: str, rows: int, seed: int, settings: Settings) -> bool:
    """The truth is the score of the saved model, refitted on all rows, on 20,000 new ones."""
    generator = np.random.default_rng([seed, rows])
    dataset, future = draw(kind, rows, generator), draw(kind, 20_000, generator)
    problem = build_problem(dataset, make_splits(dataset, settings.validation, seed), settings)
    choice, workspace, rounds = (
        choose(problem, settings),
        problem.workspace,
        unpack(problem.splits.outer),
    )
    predictions = [
        predict_held_out(problem.candidates[index], split, workspace)
        for index, split in zip(choice.nested or [choice.winner], rounds, strict=True)
    ]
    held = gather(predictions, rounds, problem.splits, workspace)
    interval = estimate(held, dataset.schema)[workspace.metric]
    saved = workspace.fit_one(problem.candidates[choice.winner], np.arange(rows), calibrated=False)
    truth = score(workspace.metric, future.y, saved.predict(future.X), dataset.schema)
    return interval.low <= truth <= interval.high


def called_different(kind: str, rows: int, seed: int, settings: Settings) -> tuple[bool, float]:
    """Whether two equal models differ, and what share of six equal ones differ from their best."""
    dataset = draw(kind, rows, np.random.default_rng([seed, rows]))
    options = settings.validation.model_copy(update={"assessment": "none"})
    splits, scores, merits = make_splits(dataset, options, seed), {}, {}
    for column, name in enumerate(dataset.X):
        problem = build_problem(replace(dataset, X=dataset.X[[name]]), splits, settings)
        metric = problem.workspace.metric
        [trial] = choose(problem, settings).trials
        scores[column], merits[column] = trial.scores[metric], merit(trial, metric)
    pair = compare_with_best({0: scores[0], 1: scores[1]}, 0, splits.test_to_train)
    among = compare_with_best(scores, max(merits, key=merits.get), splits.test_to_train)
    return pair[1] < LEVEL, float(np.mean([p < LEVEL for p in among.values()]))


def settings_for(model: str) -> Settings:
    [settings] = load_studies([model, "engine.jobs=1"], {}).values()
    return settings


def rows_of_table(repeats: int) -> Iterator[str]:
    with Parallel(n_jobs=2) as parallel:
        for kind, rows in SCENARIOS:
            linear = {"numbers": "linear", "counts": "poisson"}.get(kind, "logistic")
            tuned, single = (
                settings_for(f"model.only=[{linear},knn,cart]"),
                settings_for(f"model={linear}"),
            )
            covered = parallel(delayed(covers)(kind, rows, seed, tuned) for seed in range(repeats))
            tests = parallel(
                delayed(called_different)(kind, rows, s, single) for s in range(repeats)
            )
            pair, among = np.mean(tests, axis=0)
            yield f"| {kind} | {rows} | {np.mean(covered):.1%} | {pair:.1%} | {among:.1%} |"


if __name__ == "__main__":
    print("| Target | Rows | Covered | Two equal models differ | Six differ from their best |")
    print("|---" * 5 + "|")
    for line in rows_of_table(int(sys.argv[1]) if sys.argv[1:] else 150):
        print(line, flush=True)
