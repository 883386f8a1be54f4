"""Saved models. Loading one builds only known kinds of object, and runs no code from the file."""

import warnings
import zipfile
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from foldwise.core.candidate import Recipe
from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.records import Record
from foldwise.core.versions import versions
from foldwise.store.canary import sing
from foldwise.store.codec import read_record, write_record
from foldwise.store.folder import settle
from foldwise.store.manifest import read_manifest
from foldwise.store.result import Preparation
from foldwise.workflow.encoder import Encoder, Levels
from foldwise.workflow.model import Model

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
        # Our own estimators store only arrays, which no other library's version affects.
        content["canary"] = None if index.kinds[name].startswith("foldwise.") else sing(model)
        path = folder / "models" / f"{name}.skops"
        skops.io.dump(content, path, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def read_model(folder: Path, name: str | None = None, trusted: Collection[str] = ()) -> Saved:
    settle(folder)
    manifest = read_manifest(folder, "train")
    index = read_record(ModelIndex, folder, INDEX, manifest)
    name = name or index.winner
    if name not in index.kinds:
        raise FoldwiseError(f"{folder} has no model {name!r}. {suggest(name, index.kinds)}")
    path = manifest.verified(folder, f"models/{name}.skops")
    types = skops.io.get_untrusted_types(file=path)
    if unknown := [kind for kind in types if kind not in trusted and not _is_safe(kind)]:
        raise FoldwiseError(
            f"{path} holds objects that Foldwise does not know: {', '.join(unknown)}. If you trust "
            "the file, name each with --trust, or with trusted=[...] in Python."
        )
    saved = index.versions["scikit-learn"]
    if saved == versions()["scikit-learn"]:
        return Saved(name, _load(path, types)[0], index)
    return Saved(name, _load_across_versions(path, types, saved), index)


def _load(path: Path, types: list[str]) -> tuple[Model, np.ndarray | None]:
    content = skops.io.load(path, trusted=types)
    canary, encoder = content.pop("canary"), content["encoder"]
    encoder["recipe"] = Recipe(**encoder["recipe"])
    encoder["levels"] = [Levels(**levels) for levels in encoder["levels"]]
    return Model(**content | {"encoder": Encoder(**encoder)}), canary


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


def _load_across_versions(path: Path, types: list[str], saved: str) -> Model:
    """scikit-learn's own models may change with each release, so check that this one has not."""
    refusal = FoldwiseError(
        f"{path} was saved under scikit-learn {saved}, and does not predict the same under "
        f"{versions()['scikit-learn']}. Install scikit-learn=={saved}, or run the study again."
    )
    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            model, expected = _load(path, types)
        same = expected is None or np.allclose(sing(model), expected, rtol=1e-7)
    except Exception as error:
        raise refusal from error
    if not same:
        raise refusal
    return model
