"""The settings under which a process runs tasks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

from foldwise.execution.convergence import routing_convergence_warnings


@contextmanager
def quiet() -> Iterator[None]:
    """Warning filters are global, so this wraps a whole run rather than each task."""
    with routing_convergence_warnings():
        # The task is settled; a small fold only looks as if its classes were numbers.
        warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
        yield


@contextmanager
def single_threads() -> Iterator[ThreadpoolController]:
    """One BLAS thread a task: no core is oversubscribed, and sums do not depend on the cores."""
    controller = ThreadpoolController()
    with controller.limit(limits=1):
        yield controller
