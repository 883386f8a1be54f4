"""What MLflow calls to serve a logged model. Stored models name this module, so it stays here."""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from foldwise.api.predictor import Predictor, load

_swapping = threading.RLock()


class _OwnModules:
    """A model's copies of the user's modules, which are importable only while it is at work.

    The project's modules of the same names may have been edited since. Neither may stand in for
    the other.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        self._names = {path.name.partition(".")[0] for path in folder.glob("*")}
        self._loaded: dict[str, ModuleType] = {}

    @contextmanager
    def imported(self) -> Iterator[None]:
        if not self._names:
            yield
            return
        with _swapping:
            outside = self._swap(self._loaded)
            sys.path.insert(0, self._folder)
            try:
                yield
            finally:
                sys.path.remove(self._folder)
                self._loaded = self._swap(outside)

    def _swap(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._names]
        replaced = {name: sys.modules.pop(name) for name in names}
        sys.modules.update(modules)
        return replaced


def _answer(predictor: Predictor, rows: Any) -> pd.DataFrame:
    """A service refuses no batch. Its ``warning`` is always there, and empty for ordinary rows."""
    pieces = predictor.stream(predictor.read(pd.DataFrame(rows), force=True))
    table = predictor.labelled(pd.concat(pieces, ignore_index=True))
    return table if "warning" in table else table.assign(warning="")


class ServedModel:
    """A logged model as MLflow calls it. ``tracking.logged_model`` writes its ``bundle``."""

    def __init__(self, bundle: Path) -> None:
        self._modules = _OwnModules(bundle / "modules")
        trusted = json.loads((bundle / "trusted.json").read_bytes())
        with self._modules.imported():
            self._predictor = load(bundle / "results", trusted=trusted)

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        with self._modules.imported():
            return _answer(self._predictor, model_input)


class _FirstReleaseModel:
    """Its signature promises labels as text."""

    def __init__(self, results: Path) -> None:
        self._predictor = load(results)

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        table = _answer(self._predictor, model_input).drop(columns="warning")
        return table.astype({"prediction": str if self._predictor.schema.classes else float})


def _load_pyfunc(folder: str) -> _FirstReleaseModel:
    """Load a model that the first release logged, into a process that has imported Foldwise."""
    # MLflow has put that release's code first on the path, where Dask's workers would find it.
    code = Path(folder).resolve().parents[1] / "code"
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != code]
    return _FirstReleaseModel(Path(folder))
