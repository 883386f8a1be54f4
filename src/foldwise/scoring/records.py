"""What scoring found, as plain data. The page, the terminal, JSON and MLflow read only this."""

from typing import Literal

from foldwise.core.describing import Table
from foldwise.core.records import Contrast, Estimate, Record

Outcome = Literal["holds", "broken", "exceeded", "undecided"]


class ColumnDrift(Record):
    """``size`` is the largest gap between an old and a new share of rows, which ``change`` names.

    ``p_value`` allows for the number of columns. A ``mismatch`` would stop ``predict``.
    """

    column: str
    shifted: bool
    size: float | None = None
    p_value: float | None = None
    change: str = ""
    mismatch: str = ""


class Pairing(Record):
    """A model against the first folder's, on the same rows. A ``gain`` above 0 is good."""

    against: str
    metric: str
    gain: Estimate
    p_value: float
    contrast: Contrast


class ModelScore(Record):
    """One saved model on the ``rows`` that were scored.

    ``seen`` rows were left out, for being in this model's training table or a rival's. ``flagged``
    rows are out of range or have an unseen label. ``promised`` is what the study expected.
    """

    folder: str
    study: str
    model: str
    target: str
    metric: str
    rows: int
    seen: int
    flagged: int
    scores: dict[str, float]
    intervals: dict[str, Estimate]
    promised: dict[str, Estimate]
    promise: Outcome
    verdict: list[str]
    notes: list[str]
    drift: list[ColumnDrift]
    subgroups: Table
    comparison: Pairing | None = None
