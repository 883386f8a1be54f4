"""Which file of a results folder holds what."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.core.dataset import Dataset
from foldwise.core.errors import FoldwiseError
from foldwise.core.records import Evaluation, OutOfFold, Training
from foldwise.io.write import write_csv
from foldwise.store.codec import read_record, write_record
from foldwise.store.folder import settle
from foldwise.store.manifest import Manifest, read_manifest
from foldwise.store.result import Preparation, Provenance, Result

_ROLES = ("y", "rows", "groups", "times", "exposure", "weights")
_OUT_OF_FOLD, _SUBGROUPS = "trained/out_of_fold", "prepared/subgroups.arrow"


def hash_dataset(dataset: Dataset) -> str:
    """A hash of the typed rows, which does not depend on how the file spelt them."""
    schema = asdict(dataset.schema)
    digest = hashlib.sha256(
        json.dumps([schema[k] for k in ("task", "classes", "positive")]).encode()
    )
    for name, column in dataset.X.items():
        levels = column.cat.categories.tolist() if column.dtype == "category" else None
        values = column.to_numpy() if levels is None else column.cat.codes.to_numpy(np.int32)
        digest.update(json.dumps([name, levels]).encode() + values.tobytes())
    for role in ("y", "groups", "times", "exposure"):
        values = getattr(dataset, role)
        digest.update(role.encode() + (b"" if values is None else values.tobytes()))
    if dataset.weights is not None:
        digest.update(b"weights" + dataset.weights.tobytes())
    return digest.hexdigest()


def write_prepared(folder: Path, dataset: Dataset, preparation: Preparation) -> None:
    write_record(preparation, folder, "prepared/preparation")
    dataset.X.to_feather(folder / "prepared/features.arrow")
    if dataset.subgroups is not None:
        dataset.subgroups.to_feather(folder / _SUBGROUPS)
    arrays = {role: values for role in _ROLES if (values := getattr(dataset, role)) is not None}
    np.savez(folder / "prepared/roles.npz", allow_pickle=False, **arrays)


def read_preparation(folder: Path) -> Preparation:
    return read_record(
        Preparation, folder, "prepared/preparation", read_manifest(folder, "prepare")
    )


def read_dataset(folder: Path, preparation: Preparation) -> Dataset:
    manifest = read_manifest(folder, "prepare")
    X = pd.read_feather(manifest.verified(folder, "prepared/features.arrow"))
    has_subgroups = _SUBGROUPS in manifest.files
    subgroups = pd.read_feather(manifest.verified(folder, _SUBGROUPS)) if has_subgroups else None
    with np.load(manifest.verified(folder, "prepared/roles.npz")) as roles:
        return Dataset(X=X, schema=preparation.table, subgroups=subgroups, **roles)


def write_training(
    folder: Path, training: Training, provenance: Provenance, out_of_fold: OutOfFold
) -> None:
    write_record(out_of_fold, folder, _OUT_OF_FOLD)
    write_record(training, folder, "trained/training")
    write_record(provenance, folder, "trained/provenance")


def _following(folder: Path, part: str, before: str) -> Manifest:
    manifest = read_manifest(folder, part)
    if manifest.upstream != read_manifest(folder, before).digest:
        raise FoldwiseError(
            f"In {folder}, the {part} stage is older than the {before} stage. "
            "Run dvc repro, or the same command again, to finish the study."
        )
    return manifest


def read_training(folder: Path) -> tuple[Training, Provenance]:
    manifest = _following(folder, "train", "prepare")
    return (
        read_record(Training, folder, "trained/training", manifest),
        read_record(Provenance, folder, "trained/provenance", manifest),
    )


def read_out_of_fold(folder: Path) -> OutOfFold:
    manifest = read_manifest(folder, "train")
    if f"{_OUT_OF_FOLD}.json" not in manifest.files:
        raise FoldwiseError(f"{folder} holds no out-of-fold predictions. Run the study again.")
    return read_record(OutOfFold, folder, _OUT_OF_FOLD, manifest)


def write_evaluation(folder: Path, result: Result) -> None:
    write_record(result.evaluation, folder, "evaluated/evaluation")
    write_csv(result.leaderboard(), folder / "leaderboard.csv")
    write_csv(result.fold_scores(), folder / "evaluated/fold_scores.csv")
    write_csv(result.held_out(), folder / "evaluated/held_out.csv")
    write_json(result.metrics(), folder / "metrics.json")


def write_json(content: object, path: Path) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def open_result(folder: Path | str) -> Result:
    folder = Path(folder)
    settle(folder)
    training, provenance = read_training(folder)
    manifest = _following(folder, "evaluate", "train")
    evaluation = read_record(Evaluation, folder, "evaluated/evaluation", manifest)
    return Result(read_preparation(folder), training, evaluation, provenance)
