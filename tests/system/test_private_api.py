"""What Foldwise assumes of Hydra's and MLflow's unpublished parts, and of its own dependencies."""

import re
import tomllib
from importlib.util import find_spec
from pathlib import Path

import hydra
import pytest
from omegaconf import OmegaConf
from support import ROOT

from foldwise import FoldwiseError
from foldwise.config.compose import compose
from foldwise.core.dependencies import trace
from foldwise.schema import builtin


@pytest.mark.parametrize(
    ("pattern", "home"),
    [
        (r"hydra\._|hydra\.core\.utils", "private_hydra.py"),
        (r"mlflow\.(store|utils)|sharedViewState|experiment_tags", "private_mlflow.py"),
    ],
)
def test_private_names_have_one_home(pattern, home):
    files = (ROOT / "src").rglob("*.py")
    assert [file.name for file in files if re.search(pattern, file.read_text("utf-8"))] == [home]


def test_jobs_are_what_hydras_public_api_composes():
    jobs = compose(ROOT / "conf", ["model=knn,svm", "seed=1,2"])
    assert [job.swept for job in jobs] == [
        [f"model={model}", f"seed={seed}"] for model in ("knn", "svm") for seed in (1, 2)
    ]
    with hydra.initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        public = hydra.compose("config", jobs[-1].overrides)
    assert jobs[-1].config == OmegaConf.to_container(public, resolve=True)


def test_mlflows_ui_still_reads_saved_views():
    scripts = Path(find_spec("mlflow").origin).parent / "server/js/build/static/js"
    text = b"".join(file.read_bytes() for file in scripts.glob("*.js"))
    for word in (b'"viewStateShareKey"', b'"mlflow.sharedViewState."', b"selectedColumns"):
        assert word in text


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {re.match(r"[\w.-]+", line)[0] for line in project["dependencies"]}
    imported = {library.name for library in trace(["foldwise"], ()).distributions()}
    parts = {"distributed", "mlflow-skinny", "mlflow-tracing"}
    assert {name.lower().replace("_", "-") for name in imported} - declared - parts == set()


def test_the_counts_table_names_what_to_install(monkeypatch):
    monkeypatch.setattr(builtin, "find_spec", lambda name: None)
    with pytest.raises(FoldwiseError, match="pip install statsmodels"):
        builtin.builtin("rand_health").source()
