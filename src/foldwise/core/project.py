"""Where things are: the user's project, and the files that ship with Foldwise."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_MARK = "${foldwise_conf_hash:}"


def template() -> Path:
    """The folder with the shipped conf/, data/ and dvc.yaml: in the wheel, or else the clone."""
    packaged = _PACKAGE / "template"
    return packaged if packaged.is_dir() else _PACKAGE.parents[1]


def find_project() -> Path | None:
    """The nearest folder at or above the working one that has a Foldwise conf/."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        config = folder / "conf" / "config.yaml"
        if config.is_file() and _MARK.encode() in config.read_bytes():
            return folder
    return None


def conf_folder() -> Path:
    return (find_project() or template()) / "conf"


def home() -> Path:
    """Where runs and cached scores are kept. A queued experiment's own folder is short-lived."""
    return Path(os.environ.get("DVC_ROOT") or find_project() or Path.cwd())
