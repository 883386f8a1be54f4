"""What the benchmarks share: a case is ours against a peer, timed in the same run."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psutil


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


def _own_bytes(process: psutil.Process, me: psutil.Process) -> int:
    """A fork shares most of its pages with its parent, which has counted them."""
    parent = process.parent()
    is_fork = process != me and parent is not None and parent.cmdline() == process.cmdline()
    return process.memory_full_info().uss if is_fork else process.memory_info().rss


@contextmanager
def watching_memory(idle: Collection[psutil.Process] = ()) -> Iterator[list[float]]:
    """Give a list whose one item becomes the peak MB of this process and its children.

    ``idle`` ones, such as a peer's waiting workers, are not counted.
    """
    me, peak, done = psutil.Process(), [0.0], threading.Event()

    def watch() -> None:
        while True:
            total = 0
            for process in (me, *me.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    total += 0 if process in idle else _own_bytes(process, me)
            peak[0] = max(peak[0], total / 1e6)
            if done.wait(0.1):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
