"""Rank by cross-validation, and judge the winner on rows that played no part in the choice."""

from pathlib import Path

from foldwise.stages.context import Study
from foldwise.store.manifest import read_manifest, recording
from foldwise.store.result import Result
from foldwise.store.studies import read_preparation, read_training, write_evaluation
from foldwise.verdict.judge import judge


def evaluate(study: Study, earlier: Path, draft: Path) -> None:
    preparation = read_preparation(earlier)
    training, provenance = read_training(earlier)
    evaluation = judge(training, preparation.splits, preparation.table)
    with recording(draft, "evaluate", read_manifest(earlier, "train").digest):
        write_evaluation(draft, Result(preparation, training, evaluation, provenance))
