"""What MLflow imports to load a logged model, which carries this file as foldwise_loader.py.

MLflow puts a model's code first on ``sys.path`` for good. So that code is only this file, and
the model's copy of Foldwise is used only where none is installed.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def _load_pyfunc(bundle: str) -> Any:
    if find_spec("foldwise") is None:
        sys.path.append(str(Path(bundle, "package").absolute()))
    return import_module("foldwise.api.serving").ServedModel(Path(bundle).absolute())
