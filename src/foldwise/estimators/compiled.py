"""Compiling with Numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Release the GIL, and keep the machine code on disk if there is anywhere to write it."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Numba's only sign that no folder is writable
            return njit(nogil=True, **options)(function)

    return decorate
