"""The optional protocol by which a fitted estimator describes itself, as plain data."""

from typing import Any, Protocol, TypedDict, runtime_checkable

import numpy as np

from foldwise.core.naming import Naming

Table = list[dict[str, Any]]


class Description(TypedDict, total=False):
    """What an estimator has to show, in the user's names and units.

    ``facts`` are single numbers, such as a tree's leaves. ``support`` holds positions among the
    training rows. ``tree`` lists nodes in preorder, and ``gains`` maps a node's id to its table.
    Each of the ``terms`` of an additive model is a curve or a surface.
    """

    facts: dict[str, float]
    support: np.ndarray
    loss_curve: list[float]
    coefficients: Table
    coefficient_note: str
    tree: Table
    rules: list[str]
    gains: dict[int, Table]
    terms: Table


@runtime_checkable
class Describes(Protocol):
    def summarize(self, X: Any, y: np.ndarray, naming: Naming, detailed: bool) -> Description:
        """Given its training rows. Unless ``detailed``, give only ``facts`` and ``support``.

        If it also takes ``sample_weight``, it gets the weights that it was fitted with.
        """

    def check_state(self) -> None:
        """Raise ValueError if restored arrays could send a prediction outside their bounds."""
