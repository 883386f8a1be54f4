"""What the benchmarks share: a case is ours against a peer, timed in the same run."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Race:
    """Two ways to do the same work. ``agree`` gets both results and says how close they are."""

    work: str
    peer_name: str
    goal: float
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    agree: Callable[[Any, Any], str]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result
