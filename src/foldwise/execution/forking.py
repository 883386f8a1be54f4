"""Worker processes that start as copies of this one, with its libraries and table loaded.

Short steps hold the GIL so often that two threads can be slower than one. Forking is safe only on
Linux, and only where no other program's threads may hold a lock, so the command has to allow it.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

import cloudpickle

from foldwise.core.errors import FoldwiseError
from foldwise.execution import OWN_PROCESS

_inherited: list[Any] = []


def may_fork() -> bool:
    return OWN_PROCESS.is_set() and sys.platform == "linux"


class Inherited:
    """Stands in for the workers' shared data, and turns into it on arrival."""

    def __reduce__(self) -> tuple[Callable[[], Any], tuple[()]]:
        return _shared, ()


class _Pickled:
    """Travels by cloudpickle, since a user's estimator may hold a lambda."""

    def __init__(self, content: Any) -> None:
        self._content = content

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        return pickle.loads, (cloudpickle.dumps(self._content),)


class _ForkedExecutor(Executor):
    """Shutting it down keeps the workers, and what they have loaded, for the next run."""

    def __init__(self, pool: ProcessPoolExecutor) -> None:
        self._pool = pool

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        call: Any = _Pickled((function, args, kwargs))
        return self._pool.submit(_on_worker, call)


@contextmanager
def forked(workers: int, shared: Any) -> Iterator[Executor]:
    """Among a task's arguments, ``Inherited()`` becomes ``shared``."""
    lifeline = os.pipe()
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, context, _settle, (shared, *lifeline)) as pool:
        try:
            yield _ForkedExecutor(pool)
        except BrokenProcessPool as error:
            raise FoldwiseError(
                "A worker process ended without a word, most likely for lack of memory or through "
                "a crash in an estimator. Lower engine.jobs, or leave that model out."
            ) from error
        finally:
            for end in lifeline:
                os.close(end)


@contextmanager
def meanwhile(work: Callable[[], Any]) -> Iterator[Callable[[], Any]]:
    """Give a function that returns the work's result. If it may, another process starts on it."""
    if not may_fork():
        yield work
        return
    with forked(1, None) as pool:
        yield pool.submit(work).result


def _settle(shared: Any, reading: int, writing: int) -> None:
    _inherited[:] = [shared]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.close(writing)
    threading.Thread(target=_end_with_parent, args=(reading,), daemon=True).start()


def _end_with_parent(reading: int) -> None:
    """The pipe closes when the parent is done, or is killed."""
    os.read(reading, 1)
    os._exit(0)


def _shared() -> Any:
    return _inherited[0]


def _on_worker(call: tuple[Callable[..., Any], Any, Any]) -> _Pickled:
    function, args, kwargs = call
    result = function(*args, **kwargs)
    sys.stdout.flush()  # The worker ends abruptly, and an estimator may have printed.
    return _Pickled(result)
