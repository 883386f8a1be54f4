"""The winner as an MLflow model that takes raw rows."""

import shutil
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from foldwise.core.versions import LIBRARIES, PACKAGE
from foldwise.store.result import Result

_ALSO_NEEDED = ("mlflow", "pydantic", "filelock", "chardet", "python-calamine")


def log_winner(client: Any, run: Any, result: Result, folder: Path) -> str:
    """Log it unless that is done, and give an address from which MLflow can serve it."""
    run_id, experiment = run.info.run_id, run.info.experiment_id
    for model in client.search_logged_models([experiment], f"source_run_id = '{run_id}'"):
        if model.status == "READY":
            return str(model.artifact_location)
        client.delete_logged_model(model.model_id)
    with TemporaryDirectory() as scratch:
        _save(result, folder, Path(scratch))
        model = client.create_logged_model(experiment, "model", run_id, model_type="foldwise")
        client.log_model_artifacts(model.model_id, str(Path(scratch) / "model"))
    client.log_outputs(run_id, [mlflow.entities.LoggedModelOutput(model.model_id, 0)])
    client.finalize_logged_model(model.model_id, "READY")
    return str(model.artifact_location)


def _save(result: Result, folder: Path, scratch: Path) -> None:
    """Foldwise's source goes along, so that the model needs no installed Foldwise to be served."""
    saved = ("manifests/train.json", "models/index.json", f"models/{result.winner.model}.skops")
    for name in saved:
        (scratch / "results" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / name, scratch / "results" / name)
    unneeded = shutil.ignore_patterns("__pycache__", "template", "figures", "report", "cli")
    shutil.copytree(PACKAGE, scratch / "foldwise", ignore=unneeded)
    mlflow.pyfunc.save_model(
        str(scratch / "model"),
        loader_module="foldwise.api.serving",
        data_path=str(scratch / "results"),
        code_paths=[str(scratch / "foldwise")],
        signature=_signature(result),
        pip_requirements=[f"{name}=={version(name)}" for name in (*LIBRARIES, *_ALSO_NEEDED)],
    )


def _signature(result: Result) -> ModelSignature:
    """Inputs may be of any type: Foldwise reads them as it read the training table."""
    schema = result.schema
    inputs = [
        ColSpec(AnyType(), name) for name in schema.named("feature") + schema.named("exposure")
    ]
    outputs = [ColSpec("string" if schema.classes else "double", "prediction")]
    if result.training.held_out.probabilities is not None:
        outputs += [ColSpec("double", f"p_{label}") for label in schema.classes]
    return ModelSignature(Schema(inputs), Schema(outputs))
