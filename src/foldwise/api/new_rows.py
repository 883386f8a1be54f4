"""Reading rows for a saved model, and checking that it can handle them before it predicts."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError
from foldwise.io.options import DataOptions
from foldwise.schema.rows import Rows, read_rows
from foldwise.workflow.mismatch import MismatchCheck
from foldwise.workflow.model import Model
from foldwise.workflow.ranges import Ranges

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]
CELLS_AT_A_TIME = 4_000_000
# A larger file is read twice rather than held.
MAX_CELLS_HELD = 25_000_000


def as_source(rows: Any) -> pd.DataFrame | Path:
    return Path(rows) if isinstance(rows, str | os.PathLike) else pd.DataFrame(rows)


class NewRows:
    """Goes through the rows once when made. ``flagged`` counts those out of range or unseen."""

    def __init__(
        self,
        source: pd.DataFrame | Path,
        schema: Schema,
        model: Model,
        ranges: Ranges | None,
        options: DataOptions | None = None,
    ) -> None:
        width = max(len(one.preprocessor.encoder.feature_names()) for one in model.members)
        size = int(np.clip(CELLS_AT_A_TIME // max(width + len(schema.classes), 1), 1_000, 100_000))
        self._read = lambda: read_rows(source, schema, options, chunk_rows=size)
        self.ranges, self.count, self.flagged, self.example = ranges, 0, 0, ""
        self.mismatches: list[str] = []
        self._held: list[tuple[Rows, np.ndarray]] | None = None
        if ranges:
            self._survey(model, ranges)

    def __iter__(self) -> Iterator[tuple[Rows, np.ndarray]]:
        """Each piece, with a warning or an empty text for each of its rows."""
        for piece, warnings in self._held or self._pieces():
            warnings[warnings == ""] = "; ".join(self.mismatches)
            yield piece, warnings

    def refuse_mismatch(self) -> None:
        if self.mismatches:
            raise FoldwiseError(
                "These rows no longer match the training table in what the model relies on: "
                f"{'; '.join(self.mismatches[:8])}. Mend the file or train again. To predict all "
                "the same, use --force, or force=True in Python."
            )

    @property
    def notice(self) -> str:
        """What to tell the user, if anything."""
        rows = f"{self.flagged:,} of {self.count:,} rows {'is' if self.flagged == 1 else 'are'}"
        flagged = f"{rows} unlike the training rows, so trust them less. {self.example}."
        return " ".join(
            [*(f"{text}." for text in self.mismatches), *[flagged] * bool(self.flagged)]
        )

    def _pieces(self) -> Iterable[tuple[Rows, np.ndarray]]:
        for piece in self._read():
            blank = np.full(len(piece.X), "", dtype=object)
            yield piece, self.ranges.warnings(piece.X) if self.ranges else blank

    def _survey(self, model: Model, ranges: Ranges) -> None:
        check, held, cells = MismatchCheck(ranges), list[tuple[Rows, np.ndarray]](), 0
        for piece, warnings in self._pieces():
            strange = np.flatnonzero(warnings != "")
            if len(strange) and not self.example:
                self.example = f"In row {self.count + strange[0] + 1}, {warnings[strange[0]]}"
            self.count, self.flagged = self.count + len(warnings), self.flagged + len(strange)
            check.add(piece.X)
            cells += piece.X.size
            held = [*held, (piece, warnings)] if cells <= MAX_CELLS_HELD else []
        self._held, self.mismatches = held, check.problems(model)
