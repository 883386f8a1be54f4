"""Everything that a study's search works on."""

from dataclasses import dataclass

from foldwise.core.candidate import Candidate
from foldwise.core.splits import Splits
from foldwise.search.workspace import Workspace


@dataclass(frozen=True)
class Problem:
    """``key`` hashes all that a fold's score depends on, but for the candidate and the rows."""

    candidates: list[Candidate]
    splits: Splits
    workspace: Workspace
    key: str
