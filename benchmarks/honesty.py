"""Seeded simulations: do intervals cover the truth, and are the comparisons right?

python benchmarks/honesty.py [--draws N] [--first N] [--part coverage|comparisons] [OVERRIDE]...
"""

import argparse
from dataclasses import replace
from functools import cache

import numpy as np
from joblib import Parallel, delayed
from scenarios import REAL, draw, settings_for
from scipy.optimize import brentq

from foldwise.config.settings import Settings
from foldwise.core.dataset import Dataset
from foldwise.core.records import Estimate
from foldwise.core.splits import Splits, unpack
from foldwise.execution.cache import open_cache
from foldwise.execution.engine import open_engine
from foldwise.inspection.assessment import held_out
from foldwise.metrics import Metric, mean_and_std, score
from foldwise.metrics.noise import Noise
from foldwise.resampling.splits import make_splits
from foldwise.search.select import Selector
from foldwise.search.selection import Selection
from foldwise.search.validate import Runner
from foldwise.stages.context import Given
from foldwise.stages.problem import build_problem
from foldwise.verdict.contrasts import adjusted, gap
from foldwise.verdict.intervals import estimate
from foldwise.verdict.optimism import corrections

COVERAGE = [
    ("two classes", 100), ("two classes", 1000), ("rare class", 300), ("no signal", 150),
    ("ten positives, AUC 0.95", 300), ("three classes", 150), ("groups", 300), ("numbers", 100),
    ("curved", 1000), ("heavy tails", 400), ("counts", 150), *((name, 400) for name in REAL),
]  # fmt: skip
COMPARISONS = [
    (kind, rows)
    for kind in ("two classes", "three classes", "numbers", "counts", "groups")
    for rows in (150, 1000)
]
WORSE = 1.25


def linear(dataset: Dataset) -> str:
    return {"regression": "linear", "count": "poisson"}.get(dataset.schema.task, "logistic")


def searched(dataset: Dataset, splits: Splits, settings: Settings):
    """Give the search, and its winner with the rows that judge it."""
    problem = build_problem(settings, dataset, splits, Given(), "")
    with open_engine(settings.engine, problem.fitter) as engine, open_cache(None) as kept:
        runner = Runner(engine, kept, lambda *progress: None)
        selection = Selection(problem, unpack(splits.folds), splits.repeats, runner)
        winner = selection.finalised(selection.winner)
        return selection, winner, held_out(selection, winner, runner)


def true_score(selection: Selection, winner, future: Dataset) -> float:
    fitter = selection.problem.fitter
    saved = fitter.fit(winner, np.arange(len(fitter.dataset.y)))
    return score(selection.metric.name, future.y, saved.predict(future.X), future.schema)


def promise(selection: Selection, held) -> Estimate:
    metric, schema, winner = selection.metric, selection.rows.dataset.schema, selection.winner
    if held.source != "cv":
        return estimate([metric], Noise.of(held, schema), held.prediction)[metric.name]
    noise, predictions = Noise.of(selection.rows.held, schema), selection.predictions
    selector = Selector(selection.trials, predictions, metric, "best", noise)
    luck = corrections(selector, winner, predictions, [metric])
    return estimate([metric], noise, predictions[winner], luck)[metric.name]


def coverage(kind: str, rows: int, seed: int, overrides: list[str]) -> tuple[float, float, float]:
    """Whether the interval held the truth, and its width and bias as shares of the true error."""
    dataset, future = draw(kind, rows, seed)
    families = f"model.only=[dummy,{linear(dataset)},knn,cart,boosting,blend]"
    settings = settings_for(families, *overrides)
    selection, winner, held = searched(
        dataset, make_splits(dataset, settings.validation, seed), settings
    )
    truth, found, metric = (
        true_score(selection, winner, future),
        promise(selection, held),
        selection.metric,
    )
    error = metric.error(truth)
    width, flattery = found.high - found.low, metric.sign * (found.value - truth)
    return found.low <= truth <= found.high, width / error, flattery / error


