"""The winner as an MLflow model that takes raw rows."""

import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import mlflow
import numpy as np
import pandas as pd
from mlflow.entities import LoggedModelOutput, Metric
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from foldwise.core.dependencies import Code, has_source, trace
from foldwise.core.project import allow_local_imports
from foldwise.core.versions import DISPATCHERS, LIBRARIES, PACKAGE, versions
from foldwise.store.model_index import model_files, read_model_index
from foldwise.store.result import Result
from foldwise.tracking import loader

_LOADER = "foldwise_loader"
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


@dataclass(frozen=True)
class Winner:
    """What tracking knows of a stored winner. ``foreign`` names its third-party classes."""

    folder: Path
    name: str
    files: list[str]
    inputs: list[str]
    foreign: list[str]
    holds_rows: bool
    outputs: dict[str, str]

    @classmethod
    def of(cls, result: Result, folder: Path) -> Self:
        index = read_model_index(folder)
        family, inputs = index.winner, [column.name for column in result.schema.inputs]
        files, name = model_files(folder, family), result.winner.name
        foreign, holds_rows = index.foreign[family], index.holds_rows[family]
        return cls(folder, name, files, inputs, foreign, holds_rows, _outputs(result, index.labels))

    def without_source(self) -> list[str]:
        """Those of its classes that no other process can import."""
        if self.foreign:
            allow_local_imports(self.folder)
        return [name for name in self.foreign if not has_source(name)]


def find_model(client: Any, run: Any) -> str:
    """The address of the run's model, or "". An unfinished or emptied one is dropped."""
    condition = f"source_run_id = '{run.info.run_id}'"
    for model in client.search_logged_models([run.info.experiment_id], condition):
        files = [file.path for file in client.list_logged_model_artifacts(model.model_id)]
        if model.status == "READY" and "MLmodel" in files:
            return str(model.artifact_location)
        client.delete_logged_model(model.model_id)
    return ""


def log_model(client: Any, run: Any, winner: Winner) -> str:
    """Log it with its run's parameters and scores, and give an address that MLflow can serve."""
    run_id, data = run.info.run_id, client.get_run(run.info.run_id).data
    name = re.sub(r"""[/:.%"']""", "_", winner.name)[:250]
    with TemporaryDirectory() as scratch:
        _save(winner, Path(scratch))
        model = client.create_logged_model(
            run.info.experiment_id, name, run_id, params=data.params, model_type="foldwise"
        )
        client.log_model_artifacts(model.model_id, str(Path(scratch) / "model"))
    scores = [
        Metric(key, value, run.info.start_time, 0, model_id=model.model_id)
        for key, value in data.metrics.items()
        if key.startswith(("cv_", "test_"))
    ]
    client.log_batch(run_id, metrics=scores)
    client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    client.finalize_logged_model(model.model_id, "READY")
    return str(model.artifact_location)


def _save(winner: Winner, scratch: Path) -> None:
    """Foldwise's source and the user's modules go along, so that neither need be installed."""
    bundle = scratch / "bundle"
    copies = {Path("results", name): winner.folder / name for name in winner.files}
    for module, file in trace(winner.foreign).files.items():
        packages = (
            module.split(".") if file.name.startswith("__init__.") else module.split(".")[:-1]
        )
        copies[Path("modules", *packages, file.name)] = file
    for name, source in copies.items():
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, bundle / name)
    (bundle / "trusted.json").write_text(json.dumps(winner.foreign), encoding="utf-8")
    unneeded = shutil.ignore_patterns("__pycache__", "template")
    shutil.copytree(PACKAGE, bundle / "package" / "foldwise", ignore=unneeded)
    shutil.copyfile(loader.__file__, scratch / f"{_LOADER}.py")
    mlflow.pyfunc.save_model(
        str(scratch / "model"),
        loader_module=_LOADER,
        data_path=str(bundle),
        code_paths=[str(scratch / f"{_LOADER}.py")],
        signature=_signature(winner),
        pip_requirements=_requirements(winner),
    )


def served_code(foreign: Sequence[str] = ()) -> Code:
    """All that a served model imports. The first call parses Foldwise's source, which is slow."""
    return trace(["foldwise.api.serving", "foldwise.estimators", *foreign], DISPATCHERS)


def _requirements(winner: Winner) -> list[str]:
    code = served_code(winner.foreign)
    pinned = {name: number for name, number in versions().items() if name in LIBRARIES}
    pinned |= {library.name: library.version for library in code.distributions()}
    pinned["mlflow"] = version("mlflow")
    return [f"{name}=={number}" for name, number in sorted(pinned.items())]


def _signature(winner: Winner) -> ModelSignature:
    """Inputs may be of any type: Foldwise reads them as it read the training table."""
    inputs = [ColSpec(AnyType(), name) for name in winner.inputs]
    outputs = [ColSpec(kind, name) for name, kind in winner.outputs.items()]
    return ModelSignature(Schema(inputs), Schema(outputs))


def _outputs(result: Result, labels: list[Any]) -> dict[str, str]:
    """The types of the served columns. Loading the model to see them would take seconds."""
    classes = result.schema.classes
    label = _TYPES.get(pd.Series(labels or classes).dtype.kind, "string") if classes else "double"
    has_probabilities = np.isfinite(result.winner.scores.get("log_loss", [])).any()
    chances = {f"p_{name}": "double" for name in classes if has_probabilities}
    return {"prediction": label, **chances, "warning": "string"}
