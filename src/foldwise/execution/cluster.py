"""The engine's connection to Dask distributed."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from foldwise.core.errors import FoldwiseError

_settled = threading.Lock()
_worker_state = ExitStack()


class _ClusterExecutor(Executor):
    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(_on_worker, function, *args, **kwargs)
        return future


def _on_worker(function: Callable[..., Any], *args: Any) -> Any:
    from foldwise.execution.engine import quiet_single_threads

    if _settled.acquire(blocking=False):
        _worker_state.enter_context(quiet_single_threads())
    return function(*args)


@contextmanager
def connect(address: str | None, jobs: int, shared: Any) -> Iterator[tuple[Executor, Any, int]]:
    """Without an address, start worker processes on this machine's loopback."""
    if find_spec("distributed") is None:
        raise FoldwiseError("engine=dask needs Dask. Install Foldwise with its 'dask' extra.")
    from distributed import Client

    local = {
        "n_workers": jobs,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    try:
        client = Client(address, timeout=10) if address else Client(**local)
    except OSError as error:
        raise FoldwiseError(
            f"No Dask scheduler answers at {address} ({error}). Start one, or check engine.address."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=120)
        except TimeoutError as error:
            raise FoldwiseError(f"The scheduler at {address} has no workers. Start one.") from error
        # Every worker holds a copy, so losing one loses nothing.
        [handle] = client.scatter([shared], broadcast=True, hash=False)
        yield _ClusterExecutor(client), handle, sum(client.nthreads().values())
