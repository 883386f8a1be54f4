"""Where things are: the user's project, and the files that ship with Foldwise."""

import os
import sys
from importlib import invalidate_caches
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_MARK = "${foldwise_conf_hash:}"


def template() -> Path:
    """The folder with the shipped conf/, data/ and dvc.yaml: in the wheel, or else the clone."""
    packaged = _PACKAGE / "template"
    return packaged if packaged.is_dir() else _PACKAGE.parents[1]


def find_project(start: Path | None = None) -> Path | None:
    """The nearest folder with a Foldwise conf/, at or above ``start`` or the working folder."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        config = folder / "conf" / "config.yaml"
        if config.is_file() and _MARK.encode() in config.read_bytes():
            return folder
    return None


def allow_local_imports(results: Path | None = None) -> None:
    """Let modules in the project's root be imported; outside a project, in the working folder.

    With ``results``, the project that holds that folder counts too. Give it only for a model whose
    classes the user trusts. The folders come last on ``sys.path``, so they hide no library, and
    Dask's local workers inherit them.
    """
    for root in (results and find_project(results), find_project() or Path.cwd()):
        if root and str(root) not in sys.path:
            sys.path.append(str(root))
    invalidate_caches()


def conf_folder() -> Path:
    return (find_project() or template()) / "conf"


def home() -> Path:
    """Where runs and cached scores are kept. A queued experiment's own folder is short-lived."""
    return Path(os.environ.get("DVC_ROOT") or find_project() or Path.cwd())
