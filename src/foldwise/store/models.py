"""Saved models. Loading one builds only known kinds of object, and runs no code from the file."""

import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.core.describing import Describes
from foldwise.core.errors import FoldwiseError
from foldwise.core.project import allow_local_imports
from foldwise.core.records import Training
from foldwise.core.versions import versions
from foldwise.store import foreign
from foldwise.store.codec import read_data, write_data, write_record
from foldwise.store.folder import settle
from foldwise.store.manifest import FORMAT, Manifest, read_manifest
from foldwise.store.migrations import migrate
from foldwise.store.model_index import INDEX, RANGES, READABLE, ModelIndex, read_model_index
from foldwise.store.objects import Packer, is_ours, unpack
from foldwise.store.result import Preparation
from foldwise.workflow.model import FittedWorkflow, Model
from foldwise.workflow.ranges import Ranges

# What a damaged file can raise on its way through NumPy, skops or a constructor.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Saved:
    """``ranges`` describes the training features, where the folder has that."""

    name: str
    model: Model
    index: ModelIndex
    ranges: Ranges | None


def write_models(
    folder: Path,
    models: dict[int, Model],
    training: Training,
    preparation: Preparation,
    ranges: Ranges,
) -> None:
    names = {name: index for name, index in training.best.items() if index in models}
    if training.readable in models and READABLE not in names:
        names[READABLE] = training.readable
    stems: dict[int, str] = {}
    types: dict[int, list[str]] = {}
    for name, index in names.items():
        if index not in stems:
            stems[index], packer = f"models/{name}.model", Packer()
            probes = [_probe(member) for member in models[index].members]
            write_data(
                packer.pack({"model": models[index], "probes": probes}), folder, stems[index]
            )
            types[index] = packer.foreign
    listed = ModelIndex(
        table=preparation.table,
        labels=preparation.labels,
        winner=training.trials[training.winner].model,
        stems={name: stems[index] for name, index in names.items()},
        holds_rows={name: _holds_rows(models[index]) for name, index in names.items()},
        foreign={name: types[index] for name, index in names.items()},
        decision=training.decision,
        versions=versions(),
    )
    write_record(listed, folder, INDEX)
    write_data(Packer().pack(ranges), folder, RANGES)


def _holds_rows(model: Model) -> bool:
    """Nothing is known of another package's estimator, so it might."""
    return any(one.rows is not None or not is_ours(one.estimator) for one in model.members)


def _probe(model: FittedWorkflow) -> np.ndarray | None:
    """None where nothing can be checked later, or need be: our own estimators store only arrays."""
    if is_ours(model.estimator):
        return None
    try:
        answers, again = _answers(model), _answers(model)
    except ValueError:  # It refuses made-up rows, as one that needs a neighbour in reach may.
        return None
    return answers if np.array_equal(answers, again, equal_nan=True) else None


def _answers(model: FittedWorkflow) -> np.ndarray:
    return foreign.probe_predictions(model.estimator, model.preprocessor.encoder)


def read_model(folder: Path, name: str | None = None, trusted: Collection[str] = ()) -> Saved:
    settle(folder)
    manifest, index = read_manifest(folder, "train"), read_model_index(folder)
    name = name or index.winner
    stem = index.stem(name, folder)
    if trusted:
        allow_local_imports(folder)
    try:
        content = _read(folder, stem, manifest, index, trusted)
        for member in content["model"].members:
            _check(member.estimator)
    except FoldwiseError as error:
        raise FoldwiseError(f"The model {name} in {folder} cannot be loaded. {error}") from error
    except ImportError as error:
        raise FoldwiseError(
            f"The model {name} in {folder} needs a module that cannot be imported ({error}). "
            "Install it, or work in the project that has it."
        ) from error
    except _DAMAGE as error:
        raise FoldwiseError(
            f"The model {name} in {folder} is damaged, or does not load under these library "
            f"versions ({error}). Restore it, install "
            f"scikit-learn=={index.versions['scikit-learn']}, "
            "or run the study again."
        ) from error
    for member, expected in zip(content["model"].members, content["probes"], strict=True):
        _check_answers(member, expected, f"The model {name} in {folder}", index)
    has_ranges = f"{RANGES}.json" in manifest.files
    ranges = unpack(read_data(folder, RANGES, manifest), ()) if has_ranges else None
    return Saved(name, content["model"], index, ranges)


def _read(
    folder: Path, stem: str, manifest: Manifest, index: ModelIndex, trusted: Collection[str]
) -> dict[str, Any]:
    source = {
        "folder": folder,
        "stem": stem,
        "manifest": manifest,
        "index": index,
        "trusted": trusted,
    }
    found = migrate("model", manifest.format, FORMAT, source)
    return found if "model" in found else dict(unpack(read_data(folder, stem, manifest), trusted))


def _check(estimator: Any) -> None:
    if isinstance(estimator, Describes):
        estimator.check_state()
    if not is_ours(estimator):
        foreign.check_arrays(estimator)


def _check_answers(
    model: FittedWorkflow, expected: np.ndarray | None, title: str, index: ModelIndex
) -> None:
    """Another package's estimator may change with each release, or with an edit to its source."""
    if expected is None:
        return
    refusal = FoldwiseError(
        f"{title} does not predict as it did when it was saved: its estimator's code has changed. "
        f"Install scikit-learn=={index.versions['scikit-learn']} and the versions of any other "
        "packages that it had then, or run the study again."
    )
    try:
        is_same = np.allclose(_answers(model), expected, rtol=1e-7, equal_nan=True)
    except Exception as error:
        raise refusal from error
    if not is_same:
        raise refusal
