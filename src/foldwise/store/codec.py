"""Records on disk: JSON, with their arrays in an .npz file beside it. Nothing is pickled."""

import json
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from foldwise.core.records import Record
from foldwise.store.manifest import Manifest

R = TypeVar("R", bound=Record)
_ARRAY = "$array"


def write_record(record: Record, folder: Path, name: str) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays[key := str(len(arrays))] = value
        return {_ARRAY: key}

    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(record.model_dump(), default=set_aside, ensure_ascii=False)
    (folder / f"{name}.json").write_text(text, encoding="utf-8")
    if arrays:
        np.savez_compressed(folder / f"{name}.npz", allow_pickle=False, **arrays)


def read_record(kind: type[R], folder: Path, name: str, manifest: Manifest) -> R:
    arrays = {}
    if f"{name}.npz" in manifest.files:
        with np.load(manifest.verified(folder, f"{name}.npz")) as file:
            arrays = dict(file)

    def put_back(node: dict[str, Any]) -> Any:
        return (
            arrays[node[_ARRAY]] if isinstance(node.get(_ARRAY), str) and len(node) == 1 else node
        )

    text = manifest.verified(folder, f"{name}.json").read_bytes()
    return kind.model_validate(json.loads(text, object_hook=put_back))
