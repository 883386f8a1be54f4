"""Fitting several variants of an estimator at once. No algorithm is named here."""

import threading
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import joblib
from sklearn.exceptions import ConvergenceWarning

from foldwise.core.errors import FoldwiseError

_heard = threading.local()


def sharing_key(estimator: Any) -> Hashable:
    """Estimators with equal keys can be fitted together."""
    if not hasattr(estimator, "fit_together"):
        return id(estimator)
    shared = estimator.shared_parameters()
    rest = {key: value for key, value in estimator.get_params().items() if key not in shared}
    return id(type(estimator)), joblib.hash(rest)


def fit_all(variants: Sequence[Any], X: Any, y: Any, **fit_params: Any) -> list[Exception | str]:
    """Fit in place. For each variant give its error, or why it did not converge, or ""."""
    _heard.messages = []
    try:
        if len(variants) == 1:
            variants[0].fit(X, y, **fit_params)
        else:
            type(variants[0]).fit_together(variants, X, y, **fit_params)
    except Exception as error:
        if len(variants) == 1:
            return [error]
        # Halving finds the culprits while the others go on sharing.
        half = len(variants) // 2
        first, second = variants[:half], variants[half:]
        return fit_all(first, X, y, **fit_params) + fit_all(second, X, y, **fit_params)
    messages = list(dict.fromkeys(_heard.messages))
    said = messages[0] if len(messages) == 1 else "The solver stopped before it converged."
    return [
        "" if getattr(one, "converged_", not messages) else getattr(one, "convergence_note_", said)
        for one in variants
    ]


@contextmanager
def hearing_warnings() -> Iterator[None]:
    """Send each ConvergenceWarning to the fit that raised it, rather than to the terminal.

    Warning filters are global, so this wraps a whole run, and the threads only append.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("always", ConvergenceWarning)
        # The task is settled; a small fold only looks as if its classes were numbers.
        warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
        show = warnings.showwarning

        def hear(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
            if issubclass(category, ConvergenceWarning) and hasattr(_heard, "messages"):
                _heard.messages.append(" ".join(str(message).split()))
            else:
                show(message, category, *where, **more)

        warnings.showwarning = hear
        yield


def describe(error: Exception) -> str:
    kind = "" if isinstance(error, FoldwiseError) else f"{type(error).__name__}: "
    return kind + " ".join(str(error).split())
