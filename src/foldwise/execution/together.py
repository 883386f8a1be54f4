"""Fitting several variants of an estimator at once. No algorithm is named here."""

from collections.abc import Hashable, Sequence
from typing import Any

import joblib

from foldwise.core.errors import FoldwiseError
from foldwise.execution.convergence import listen


def sharing_key(estimator: Any) -> Hashable:
    """Estimators with equal keys can be fitted together."""
    if not hasattr(estimator, "fit_together"):
        return id(estimator)
    shared = estimator.shared_parameters()
    rest = {key: value for key, value in estimator.get_params().items() if key not in shared}
    return id(type(estimator)), joblib.hash(rest)


def fit_all(variants: Sequence[Any], X: Any, y: Any, **fit_params: Any) -> list[Exception | str]:
    """Fit in place. For each variant give its error, or why it did not converge, or ""."""
    if len(variants) > 1 and not hasattr(variants[0], "fit_together"):
        return [outcome for one in variants for outcome in fit_all([one], X, y, **fit_params)]
    heard = listen()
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
    messages = list(dict.fromkeys(heard))
    said = messages[0] if len(messages) == 1 else "The solver stopped before it converged."
    return [
        "" if getattr(one, "converged_", not messages) else getattr(one, "convergence_note_", said)
        for one in variants
    ]


def describe(error: Exception) -> str:
    kind = "" if isinstance(error, FoldwiseError) else f"{type(error).__name__}: "
    return kind + " ".join(str(error).split())
