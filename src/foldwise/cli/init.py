"""foldwise init: a DVC project around the user's table."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from foldwise.config.compose import assignments
from foldwise.config.flags import as_settings
from foldwise.config.params import write_params
from foldwise.config.studies import load_studies
from foldwise.core.errors import FoldwiseError
from foldwise.core.project import template
from foldwise.schema.load import load_dataset

_FILES = {
    ".gitignore": "/results/\n/.foldwise/\n/mlflow.db*\n/mlartifacts/\n/dvc_plots/\n",
    "README.md": """# A Foldwise study

`dvc repro` compares the models and writes `results/report.html`. Settings live in `conf/`:
the table's are in `conf/data/`. `foldwise ui` shows the runs, and
`foldwise predict results FILE` applies the winner to new rows.
""",
}
_DVC_SETTINGS = (
    "[core]\n    analytics = false\n    check_update = false\n[hydra]\n    enabled = true\n"
)
_WRITTEN = (*_FILES, "conf", "dvc.yaml", "params.yaml", ".dvc", ".dvcignore")


def main(arguments: Namespace) -> None:
    project: Path = arguments.folder.absolute()
    if not shutil.which("git"):
        raise FoldwiseError("A DVC project needs git. Install it, or use foldwise compare.")
    if bool(arguments.path) != bool(arguments.target):
        raise FoldwiseError("Give both FILE and --target COL, or neither for the iris table.")
    source = Path(arguments.path) if arguments.path else template() / "data" / "iris.csv"
    table = f"data/{source.name}"
    in_place = (project / table).exists() and source.exists() and source.samefile(project / table)
    for name in (*_WRITTEN, *[table] * (not in_place)):
        if (project / name).exists():
            raise FoldwiseError(f"{project / name} already exists. Choose a new folder.")
    values = _checked_values(arguments, source)

    (project / "data").mkdir(parents=True, exist_ok=True)
    if not in_place:
        shutil.copyfile(source, project / table)
    for name, text in _FILES.items():
        (project / name).write_text(text, encoding="utf-8")
    # A project depends on the installed Foldwise, and has no source files to watch.
    pipeline = (template() / "dvc.yaml").read_text(encoding="utf-8")
    (project / "dvc.yaml").write_text(re.sub(r" +- src/.*\n", "", pipeline), encoding="utf-8")
    _write_conf(project, values | {"data.path": table} if arguments.path else values)
    write_params(project)
    _version(project, table)
    print(f"Made {arguments.folder}. Next:\n  cd {shlex.quote(str(arguments.folder))}\n  dvc repro")


def _checked_values(arguments: Namespace, source: Path) -> dict[str, Any]:
    """Read the table now, so that a mistake leaves no half-made project."""
    values = assignments(arguments.overrides)
    for key in values:
        if (template() / "conf" / key).is_dir() or (
            key.startswith("model.") and key != "model.only"
        ):
            raise FoldwiseError(f"Choose {key} in the new project's conf/, after init.")
    chosen = ["data=file"] if arguments.path else ["data=iris"]
    [settings] = load_studies([*chosen, *arguments.overrides], vars(arguments)).values()
    load_dataset(source, settings.data)
    return values | as_settings(vars(arguments))


def _write_conf(project: Path, values: dict[str, Any]) -> None:
    conf = project / "conf"
    shutil.copytree(template() / "conf", conf, copy_function=shutil.copyfile)
    if not values:
        return
    own = OmegaConf.create({"defaults": ["file" if "data.path" in values else "iris", "_self_"]})
    for key, value in values.items():
        OmegaConf.update(own, key, _literal(value))
    header = "# @package _global_\n# This project's table, and the settings that go with it.\n"
    text = header + OmegaConf.to_yaml(own).replace("- file\n", "- file@data\n", 1)
    (conf / "data" / "table.yaml").write_text(text.replace("- iris\n", "- iris@data\n", 1), "utf-8")
    config = (conf / "config.yaml").read_text(encoding="utf-8")
    (conf / "config.yaml").write_text(config.replace("- data: iris", "- data: table"), "utf-8")


def _literal(value: Any) -> Any:
    """Escape text that OmegaConf would otherwise interpolate."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _version(project: Path, table: str) -> None:
    def run(*command: str, check: bool = True) -> int:
        environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
        if check and done.returncode:
            raise FoldwiseError(f"{shlex.join(command)} failed in {project}: {done.stderr.strip()}")
        return done.returncode

    run("git", "init", "--quiet")
    (project / ".dvc").mkdir()
    (project / ".dvc" / "config").write_text(_DVC_SETTINGS, encoding="utf-8")
    (project / ".dvc" / ".gitignore").write_text("/config.local\n/tmp\n/cache\n", encoding="utf-8")
    (project / ".dvcignore").write_text("__pycache__\n", encoding="utf-8")
    # The table may be large or private, so DVC keeps it and git gets only its hash.
    run(sys.executable, "-m", "dvc", "add", "--quiet", table)
    ours = [*_WRITTEN, f"{table}.dvc", "data/.gitignore"]
    run("git", "--literal-pathspecs", "add", "--", *ours)
    anonymous = run("git", "var", "GIT_AUTHOR_IDENT", check=False)
    author = ["-c", "user.name=Foldwise", "-c", "user.email="] if anonymous else []
    run(
        "git", "--literal-pathspecs", *author, "commit", "-m", "Start a Foldwise study", "--", *ours
    )
