"""The list of a results folder's saved models. Reading it loads none of them."""

from pathlib import Path
from typing import Any

from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.records import DecisionRule, Record
from foldwise.store.codec import read_record
from foldwise.store.manifest import MANIFESTS, read_manifest

INDEX, RANGES = "models/index", "models/ranges"
READABLE = "readable"


class ModelIndex(Record):
    """``stems`` maps each name that can be loaded to its files' path, without their endings.

    The names are the families, of which ``winner`` is one, and ``readable``. A model that
    ``holds_rows`` has training rows in it, and ``foreign`` lists the types that it needs trusted.
    """

    table: Schema
    labels: list[Any]
    winner: str
    stems: dict[str, str]
    holds_rows: dict[str, bool]
    foreign: dict[str, list[str]]
    decision: DecisionRule
    versions: dict[str, str]

    def stem(self, name: str, folder: Path) -> str:
        if name == READABLE and name not in self.stems:
            raise FoldwiseError(
                f"{folder} has no readable model: no linear or additive model or small tree was "
                "marked as one. Name a family with --model, or run the study again with one."
            )
        if name not in self.stems:
            raise FoldwiseError(f"{folder} has no model {name!r}. {suggest(name, self.stems)}")
        return self.stems[name]


def read_model_index(folder: Path) -> ModelIndex:
    return read_record(ModelIndex, folder, INDEX, read_manifest(folder, "train"))


def model_files(folder: Path, name: str) -> list[str]:
    """The paths within the folder that loading one model reads."""
    stems = (INDEX, RANGES, read_model_index(folder).stem(name, folder))
    files = read_manifest(folder, "train").files
    return [f"{MANIFESTS}/train.json", *(f for f in files if f.rpartition(".")[0] in stems)]
