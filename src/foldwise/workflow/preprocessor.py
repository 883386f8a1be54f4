"""The first step of a workflow: from typed features to what the estimator takes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.core.dataset import Subset
from foldwise.core.splits import Split
from foldwise.resampling.splits import small_folds
from foldwise.resampling.splitter import Splitter
from foldwise.workflow.encoder import Encoder, max_levels
from foldwise.workflow.rank_scaling import RankScaler
from foldwise.workflow.steps import Recipe
from foldwise.workflow.target_encoding import TargetEncoder

ENCODING_FOLDS = 5
MAX_POOLED_SHARE = 0.1


@dataclass(frozen=True)
class Preprocessor:
    """The ``transformers`` replace some columns, and the ``encoder`` takes all that results."""

    transformers: list[TargetEncoder | RankScaler]
    encoder: Encoder

    @classmethod
    def learn(cls, recipe: Recipe, rows: np.ndarray, splitter: Splitter) -> tuple[Self, Any]:
        """Also give the encoded training rows, which are not what ``transform`` would give."""
        train = Subset(splitter.dataset, rows)
        X, transformers = train.X, list[TargetEncoder | RankScaler]()
        if names := _encoded_by_target(X, recipe):
            folds = [
                Split(*map(rows.searchsorted, fold))
                for fold in small_folds(splitter, rows, ENCODING_FOLDS)
            ]
            means, X = TargetEncoder.learn(train, X, names, folds)
            transformers.append(means)
        if recipe.scaler == "rank":
            transformers.append(RankScaler.learn(X))
            X = transformers[-1].transform(X)
        encoder = Encoder.learn(X, recipe)
        return cls(transformers, encoder), encoder.transform(X)

    def transform(self, X: pd.DataFrame) -> Any:
        for transformer in self.transformers:
            X = transformer.transform(X)
        return self.encoder.transform(X)

    def notes(self) -> list[str]:
        """Say what became of the categories whose levels could not all be kept."""
        by_target = [
            one.column
            for step in self.transformers
            if isinstance(step, TargetEncoder)
            for one in step.columns
        ]
        pooled = [levels.name for levels in self.encoder.levels if levels.has_other]
        wording = {"Target-encoded": by_target, "Rare levels pooled": pooled}
        return [
            f"{lead}: {', '.join(names[:5])}{', ...' * (len(names) > 5)}."
            for lead, names in wording.items()
            if names
        ]


def _encoded_by_target(X: pd.DataFrame, recipe: Recipe) -> list[str]:
    """The categories that are asked to be, or of which pooling would blur many rows."""
    if recipe.categories != "target" and recipe.many_levels == "pool":
        return []
    categories = X.columns[(X.dtypes == "category").to_numpy()]
    kept = 2 if recipe.categories == "target" else max_levels(recipe, len(X), len(categories))
    allowed = 0 if recipe.categories == "target" else MAX_POOLED_SHARE * len(X)
    sizes = {name: np.bincount(X[name].cat.codes.to_numpy(np.intp) + 1)[1:] for name in categories}
    return [name for name, counts in sizes.items() if np.sort(counts)[:-kept].sum() > allowed]
