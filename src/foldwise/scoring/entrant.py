"""A saved model with what its study promised, and the new rows as that study reads them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from foldwise.core.dataset import Dataset
from foldwise.core.records import Estimate
from foldwise.io.options import DataOptions
from foldwise.io.sources import Source
from foldwise.metrics import METRICS, Metric, mean_and_std, metrics_for
from foldwise.metrics.noise import Noise
from foldwise.schema.labelled import read_labelled
from foldwise.store.manifest import read_manifest
from foldwise.store.models import Saved, read_model
from foldwise.store.result import Result
from foldwise.store.studies import open_result, read_dataset, read_out_of_fold
from foldwise.verdict.cutoffs import cost_metric
from foldwise.verdict.intervals import estimate


@dataclass(frozen=True)
class Entrant:
    """``trained`` is its training table, and ``notes`` are on how the ``new`` rows were read."""

    folder: Path
    saved: Saved
    result: Result
    trained: Dataset
    new: Dataset
    notes: list[str]

    @classmethod
    def open(
        cls,
        folder: Path,
        model: str | None,
        trusted: Collection[str],
        source: Source,
        options: DataOptions,
        by: Sequence[str],
    ) -> Self:
        saved, result = read_model(folder, model, trusted), open_result(folder)
        trained = read_dataset(folder, result.preparation)
        usual = [] if trained.subgroups is None else list(trained.subgroups.columns)
        new, notes = read_labelled(source, result.schema, options, by, usual)
        return cls(folder, saved, result, trained, new, notes)

    @property
    def trial(self) -> int:
        training = self.result.training
        index = training.best.get(self.saved.name, training.readable)
        return training.winner if index is None else index

    @property
    def metrics(self) -> dict[str, Metric]:
        """The study's own comes first, unless it was a user's scorer, which is not stored."""
        schema, costs = self.result.schema, self.result.training.decision.costs
        names = metrics_for(schema.task)
        wanted = [self.result.training.metric, "roc_auc", "deviance", "rmse", *names]
        metrics = {name: METRICS[name] for name in wanted if name in names}
        return metrics | ({"cost": cost_metric(costs)} if costs else {})

    def promised(self) -> dict[str, Estimate]:
        """The winner's assessment, or else the model's scores on the study's folds."""
        training, metrics = self.result.training, self.metrics
        if self.trial == training.winner and self.result.evaluation.test:
            return {n: one for n, one in self.result.evaluation.test.items() if n in metrics}
        if read_manifest(self.folder, "train").format > 1:
            held = read_out_of_fold(self.folder)
            if self.trial in held.predictions:
                noise = Noise.of(held, self.result.schema)
                return estimate(metrics.values(), noise, held.predictions[self.trial])
        means = {n: mean_and_std(s)[0] for n, s in training.trials[self.trial].scores.items()}
        return {
            name: Estimate(value=mean, low=None, high=None)
            for name, mean in means.items()
            if name in metrics and np.isfinite(mean)
        }
