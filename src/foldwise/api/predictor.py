"""Using a saved model on raw rows."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from foldwise.core.errors import FoldwiseError
from foldwise.io.options import DataOptions
from foldwise.schema.rows import read_rows
from foldwise.store.models import Saved, read_model

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]
_CELLS_AT_A_TIME = 4_000_000


class Predictor:
    """A saved model that reads new rows as its training table was read."""

    def __init__(self, saved: Saved) -> None:
        self.name, self.schema, self._model = saved.name, saved.index.table, saved.model
        self.classes_ = pd.Series(saved.index.labels).to_numpy()

    def __repr__(self) -> str:
        return f"<Foldwise model {self.name} for {self.schema.target!r}>"

    @property
    def estimator(self) -> Any:
        """The fitted estimator, which takes preprocessed rows."""
        return self._model.estimator

    def predict(self, rows: Source) -> np.ndarray:
        """One label or number a row."""
        return self.table(rows)["prediction"].to_numpy()

    def predict_proba(self, rows: Source) -> np.ndarray:
        """A column for each of ``classes_``."""
        table = self.table(rows).drop(columns="prediction")
        if table.shape[1] == 0:
            raise FoldwiseError(f"The model {self.name} gives no probabilities. Use predict.")
        return table.to_numpy()

    def table(self, rows: Source, explain: bool = False) -> pd.DataFrame:
        """``prediction``, ``p_<label>`` for each class and, if asked for, ``explanation``."""
        table = pd.concat(self.stream(rows, explain), ignore_index=True)
        if self.schema.classes:
            table["prediction"] = self.classes_[table["prediction"].cat.codes]
        return table.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else table

    def stream(
        self, rows: Source, explain: bool = False, options: DataOptions | None = None
    ) -> Iterator[pd.DataFrame]:
        """The same table in pieces, with labels as text, for files too large for memory."""
        if explain and not hasattr(self.estimator, "explain"):
            raise FoldwiseError(
                f"The model {self.name} cannot explain a prediction. Choose a readable one, such "
                "as cart, with --model."
            )
        source = rows if isinstance(rows, pd.DataFrame) else Path(rows)
        width = len(self._model.naming.features or ()) + len(self.schema.classes)
        size = int(np.clip(_CELLS_AT_A_TIME // max(width, 1), 1_000, 100_000))
        for piece in read_rows(source, self.schema, options, chunk_rows=size):
            yield self._describe(piece.X, piece.exposure, explain)

    def _describe(self, X: pd.DataFrame, exposure: Any, explain: bool) -> pd.DataFrame:
        if len(X) == 0:
            # Estimators refuse to predict nothing, so a blank row gives the columns.
            return self._describe(X.reindex([0]), None, explain)[:0]
        encoded, classes = self._model.encoder.transform(X), self.schema.classes
        values, _, probabilities = self._model.predict_encoded(encoded, exposure)
        columns: dict[str, Any] = {
            "prediction": pd.Categorical.from_codes(values, classes) if classes else values
        }
        if probabilities is not None:
            columns |= {f"p_{label}": probabilities[:, n] for n, label in enumerate(classes)}
        if explain:
            lead = "" if exposure is None else "per unit of exposure: "
            lines = self.estimator.explain(encoded, naming=self._model.naming)
            columns["explanation"] = [lead + line for line in lines]
        return pd.DataFrame(columns)

    def coefficients(self, level: float = 0.95) -> pd.DataFrame:
        """A linear model's terms in the table's own units, with intervals where they are valid."""
        return self._ask("coefficient_table", "coefficients")(self._model.naming, level=level)

    def rules(self) -> list[str]:
        """A tree's leaves as if-then rules."""
        return list(self._ask("rules", "rules")(naming=self._model.naming))

    def _ask(self, method: str, what: str) -> Any:
        if not hasattr(self.estimator, method):
            raise FoldwiseError(f"The model {self.name} has no {what}. Load another with model=.")
        return getattr(self.estimator, method)


def load(
    folder: str | os.PathLike[str], model: str | None = None, trusted: Collection[str] = ()
) -> Predictor:
    """Open the winner of a results folder, or the best of the family that ``model`` names."""
    return Predictor(read_model(Path(folder), model, trusted))
