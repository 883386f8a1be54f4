"""Telling which fit raised a ConvergenceWarning, while several run on threads.

Python's warning filters are global, but a log handler runs in the thread that warned.
"""

import logging
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sklearn.exceptions import ConvergenceWarning

_thread = threading.local()


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _, found, rest = record.getMessage().partition(f": {ConvergenceWarning.__name__}: ")
        if not found:
            sys.stderr.write(record.getMessage())
        elif hasattr(_thread, "heard"):
            _thread.heard.append(rest.partition("\n")[0].strip())


def listen() -> list[str]:
    """A list that gathers this thread's ConvergenceWarnings from now on."""
    _thread.heard = heard = list[str]()
    return heard


@contextmanager
def routing_convergence_warnings() -> Iterator[None]:
    """Send them to the fit's listener rather than to the terminal. It wraps a whole run."""
    logger, handler = logging.getLogger("py.warnings"), _Handler()
    propagated, logger.propagate = logger.propagate, False
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings(action="always", category=ConvergenceWarning):
            logging.captureWarnings(True)
            try:
                yield
            finally:
                logging.captureWarnings(False)
    finally:
        logger.removeHandler(handler)
        logger.propagate = propagated
