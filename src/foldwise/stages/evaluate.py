"""Rank the candidates, compare them, and judge the winner."""

from pathlib import Path

from foldwise.metrics import metric_named
from foldwise.stages.context import Study
from foldwise.store.manifest import read_manifest, recording
from foldwise.store.result import Result
from foldwise.store.studies import (
    read_out_of_fold,
    read_preparation,
    read_training,
    write_evaluation,
)
from foldwise.verdict.judge import judge


def evaluate(study: Study, earlier: Path, draft: Path) -> None:
    preparation = read_preparation(earlier)
    training, provenance = read_training(earlier)
    metric = study.given.metric or metric_named(training.metric)
    evaluation = judge(
        training, read_out_of_fold(earlier), preparation.splits, preparation.table, metric
    )
    with recording(draft, "evaluate", read_manifest(earlier, "train").digest):
        write_evaluation(draft, Result(preparation, training, evaluation, provenance))
