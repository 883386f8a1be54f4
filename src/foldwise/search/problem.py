"""Everything that a study's search works on."""

from dataclasses import dataclass
from typing import Literal

from foldwise.core.records import DecisionRule, Rule, Trial
from foldwise.core.splits import Splits
from foldwise.metrics import Metric
from foldwise.search.candidates import Candidate
from foldwise.workflow.fitting import Fitter

SMALL_TABLE_CELLS, MANY_FAMILIES = 1_000_000, 4


@dataclass(frozen=True)
class Problem:
    """``key`` hashes all that a fold's predictions depend on, but for the candidate and the rows.

    The ``blend`` is tried as a contender, as a yardstick, as the one model asked for, or not at
    all. ``decision_named`` says that the user asked for the ``decision``.
    """

    candidates: list[Candidate]
    splits: Splits
    fitter: Fitter
    metric: Metric
    rule: Rule
    decision: DecisionRule
    decision_named: bool
    blend: Literal["contender", "yardstick", "named"] | None
    key: str

    @property
    def has_many_short_fits(self) -> bool:
        families = {candidate.trial.model for candidate in self.candidates}
        rows, columns = self.fitter.dataset.X.shape
        cells = rows * max(columns, len(self.fitter.dataset.schema.classes))
        return cells <= SMALL_TABLE_CELLS and len(families) >= MANY_FAMILIES

    def decision_for(self, trial: Trial) -> DecisionRule:
        """Unless told otherwise, the baseline always guesses the commonest class."""
        guesses = trial.standing == "baseline" and not self.decision_named
        return DecisionRule() if guesses else self.decision
