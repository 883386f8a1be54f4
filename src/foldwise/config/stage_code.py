"""A hash of the code that each DVC stage runs, so that DVC reruns it when that code changes.

DVC can watch only files of the project, and neither an installed Foldwise nor its libraries are.
"""

import re
from collections.abc import Iterator
from typing import Any

from foldwise.core.dependencies import Code, trace
from foldwise.core.hashing import hash_texts, hash_values
from foldwise.core.versions import DISPATCHERS, PACKAGE, versions

STAGES = ("prepare", "train", "evaluate", "plot")
_DOTTED = re.compile(r"[^\W\d]\w*([.:][^\W\d]\w*)+")


def stage_code(stage: str, params: dict[str, Any]) -> Code:
    """All that a stage imports, the classes that the model's settings name included."""
    named = {
        "train": ["foldwise.estimators", *_dotted_names(params.get("model"))],
        "plot": ["foldwise.tracking.worker", "foldwise.api.serving"],
    }
    modules = ["foldwise.cli.stage", f"foldwise.stages.{stage}", *named.get(stage, [])]
    return trace(modules, DISPATCHERS)


def stage_hash(stage: str, params: dict[str, Any]) -> str:
    """Hash that code, and the files beside Foldwise's share of it, such as templates."""
    code = stage_code(stage, params)
    packages = {file.parent for file in code.files.values() if PACKAGE in file.parent.parents}
    resources = {
        file
        for package in packages
        for file in package.rglob("[!.]*")
        if file.is_file() and file.suffix != ".py" and "__pycache__" not in file.parts
    }
    return hash_values(code.digest(), hash_texts(PACKAGE, resources), versions())


def _dotted_names(node: Any) -> Iterator[str]:
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _dotted_names(child)
    elif isinstance(node, str) and _DOTTED.fullmatch(node):
        yield node
