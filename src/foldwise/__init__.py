"""Foldwise: which model to trust on a table, how sure that is, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldwise.core.errors import FoldwiseError

if TYPE_CHECKING:
    from foldwise.api.comparison import Comparison, compare
    from foldwise.api.predictor import Predictor, load
    from foldwise.api.scorecard import Scorecard, score
    from foldwise.sweep_cv.search import SweepCV

__all__ = [
    "Comparison",
    "FoldwiseError",
    "Predictor",
    "Scorecard",
    "SweepCV",
    "compare",
    "load",
    "score",
]

# Loaded on first use, so that the command starts at once.
_HOMES = {
    "Comparison": "api.comparison",
    "compare": "api.comparison",
    "Predictor": "api.predictor",
    "load": "api.predictor",
    "Scorecard": "api.scorecard",
    "score": "api.scorecard",
    "SweepCV": "sweep_cv.search",
}


def __getattr__(name: str) -> Any:
    if name == "estimators":
        return import_module("foldwise.estimators")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"foldwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "estimators"]
