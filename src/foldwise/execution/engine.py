"""Running tasks on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import joblib
import sklearn
from threadpoolctl import ThreadpoolController

from foldwise.execution.options import EngineOptions
from foldwise.execution.together import hearing_warnings

Label = TypeVar("Label")
Work = Callable[[Any], Any]


@dataclass(frozen=True)
class Engine:
    """Calls each piece of work with the shared data, which a worker receives only once."""

    executor: Executor
    shared: Any
    workers: int
    config: dict[str, Any]

    def run(self, tasks: Iterable[tuple[Label, Work]]) -> Iterator[tuple[Label, Any]]:
        """Yield results as they come. Tasks are drawn late, so their source can stop early."""
        waiting = iter(tasks)
        running: dict[Future[Any], Label] = {}
        while True:
            for label, work in islice(waiting, 2 * self.workers - len(running)):
                running[self.executor.submit(_call, work, self.shared, self.config)] = label
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _call(work: Work, shared: Any, config: dict[str, Any]) -> Any:
    with sklearn.config_context(**config):
        return work(shared)


@contextmanager
def quiet_single_threads() -> Iterator[ThreadpoolController]:
    """One BLAS thread a task: no core is oversubscribed, and sums do not depend on the cores."""
    controller = ThreadpoolController()
    with controller.limit(limits=1), hearing_warnings():
        yield controller


@contextmanager
def open_engine(options: EngineOptions, shared: Any) -> Iterator[Engine]:
    config = sklearn.get_config() | {"working_memory": options.memory_mb}
    workers = options.jobs or joblib.cpu_count()
    with ExitStack() as stack:
        if options.name == "dask":
            from foldwise.execution.cluster import connect

            executor, shared, workers = stack.enter_context(
                connect(options.address, workers, shared)
            )
        else:
            # OpenMP's limit belongs to the thread that sets it.
            openmp = stack.enter_context(quiet_single_threads()).select(user_api="openmp")
            executor = ThreadPoolExecutor(workers, initializer=lambda: openmp.limit(limits=1))
            stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        yield Engine(executor, shared, workers, config)
