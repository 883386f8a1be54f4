"""Growing trees with LightGBM. Only a fit imports this module."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import lightgbm
import numpy as np

from .ensemble import MAX_CODE, Ensemble, read_ensemble
from .linear_start import NO_SLOPES, fit_slopes, linear_scores
from .losses import Objective

_ALWAYS = {
    "verbosity": -1,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,  # left open, the layout is chosen by timing both
    "feature_pre_filter": False,  # so that the bins suit every min_samples_leaf
}
_OBJECTIVES = {
    "squared_error": "l2",
    "absolute_error": "l1",
    "poisson": "poisson",
    "gamma": "gamma",
    "log_loss": "binary",
}
_TYPICAL_OF_ROWS = 20_000


@dataclass(frozen=True)
class Grown:
    """One run of boosting, with the rounds to keep and the held-out loss for each ``max_iter``."""

    ensemble: Ensemble
    kept: dict[int, int]
    losses: dict[int, np.ndarray]


class Trainer:
    """Bins the rows once, and boosts on them with any number of settings.

    ``categorical`` and ``linear`` are positions of columns: the latter make the linear start.
    """

    def __init__(
        self,
        columns: np.ndarray,
        categorical: list[int],
        linear: list[int],
        target: Objective,
        split: tuple[np.ndarray, np.ndarray] | None,
        max_bins: int,
        seed: int,
    ) -> None:
        train = slice(None) if split is None else split[0]
        positions = np.arange(len(target.labels))[train]
        self.slopes = NO_SLOPES
        if linear:
            self.slopes = fit_slopes(columns, linear, target.labels, target.weights, positions)
            target = replace(target, offsets=linear_scores(columns, self.slopes)[:, None])
            self.slopes["slope"] *= target.unit
        self.target = target
        self.options = {**_ALWAYS, "max_bin": max_bins, "seed": seed}
        weighted = (target.weights != 1).any()  # LightGBM has a faster path without

        def bins(rows: Any, reference: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
            return lightgbm.Dataset(
                columns[:, rows].T,
                target.labels[rows],
                weight=target.weights[rows] if weighted else None,
                init_score=target.initial_scores(rows),
                categorical_feature=categorical,
                reference=reference,
                params=self.options,
            )

        self.train = bins(train)
        self.held = None if split is None else bins(split[1], self.train)
        sample = positions[:: 1 + len(positions) // _TYPICAL_OF_ROWS]
        # Only columns without gaps need one, so a median that is NaN does no harm.
        self.typical = np.median(columns[:, sample], axis=1)

    def grow(self, settings: dict[str, Any], limits: Collection[int]) -> Grown:
        """Boost once, noting what a run that ended at each of the ``limits`` would have kept."""
        booster = lightgbm.Booster(self._parameters(settings), self.train)
        if self.held is not None:
            booster.add_valid(self.held, "held")
        kept, seen = {}, {}
        losses: list[float] = []
        attempts = best = best_rounds = 0
        for limit in sorted(limits):
            while attempts < limit and len(losses) - best <= settings["n_iter_no_change"]:
                booster.update()  # adds no round if its draw of rows and columns allows no split
                attempts += 1
                if self.held is not None:
                    losses.append(booster.eval_valid()[0][2])
                    if attempts == 1 or losses[-1] < losses[best]:
                        best, best_rounds = attempts - 1, booster.current_iteration()
            kept[limit] = booster.current_iteration() if self.held is None else best_rounds
            seen[limit] = np.array(losses)
        text = booster.model_to_string(num_iteration=max(kept.values()))
        ensemble = read_ensemble(text, self.target.start, self.target.unit, self.typical)
        ensemble["slopes"] = self.slopes
        return Grown(ensemble, kept, seen)

    def _parameters(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Put an estimator's parameters in LightGBM's words."""
        outputs, depth = len(self.target.start), settings["max_depth"]
        leaves = min(settings["max_leaf_nodes"] or MAX_CODE, MAX_CODE, len(self.target.labels) + 1)
        parameters = {
            **self.options,
            "objective": "multiclass" if outputs > 1 else _OBJECTIVES[self.target.loss],
            "num_class": outputs,
            "boost_from_average": False,
            "learning_rate": settings["learning_rate"],
            "num_leaves": min(leaves, 2 ** min(depth or 15, 15)),
            "max_depth": min(depth or -1, MAX_CODE),
            "min_data_in_leaf": min(settings["min_samples_leaf"], len(self.target.labels)),
            "lambda_l2": settings["l2_regularization"],
            "feature_fraction_bynode": settings["max_features"],
            "feature_fraction": settings["max_features_per_tree"],
            "bagging_fraction": settings["subsample"],
            "bagging_freq": 1,
            "extra_trees": bool(settings["extra_trees"]),
            "path_smooth": settings["path_smoothing"],
            "cat_smooth": settings["category_smoothing"],
            "min_data_per_group": settings["min_samples_category"],
            "cat_l2": 30,  # a chosen set of categories overfits more than a threshold
            "max_cat_to_onehot": settings["max_one_hot"],
            "histogram_pool_size": 512,  # MB
        }
        if self.target.loss in ("log_loss", "poisson", "gamma"):
            # Newton's step is wild where a class or an event is rare. Capping it replaces
            # LightGBM's guard for counts, which would halve every step.
            parameters |= {"max_delta_step": 5.0, "poisson_max_delta_step": 1e-9}
        if any(settings["monotone"]):
            parameters["monotone_constraints"] = list(settings["monotone"])
        return parameters