def outcomes(dataset: Dataset, columns: list[np.ndarray], seed: int, best: int | None) -> list[str]:
    """Fit a linear model on each set of columns, and set the others against the ``best``."""
    settings = settings_for(f"model={linear(dataset)}")
    splits, found = make_splits(dataset, settings.validation, seed), []
    for values in columns:
        X = dataset.X.iloc[:, : values.shape[1]].copy()
        X[:] = values
        selection = searched(replace(dataset, X=X), splits, settings)[0]
        found.append(
            (
                selection.predictions[0],
                mean_and_std(selection.trials[0].scores[selection.metric.name])[0],
            )
        )
    metric, noise = selection.metric, Noise.of(selection.rows.held, dataset.schema)
    best = int(np.argmax([metric.sign * mean for _, mean in found])) if best is None else best
    gaps = {
        n: gap(metric, noise, prediction, found[best][0], (mean, found[best][1]))
        for n, (prediction, mean) in enumerate(found)
        if n != best
    }
    return [gaps[n].contrast(metric, p).outcome for n, p in adjusted(gaps).items()]


def blurred(dataset: Dataset, blur: float, seed: int) -> np.ndarray:
    """The columns as a poorer instrument would measure them."""
    return dataset.X.to_numpy() + np.random.default_rng(seed).normal(0, blur, dataset.X.shape)


@cache
def blur_for(kind: str) -> float:
    """The blur at which the linear model's true error is 25% larger, found on many rows."""
    dataset = draw(kind, 30_000, 10**6)[0]
    settings = settings_for(f"model={linear(dataset)}", "validation.folds=2")
    splits = make_splits(dataset, settings.validation, 0)

    @cache
    def error(blur: float) -> float:
        X = dataset.X.copy()
        X[:] = blurred(dataset, blur, 0)
        selection = searched(replace(dataset, X=X), splits, settings)[0]
        metric: Metric = selection.metric
        return metric.error(mean_and_std(selection.trials[0].scores[metric.name])[0])

    return brentq(lambda blur: error(blur) / error(0) - WORSE, 0, 5, xtol=0.01)


def comparisons(kind: str, rows: int, seed: int, blur: float) -> tuple[float, ...]:
    dataset = draw(kind, rows, seed, later=1)[0]
    X, differs = dataset.X.to_numpy(), ("worse", "better")
    [poorer] = outcomes(dataset, [X, blurred(dataset, blur, seed)], seed, best=0)
    [pair] = outcomes(dataset, [X[:, :3], X[:, 3:]], seed, best=0)
    among = outcomes(dataset, np.hsplit(X, X.shape[1]), seed, best=None)
    return poorer == "as good", poorer == "worse", pair in differs, np.isin(among, differs).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--part", choices=["coverage", "comparisons"])
    parser.add_argument("--first", type=int, default=0, help="the first draw's seed")
    options, overrides = parser.parse_known_args()
    seeds = range(options.first, options.first + options.draws)
    with Parallel(n_jobs=2) as parallel:
        if options.part != "comparisons":
            print("| Table | Rows | Covered | Width | Bias |", "|---" * 5 + "|", sep="\n")
            for kind, rows in COVERAGE:
                found = np.array(
                    parallel(delayed(coverage)(kind, rows, s, overrides) for s in seeds)
                )
                width, bias = np.median(found[:, 1:], axis=0)
                cells = f"{found[:, 0].mean():.1%} | {width:.0%} | {bias:+.0%}"
                print(f"| {kind} | {rows:,} | {cells} |", flush=True)
        if options.part != "coverage":
            poorer, equal = "Poorer: as good | Poorer: worse", "Two equals differ | Six differ"
            print(f"\n| Table | Rows | {poorer} | {equal} |", "|---" * 6 + "|", sep="\n")
            for kind, rows in COMPARISONS:
                found = parallel(delayed(comparisons)(kind, rows, s, blur_for(kind)) for s in seeds)
                cells = " | ".join(f"{rate:.1%}" for rate in np.mean(found, axis=0))
                print(f"| {kind} | {rows:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
