"""The bookkeeping of ``fit_together``: variants check their input once and share their queries.

A ``fit_together`` runs in this order::

    first = check_variants(variants)
    X, y = validate_data(first, X, y)
    copy_inputs(variants, "classes_")
    link_siblings(variants, shared=...)
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sklearn.base import BaseEstimator

from foldwise.core.private_sklearn import check_parameters
from foldwise.core.sharing import LastQuery

T = TypeVar("T")
S = TypeVar("S", bound="SiblingEstimator")
_LINKS = ("_last_query", "_shared")


class SiblingEstimator(BaseEstimator):
    """Base of estimators whose variants, once fitted together, also predict together.

    ``_shared`` is what ``link_siblings`` was given, or None for a variant that stands alone.
    """

    _last_query: LastQuery[Any] | None = None
    _shared: Any = None

    def _once_per_query(self, X: Any, compute: Callable[[], T]) -> T:
        """Return ``compute()``, or what a sibling has just computed for the same rows."""
        return compute() if self._last_query is None else self._last_query.get(X, compute)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the links to siblings: a saved variant stands alone."""
        return {name: value for name, value in super().__getstate__().items() if name not in _LINKS}


def check_variants(variants: Sequence[S]) -> S:
    """Check all parameters and undo earlier links. Return the variant that is to read the rows."""
    for variant in variants:
        check_parameters(variant)
        for name in _LINKS:
            variant.__dict__.pop(name, None)
    return variants[0]


def copy_inputs(variants: Sequence[SiblingEstimator], *names: str) -> None:
    """Give every variant the first one's count and names of columns, and these attributes too."""
    learned = vars(variants[0])
    for variant in variants[1:]:
        for name in ("n_features_in_", "feature_names_in_", *names):
            if name in learned:
                setattr(variant, name, learned[name])
            else:
                variant.__dict__.pop(name, None)


def link_siblings(variants: Sequence[SiblingEstimator], shared: Any = None) -> None:
    """Let these variants share their work on a query. A lone one is left to itself."""
    if len(variants) > 1:
        last_query: LastQuery[Any] = LastQuery()
        for variant in variants:
            variant._last_query, variant._shared = last_query, shared
