"""``GridSearchCV`` on Foldwise's sweep engine."""

import time
import warnings
from collections import Counter
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.utils import indexable

from foldwise.execution.engine import open_engine
from foldwise.execution.options import EngineOptions
from foldwise.sweep_cv.pipelines import Scored, Shared, group_pipelines, score_pipelines
from foldwise.sweep_cv.scorers import QuickScorer


class SweepCV(GridSearchCV):
    """A grid search that shares work among candidates, with ``GridSearchCV``'s results.

    A pipeline's earlier steps are fitted once a fold for all the candidates that agree on them,
    and so is the expensive part of a Foldwise estimator. ``n_jobs`` counts threads. Fit times
    are each candidate's equal share of its group's.
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        cv: Any = 5,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        *,
        verbose: int = 0,
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            cv=cv,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            verbose=verbose,
            error_score=error_score,
            return_train_score=return_train_score,
        )

    def fit(self, X: Any, y: Any = None, groups: Any = None, **fit_params: Any) -> Self:
        self._validate_params()
        X, y, groups = indexable(X, y, groups)
        grid = list(ParameterGrid(self.param_grid))
        candidates = [self._configured(params) for params in grid]
        splits = list(
            check_cv(self.cv, y, classifier=is_classifier(self.estimator)).split(X, y, groups)
        )
        self.multimetric_ = isinstance(self.scoring, list | tuple | set | dict)
        scorers = self._scorers()
        real = {name: scorer.real for name, scorer in scorers.items()}
        self.scorer_ = real if self.multimetric_ else real["score"]
        self.n_splits_ = len(splits)

        if self.verbose:
            print(f"Fitting {len(splits)} folds for each of {len(grid)} candidates")

        shared = Shared(X, y, fit_params, scorers, self.return_train_score)
        scored: Any = np.empty((len(grid), len(splits)), dtype=object)
        tasks = (
            (
                (bundle, fold),
                partial(score_pipelines, [[candidates[i] for i in g] for g in bundle], split),
            )
            for bundle in group_pipelines(candidates, grid)
            for fold, split in enumerate(splits)
        )
        with open_engine(
            EngineOptions(jobs=joblib.effective_n_jobs(self.n_jobs)), shared
        ) as engine:
            for (bundle, fold), found in engine.run(tasks):
                for index, one in zip((i for group in bundle for i in group), found, strict=True):
                    scored[index, fold] = one
        self._report(list(scored.flat))
        self.cv_results_ = self._tabulate(grid, scored, list(scorers))
        if self.refit or not self.multimetric_:
            self._choose(grid)
        if self.refit:
            start = time.perf_counter()
            self.best_estimator_ = self._configured(self.best_params_).fit(X, y, **fit_params)
            self.refit_time_ = time.perf_counter() - start
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
        return self

    def _configured(self, params: dict[str, Any]) -> Any:
        return clone(self.estimator).set_params(**clone(params, safe=False))

    def _scorers(self) -> dict[str, Any]:
        named = {"score": self.scoring}
        if self.multimetric_:
            named = self.scoring if isinstance(self.scoring, dict) else {s: s for s in self.scoring}
            if self.refit and not callable(self.refit) and self.refit not in named:
                raise ValueError(f"With several scorers, refit must be False or in {list(named)}.")
        return {
            name: QuickScorer(scoring, check_scoring(self.estimator, scoring))
            for name, scoring in named.items()
        }

    def _report(self, scored: list[Scored]) -> None:
        errors = [one.error for one in scored if one.error]
        if errors and self.error_score == "raise":
            raise errors[0]
        reasons = "\n".join(f"{n} × {text}" for text, n in Counter(map(repr, errors)).items())
        if len(errors) == len(scored):
            raise ValueError(f"All the {len(scored)} fits failed:\n{reasons}") from errors[0]
        if errors:
            message = f"{len(errors)} of {len(scored)} fits failed:\n{reasons}"
            warnings.warn(message, FitFailedWarning, stacklevel=3)
        for complaint, count in Counter(one.complaint for one in scored if one.complaint).items():
            warnings.warn(f"In {count} fits: {complaint}", ConvergenceWarning, stacklevel=3)

    def _tabulate(
        self, grid: list[dict[str, Any]], scored: Any, names: list[str]
    ) -> dict[str, Any]:
        results: dict[str, Any] = {}

        def summarise(key: str, values: np.ndarray) -> None:
            results[f"mean_{key}"], results[f"std_{key}"] = values.mean(axis=1), values.std(axis=1)

        for key in ("fit_time", "score_time"):
            summarise(key, np.array([[getattr(one, key) for one in row] for row in scored]))
        for name in dict.fromkeys(name for params in grid for name in params):
            results[f"param_{name}"] = _column(name, grid)
        results["params"] = grid
        for name in names:
            for side in ("test", "train")[: 1 + self.return_train_score]:
                key = f"{side}_{name}"
                values = np.array(
                    [[one.scores.get(key, self.error_score) for one in row] for row in scored],
                    float,
                )
                results |= {f"split{fold}_{key}": column for fold, column in enumerate(values.T)}
                summarise(key, values)
                if side == "test":
                    means = np.nan_to_num(results[f"mean_{key}"], nan=-np.inf)
                    results[f"rank_{key}"] = rankdata(-means, method="min").astype(np.int32)
        return results

    def _choose(self, grid: list[dict[str, Any]]) -> None:
        if callable(self.refit):
            self.best_index_ = self.refit(self.cv_results_)
        else:
            name = self.refit if self.multimetric_ else "score"
            self.best_index_ = int(self.cv_results_[f"rank_test_{name}"].argmin())
            self.best_score_ = self.cv_results_[f"mean_test_{name}"][self.best_index_]
        self.best_params_ = grid[self.best_index_]


def _column(name: str, grid: list[dict[str, Any]]) -> np.ma.MaskedArray:
    values = [params[name] for params in grid if name in params]
    numeric = all(isinstance(value, int | float | np.number) for value in values)
    column = np.ma.masked_all(len(grid), dtype=np.array(values).dtype if numeric else object)
    for index, params in enumerate(grid):
        if name in params:
            column[index] = params[name]
    return column
