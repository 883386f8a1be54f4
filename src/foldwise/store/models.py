"""Saved models. Loading one builds only known kinds of object, and runs no code from the file."""

import zipfile
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import skops.io

from foldwise.core.candidate import Recipe
from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.records import Record
from foldwise.core.versions import versions
from foldwise.data.preprocess import Encoder, Levels
from foldwise.store.codec import read_record, write_record
from foldwise.store.folder import settle
from foldwise.store.manifest import read_manifest
from foldwise.store.result import Preparation
from foldwise.sweep.model import Model

INDEX = "models/index"
_TRUSTED_PACKAGES = ("foldwise.estimators.", "sklearn.")
# Gradient boosting keeps a partial of scikit-learn's input check for its categories.
_TRUSTED_OTHERS = ("functools.partial", "sklearn.utils.validation.check_array", "numpy.dtype")


class ModelIndex(Record):
    """``kinds`` maps each saved family to its estimator's module; ``winner`` names one of them."""

    table: Schema
    labels: list[Any]
    winner: str
    kinds: dict[str, str]
    versions: dict[str, str]


@dataclass(frozen=True)
class Saved:
    name: str
    model: Model
    index: ModelIndex


def write_models(
    folder: Path, models: dict[str, Model], winner: str, preparation: Preparation
) -> None:
    index = ModelIndex(
        table=preparation.table,
        labels=preparation.labels,
        winner=winner,
        kinds={name: type(model.estimator).__module__ for name, model in models.items()},
        versions=versions(),
    )
    write_record(index, folder, INDEX)
    for name, model in models.items():
        # Plain containers, so that moving our classes never strands a stored model.
        content = {field.name: getattr(model, field.name) for field in fields(model)}
        content["encoder"] = asdict(model.encoder)
        path = folder / "models" / f"{name}.skops"
        skops.io.dump(content, path, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def read_model(folder: Path, name: str | None = None, trusted: Collection[str] = ()) -> Saved:
    settle(folder)
    manifest = read_manifest(folder, "train")
    index = read_record(ModelIndex, folder, INDEX, manifest)
    name = name or index.winner
    if name not in index.kinds:
        raise FoldwiseError(f"{folder} has no model {name!r}. {suggest(name, index.kinds)}")
    _check_version(name, index)
    path = manifest.verified(folder, f"models/{name}.skops")
    types = skops.io.get_untrusted_types(file=path)
    if unknown := [kind for kind in types if kind not in trusted and not _is_safe(kind)]:
        raise FoldwiseError(
            f"{path} holds objects that Foldwise does not know: {', '.join(unknown)}. If you trust "
            "the file, name each with --trust, or with trusted=[...] in Python."
        )
    content = skops.io.load(path, trusted=types)
    encoder = content["encoder"]
    encoder["recipe"] = Recipe(**encoder["recipe"])
    encoder["levels"] = [Levels(**levels) for levels in encoder["levels"]]
    return Saved(name, Model(**content | {"encoder": Encoder(**encoder)}), index)


def _is_safe(kind: str) -> bool:
    """A class defined by Foldwise's estimators or scikit-learn, not one that they only import."""
    if kind in _TRUSTED_OTHERS:
        return True
    if not kind.startswith(_TRUSTED_PACKAGES):
        return False
    try:
        found = resolve_name(kind)
    except (ImportError, AttributeError, ValueError):
        return False
    return isinstance(found, type) and f"{found.__module__}.{found.__name__}" == kind


def _check_version(name: str, index: ModelIndex) -> None:
    """Our estimators store only arrays, but scikit-learn's own may change with each release."""
    saved, installed = index.versions["scikit-learn"], versions()["scikit-learn"]
    own = index.kinds[name].startswith("foldwise.")
    if not own and saved.split(".")[:2] != installed.split(".")[:2]:
        raise FoldwiseError(
            f"The model {name} was saved by scikit-learn {saved}, and {installed} may misread it. "
            f"Install scikit-learn=={saved}, or run the study again."
        )
