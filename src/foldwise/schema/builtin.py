"""The tables of the textbook studies."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.project import find_project, template


@dataclass(frozen=True)
class Builtin:
    description: str
    source: Callable[[], Path | pd.DataFrame]
    truth: Callable[[np.ndarray], np.ndarray] | None = None


def _shipped(name: str) -> Path:
    """A project's own copy comes first, so that an edit to it takes effect."""
    own = (find_project() or template()) / "data" / name
    return own if own.is_file() else template() / "data" / name


def _curve(formula: str, truth: Callable[[np.ndarray], np.ndarray], noise: float) -> Builtin:
    def draw() -> pd.DataFrame:
        # The legacy generator's stream is frozen, so these points never change.
        generator = np.random.RandomState(0)
        x = np.sort(generator.rand(30))
        return pd.DataFrame({"x": x, "y": truth(x) + noise * generator.randn(30)})

    return Builtin(f"30 generated points around y = {formula}", draw, truth)


def _exam_scores() -> pd.DataFrame:
    generator = np.random.RandomState(0)
    first, second = generator.uniform(30, 100, size=(2, 100)).round(1)
    admitted = 0.2 * (first + second) - 25 + generator.logistic(size=100) > 0
    return pd.DataFrame({"exam 1": first, "exam 2": second, "admitted": admitted.astype(int)})


def _rand_health() -> Path:
    package = find_spec("statsmodels")
    if package is None:
        raise FoldwiseError(
            "The table rand_health comes with statsmodels. Run: pip install statsmodels"
        )
    return Path(str(package.origin)).parent / "datasets" / "randhie" / "randhie.csv"


_TABLES = {
    "iris": Builtin("Fisher's iris flowers", lambda: _shipped("iris.csv")),
    "dating": Builtin("seven made-up rows", lambda: _shipped("dating.csv")),
    "line": _curve("1.5x + 0.2", lambda x: 1.5 * x + 0.2, noise=0.05),
    "cosine": _curve("cos(1.5πx)", lambda x: np.cos(1.5 * np.pi * x), noise=0.1),
    "exam": Builtin("generated exam scores", _exam_scores),
    "rand_health": Builtin("the RAND Health Insurance Experiment", _rand_health),
}


def builtin(name: str) -> Builtin:
    if name not in _TABLES:
        raise FoldwiseError(f"data.builtin={name} is not a shipped table. {suggest(name, _TABLES)}")
    return _TABLES[name]
