"""The software that a result came from."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from foldwise.core.hashing import hash_texts, hash_values

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "numba", "skops")
_NUMERICS = ("core/**/*.py", "data/**/*.py", "estimators/**/*.py", "sweep/**/*.py", "metrics.py")


@cache
def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("foldwise", *LIBRARIES)}
    return {"python": platform.python_version(), **packages}


@cache
def numerics_hash() -> str:
    """Changes whenever a score might, so that nothing stale is reused."""
    sources = [path for pattern in _NUMERICS for path in PACKAGE.glob(pattern)]
    return hash_values(hash_texts(PACKAGE, sources), versions())
