"""Bringing a project's conf/ and dvc.yaml up to the shipped ones, with the user's edits kept."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML, YAMLError

from foldwise.config.compose import compose
from foldwise.config.merging import merge
from foldwise.config.settings import parse
from foldwise.core.errors import FoldwiseError
from foldwise.core.project import template

# The shipped files as a project last received them, by which the user's edits are told apart.
RECEIVED = ".foldwise-template.json"
_FIRST_RELEASE = Path(__file__).with_name("first_template.json")
_ALL, _TABLE = "conf/model/all.yaml", "conf/data/table.yaml"


def settings_files(root: Path) -> dict[str, str]:
    """The texts of dvc.yaml and conf/, by their paths in a project."""
    files = [root / "dvc.yaml", *sorted((root / "conf").rglob("*.yaml"))]
    return {
        file.relative_to(root).as_posix(): file.read_text("utf-8")
        for file in files
        if file.is_file()
    }


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        draft = root / f"{name}.tmp"
        draft.write_text(text, encoding="utf-8")
        draft.replace(root / name)


def receipt(shipped: dict[str, str]) -> dict[str, str]:
    """The file by which a project remembers what it was given."""
    return {RECEIVED: json.dumps(shipped, indent=0, ensure_ascii=False) + "\n"}


def narrowed(all_yaml: str, only: object) -> str:
    """Set ``only`` in model/all.yaml. Anywhere else it would also reach a single family."""
    listed = json.dumps(only, ensure_ascii=False)
    return re.sub(r"(?m)^only: \[\]", lambda _: f"only: {listed}", all_yaml)


def upgrade(project: Path) -> list[str]:
    """Give the files that changed. Nothing is written unless the merged settings are valid."""
    own, shipped = settings_files(project), settings_files(template())
    record = project / RECEIVED if (project / RECEIVED).is_file() else _FIRST_RELEASE
    try:
        received = json.loads(record.read_bytes())
        merged = _only_moved(own | _merged_files(received, shipped, own))
    except (ValueError, YAMLError) as error:
        raise FoldwiseError(
            f"Nothing was changed: a file of conf/, dvc.yaml or {RECEIVED} cannot be read. {error}"
        ) from error
    with TemporaryDirectory() as scratch:
        write_files(Path(scratch), merged)
        try:
            [job] = compose(Path(scratch, "conf"), [])
            parse(job.config)
        except FoldwiseError as error:
            raise FoldwiseError(
                f"Nothing was changed, since conf/ would not be valid afterwards. {error}"
            ) from error
    changed = {name: text for name, text in merged.items() if text != own.get(name)}
    if changed:
        write_files(project, changed | receipt(shipped))
    return [*changed, RECEIVED] if changed else []


def _merged_files(old: dict[str, str], new: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    """A file that the user deleted stays deleted, and one that they added stays theirs."""
    added = {name: text for name, text in new.items() if name not in old and name not in own}
    both = [name for name in new if name in old and name in own]
    return added | {name: merge(old[name], new[name], own[name]) for name in both}


def _only_moved(files: dict[str, str]) -> dict[str, str]:
    """The first release's init wrote ``model.only`` beside the table's settings."""
    block = re.search(r"(?m)^model:\n  only:\n(  - .*\n)+(?! )", files.get(_TABLE, ""))
    if not block or _ALL not in files:
        return files
    moved = narrowed(files[_ALL], YAML(typ="safe").load(block[0])["model"]["only"])
    if moved == files[_ALL]:
        return files
    return files | {_ALL: moved, _TABLE: files[_TABLE].replace(block[0], "")}
