"""The engine's connection to Dask distributed."""

import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from foldwise.core.errors import FoldwiseError
from foldwise.execution.threads import quiet, single_threads

_settled = threading.Lock()
_worker_state = ExitStack()


class _ClusterExecutor(Executor):
    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(_on_worker, function, *args, **kwargs)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Unless it waits, Dask's executor always cancels."""
        self._executor.shutdown(wait)


def _on_worker(function: Callable[..., Any], *args: Any) -> Any:
    if _settled.acquire(blocking=False):
        _worker_state.enter_context(quiet())
        _worker_state.enter_context(single_threads())
    return function(*args)


@contextmanager
def connect(
    address: str | None, jobs: int, shared: Any
) -> Iterator[tuple[Callable[[], Executor], Any, int]]:
    """Without an address, start worker processes on this machine's loopback."""
    if find_spec("distributed") is None:
        raise FoldwiseError("engine=dask needs Dask. Install Foldwise with its 'dask' extra.")
    from distributed import Client, KilledWorker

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
    with client, warnings.catch_warnings():
        # The table, and a large one's row numbers, are sent on purpose.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=120)
        except TimeoutError as error:
            raise FoldwiseError(f"The scheduler at {address} has no workers. Start one.") from error
        try:
            handle = _share(client, shared)
            yield partial(_ClusterExecutor, client), handle, sum(client.nthreads().values())
        except KilledWorker as error:
            raise FoldwiseError(
                "One task ended several Dask workers in turn, most likely for lack of memory. Give "
                "each worker more, and run the same command again."
            ) from error


def _itself(shared: Any) -> Any:
    return shared


def _share(client: Any, shared: Any) -> Any:
    """Send the data as a task's result, which the scheduler can make again if it is lost.

    Scattered data cannot be made again, and Dask drops its spare copies within seconds.
    """
    handle = client.submit(partial(_itself, shared), pure=False)
    if error := handle.exception():
        raise error
    client.replicate(handle)
    return handle
