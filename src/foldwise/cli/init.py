"""foldwise init: a DVC project around the user's table, or an update of one."""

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
from foldwise.config.upgrade import (
    RECEIVED,
    narrowed,
    receipt,
    settings_files,
    upgrade,
    write_files,
)
from foldwise.core.errors import FoldwiseError
from foldwise.core.project import find_project, template
from foldwise.schema.load import load_dataset

_FILES = {
    ".gitignore": "/results/\n/.foldwise/\n/mlflow.db*\n/mlartifacts/\n/dvc_plots/\n__pycache__/\n",
    "README.md": """# A Foldwise study

`dvc repro` compares the models and writes `results/report.html`. Settings live in `conf/`:
the table's are in `conf/data/`. `foldwise ui` shows the runs, and
`foldwise predict results FILE` applies the winner to new rows.
""",
}
_DVC_SETTINGS = (
    "[core]\n    analytics = false\n    check_update = false\n[hydra]\n    enabled = true\n"
)
_WRITTEN = (*_FILES, RECEIVED, "conf", "dvc.yaml", "params.yaml", ".dvc", ".dvcignore")


def main(arguments: Namespace) -> None:
    project: Path = arguments.folder.absolute()
    only_folder = not arguments.overrides and not as_settings(vars(arguments))
    if only_folder and find_project(project) == project.resolve():
        _update(project)
        return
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
    shipped = settings_files(template())
    own = _own_settings(shipped, values | {"data.path": table} if arguments.path else values)
    write_files(project, _FILES | shipped | own | receipt(shipped))
    write_params(project)
    _version(project, table)
    print(f"Made {arguments.folder}. Next:\n  cd {shlex.quote(str(arguments.folder))}\n  dvc repro")


def _update(project: Path) -> None:
    changed = upgrade(project)
    if not changed:
        print(f"{project} is already a Foldwise project, and its files are up to date.")
        return
    listed = "".join(f"  {name}\n" for name in changed)
    print(
        f"Updated these files of {project}, and kept your own settings:\n{listed}"
        "Check them with git diff, run dvc repro, and commit."
    )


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


def _own_settings(shipped: dict[str, str], values: dict[str, Any]) -> dict[str, str]:
    """The files of conf/ that hold what the user asked for."""
    files, values = {}, dict(values)
    if "model.only" in values:
        name = "conf/model/all.yaml"
        files[name] = narrowed(shipped[name], values.pop("model.only"))
    if values:
        base = "file@data" if "data.path" in values else "iris@data"
        own = OmegaConf.create({"defaults": [base, "_self_"]})
        for key, value in values.items():
            OmegaConf.update(own, key, _literal(value))
        header = "# @package _global_\n# This project's table, and the settings that go with it.\n"
        files["conf/data/table.yaml"] = header + OmegaConf.to_yaml(own)
        name = "conf/config.yaml"
        files[name] = shipped[name].replace("- data: iris", "- data: table")
    return files


def _literal(value: Any) -> Any:
    """Escape text that OmegaConf would otherwise interpolate."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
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
